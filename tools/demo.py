"""Compare the baseline agents on `eh-mec`."""

import mecnet
from mecnet.cli.compiling import compile_notice
from mecnet.cli.terminal import print_table

AGENTS = ("random", "local", "edge", "greedy", "lyapunov", "mpc")
RUNS = 32
COLUMNS = {
    "cost_per_task": ("cost per task (×1e-3)", 1e3),
    "drop_ratio": ("dropped (%)", 100),
    "mean_delay_s": ("delay (ms)", 1e3),
    "energy_j": ("energy (J)", 1),
}


def row(agent: str) -> list[str]:
    summary = mecnet.run("eh-mec", agent, runs=RUNS, progress=True).summary
    return [agent] + [
        f"{summary[key] * factor:.2f} ± {summary['ci95'][key] * factor:.2f}"
        for key, (_, factor) in COLUMNS.items()
    ]


if __name__ == "__main__":
    with compile_notice():
        rows = [row(agent) for agent in AGENTS]
    print(f"eh-mec, the same {RUNS} seeds for each agent, with 95 % intervals\n")
    print_table(["agent", *(title for title, _ in COLUMNS.values())], rows)
