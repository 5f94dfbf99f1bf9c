"""Time `mecnet sweep`: two workers against one, and the overhead of 1 000 small cells."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import mecnet
from mecnet.study import read_study


def timed(study: dict[str, Any], workers: int) -> tuple[float, float, float]:
    """Wall and CPU seconds of the whole command, and the seconds in it that were spent stepping."""
    with tempfile.TemporaryDirectory() as folder:
        file, out = Path(folder, "study.yaml"), Path(folder, "out")
        file.write_text(json.dumps(study), encoding="utf-8")
        command = [sys.executable, "-m", "mecnet", "sweep", str(file), "--out", str(out)]
        start_s, start_cpu_s = time.perf_counter(), sum(os.times()[2:4])
        subprocess.run([*command, "--workers", str(workers)], check=True, stdout=subprocess.DEVNULL)
        wall_s, cpu_s = time.perf_counter() - start_s, sum(os.times()[2:4]) - start_cpu_s
        return wall_s, cpu_s, read_study(out).timings.elapsed_s.sum()


def speedup() -> None:
    mecnet.run("eh-mec", "lyapunov")  # compiles
    cell_s = mecnet.run("eh-mec", "lyapunov", runs=16).summary["elapsed_s"]
    powers = [f"{80 + step} mW" for step in range(round(57 / cell_s))]
    study = {"scenario": "eh-mec", "agents": ["lyapunov"], "runs": 16}
    study["axes"] = {"devices.phone.harvest.power": powers}
    one_s, two_s = (timed(study, workers)[0] for workers in (1, 2))
    print(f"{len(powers)} cells: {one_s:.1f} s alone, {two_s:.1f} s on two, {one_s / two_s:.2f}×")


def overhead() -> None:
    mecnet.run("eh-mec", "greedy")
    axes = {
        "devices.phone.harvest.power": [f"{10 * step} mW" for step in range(1, 51)],
        "devices.phone.count": list(range(1, 11)),
    }
    study = {"scenario": "eh-mec", "set": {"slots": 10}, "agents": ["greedy", "local"], "runs": 2}
    for workers in (1, 2):
        wall_s, cpu_s, stepping_s = timed(study | {"axes": axes}, workers)
        print(
            f"1 000 cells, workers {workers}: {wall_s:.1f} s with start-up and figures "
            f"({cpu_s:.1f} s of CPU, {stepping_s:.1f} s stepping)"
        )


if __name__ == "__main__":
    sections = {section.__name__: section for section in (speedup, overhead)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=list(sections), metavar="|".join(sections))
    for name in parser.parse_args().sections:
        sections[name]()
