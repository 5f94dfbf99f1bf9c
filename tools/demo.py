"""Compare the baseline agents on `eh-mec`, draw its map, and report on one run."""

from pathlib import Path

import mecnet
from mecnet.cli.studies import print_findings
from mecnet.engine.progress import compile_notice

AGENTS = ("random", "local", "edge", "greedy", "lyapunov", "mpc")
FOLDER = Path("results", "demo")

if __name__ == "__main__":
    with compile_notice():
        # First, so that the comparison's workers find the engine compiled.
        mecnet.run("eh-mec", "greedy", out=FOLDER / "run", overwrite=True, progress=True)
        findings = mecnet.compare(
            "eh-mec", AGENTS, runs=32, baseline="greedy", out=FOLDER / "comparison"
        )
        mecnet.show("eh-mec", out=FOLDER / "map.png", overwrite=True)
        report = mecnet.report(FOLDER / "run")
    print_findings(findings)
    print(f"The map is {(FOLDER / 'map.png').absolute()}")
    print(f"A run's report, with a replay, is {report}")
