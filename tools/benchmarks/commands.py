"""Whole commands, in wall time and peak memory."""

import os
import subprocess
import sys
import tempfile
import time

from benchmarks.timing import REPEATS
from mecnet.cli.terminal import print_table


def command(*arguments: str, **environment: str) -> tuple[float, float]:
    """Wall seconds and peak megabytes of a `mecnet` command."""
    start_s = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "mecnet", *arguments],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=os.environ | environment,
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"mecnet {' '.join(arguments)} failed")
    return time.perf_counter() - start_s, usage.ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e3
    )


def commands() -> None:
    city = ["run", "eh-mec", "--agent", "greedy", "--set", "devices.phone.count=100000"]
    city += ["--set", "stations.macro.place={grid: [100, 100], spacing: 500}", "--set", "slots=50"]
    with tempfile.TemporaryDirectory() as folder:
        cache = {"NUMBA_CACHE_DIR": f"{folder}/cache"}
        logged = ["run", "eh-mec", "--agent", "greedy", "--out", f"{folder}/out", "--overwrite"]
        measured = {
            "first `run eh-mec`": command("run", "eh-mec", **cache),
            "warm `run eh-mec`": min(command("run", "eh-mec", **cache) for _ in range(REPEATS)),
            "`--help`": min(command("--help") for _ in range(REPEATS)),
            "100 000 devices, 10 000 stations": min(command(*city, **cache) for _ in range(2)),
            "--out, 100 000 slots": command(*logged, "--set", "slots=100000", **cache),
            "--out, 1 000 000 slots": command(*logged, "--set", "slots=1000000", **cache),
        }
    rows = ((name, f"{seconds:.2f}", f"{peak:.0f}") for name, (seconds, peak) in measured.items())
    print_table(("command", "seconds", "peak MB"), rows)


def outputs() -> None:
    """Each command on a small network, on a large one, and on one ten times as large."""
    table: dict[str, list[str]] = {}
    for devices, slots in ((10, 1000), (1000, 1000), (10_000, 1000)):
        side = max(round((devices / 10) ** 0.5), 2)
        network = ["eh-mec", "--set", f"devices.phone.count={devices}", "--set", "radio.reach=8"]
        network += ["--set", f"stations.macro.place={{grid: [{side}, {side}], spacing: 500}}"]
        brief = [*network, "--set", f"slots={slots // 10}"]
        with tempfile.TemporaryDirectory() as out:
            lines = {
                "check": ["check", *network],
                "run --out": ["run", *network, "--agent", "greedy", "--out", f"{out}/run"],
                "report": ["report", f"{out}/run"],
                "show, PNG": ["show", *network, "-o", f"{out}/map.png"],
                "show, page": ["show", *network, "-o", f"{out}/map.html"],
                "show, GraphML": ["show", *network, "-o", f"{out}/map.graphml"],
                "bound, 100 slots": ["bound", *brief],
                "compare, 100 slots": [
                    *("compare", *brief, "--agents", "local,greedy", "--runs", "4"),
                    *("--no-bound", "--out", f"{out}/compared"),
                ],
            }
            for name, words in lines.items():
                table.setdefault(name, []).append(f"{command(*words)[0]:.1f}")
    print_table(
        ("seconds, at devices", "10", "1,000", "10,000"), ([k, *v] for k, v in table.items())
    )
