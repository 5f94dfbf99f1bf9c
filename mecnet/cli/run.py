"""`mecnet run`."""

import contextlib
import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import mecnet
from mecnet.cli import options
from mecnet.cli.terminal import print_means, printable, seeds_of, warn

# The label of each key of the summary, and the factor that brings it to the label's unit.
_ROWS = {
    "cost_per_task": ("cost per task", 1),
    "cost_per_slot": ("cost per slot", 1),
    "arrived": ("arrived", 1),
    "completed": ("completed", 1),
    **{f"completed_{site}": (f"  {site}", 1) for site in ("local", "small", "macro")},
    "dropped": ("dropped", 1),
    **{f"dropped_{why}": (f"  {why}", 1) for why in ("agent", "deadline", "energy", "queue_full")},
    "in_flight": ("in flight", 1),
    "drop_ratio": ("drop ratio (%)", 100),
    "mean_delay_s": ("mean delay (ms)", 1e3),
    **{f"delay_p{p}_s": (f"  {p}th percentile", 1e3) for p in (50, 95, 99)},
    "energy_j": ("energy drawn (J)", 1),
    "grid_j": ("  from the grid", 1),
    "harvested_j": ("energy harvested (J)", 1),
    "apc_met_ratio": ("APC ≥ RPC (%)", 100),
}


def command(
    scenario: options.ScenarioName,
    agent: options.AgentName = None,
    overrides: options.Overrides = None,
    seed: options.Seed = None,
    runs: options.Runs = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Write a result folder.")] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the result files in DIR.")
    ] = False,
    no_tasks: Annotated[
        bool, typer.Option("--no-tasks", help="Leave the task log out of DIR.")
    ] = False,
    as_json: options.AsJson = False,
) -> None:
    """Run a scenario and summarize it."""
    loaded = options.load_scenario(scenario, overrides, seed, runs)
    from mecnet.cli.compiling import compile_notice

    # An agent's own print() must not end up inside the JSON.
    with compile_notice(), contextlib.redirect_stdout(sys.stderr if as_json else sys.stdout):
        mecnet.make_agent(agent or loaded.agent, loaded)
        warn(mecnet.check(loaded))
        tasks = out is not None and not no_tasks
        result = mecnet.run(loaded, agent, tasks=tasks, out=out, overwrite=overwrite, progress=True)
    if as_json:
        print(json.dumps(result.summary, allow_nan=False))
        return
    _print_summary(scenario, result.summary)
    if out:
        print(f"\nWritten to {printable(out)}")


def _print_summary(scenario: str, summary: dict[str, Any]) -> None:
    title = f"{summary['agent']} on {scenario}: {summary['slots']} slots, {seeds_of(summary)}"
    print(f"{printable(title)} ({summary['elapsed_s']:.2f} s)\n")
    rows = [
        (label, summary, key, factor) for key, (label, factor) in _ROWS.items() if key in summary
    ]
    rows += [(name, summary["recorded"], name, 1) for name in summary["recorded"].get("ci95", ())]
    print_means(rows, summary["runs"])
