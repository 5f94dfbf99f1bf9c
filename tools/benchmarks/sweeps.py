"""Time `mecnet sweep`: two workers against one, and the overhead of 1 000 small cells."""

import itertools
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import mecnet


def timed(study: dict[str, Any], workers: int) -> float:
    """Wall seconds of the whole command."""
    with tempfile.TemporaryDirectory() as folder:
        file, out = Path(folder, "study.yaml"), Path(folder, "out")
        file.write_text(json.dumps(study), encoding="utf-8")
        command = [sys.executable, "-m", "mecnet", "sweep", str(file), "--out", str(out)]
        start_s = time.perf_counter()
        subprocess.run([*command, "--workers", str(workers)], check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - start_s


def speedup() -> None:
    mecnet.run("eh-mec", "lyapunov")  # compiles
    cell_s = mecnet.run("eh-mec", "lyapunov", runs=16).summary["elapsed_s"]
    powers = [f"{80 + step} mW" for step in range(round(57 / cell_s))]
    study = {"scenario": "eh-mec", "agents": ["lyapunov"], "runs": 16}
    study["axes"] = {"devices.phone.harvest.power": powers}
    one_s, two_s = (timed(study, workers) for workers in (1, 2))
    print(f"{len(powers)} cells: {one_s:.1f} s alone, {two_s:.1f} s on two, {one_s / two_s:.2f}×")


def overhead() -> None:
    mecnet.run("eh-mec", "greedy")
    axes: dict[str, list[Any]] = {
        "devices.phone.harvest.power": [f"{10 * step} mW" for step in range(1, 51)],
        "devices.phone.count": list(range(1, 11)),
    }
    study = {"scenario": "eh-mec", "set": {"slots": 10}, "agents": ["greedy", "local"], "runs": 2}
    start_s = time.perf_counter()
    for values in itertools.product(*axes.values()):
        scenario = mecnet.load("eh-mec", {"slots": 10, **dict(zip(axes, values, strict=True))})
        for agent in ("greedy", "local"):
            mecnet.run(scenario, agent, runs=2)
    print(f"1 000 plain calls of mecnet.run: {time.perf_counter() - start_s:.1f} s")
    few = {key: values[:2] for key, values in axes.items()}
    for cells, chosen, workers in ((8, few, 1), (1000, axes, 1), (1000, axes, 2)):
        wall_s = timed(study | {"axes": chosen}, workers)
        print(f"{cells} cells, workers {workers}: {wall_s:.1f} s with start-up and figures")
