"""What each optional part of the model costs."""

import tempfile
import time
from pathlib import Path
from typing import Any

import mecnet
from benchmarks.timing import best_rate, grid_scenario, tiered_scenario
from benchmarks.variations import feature_overrides, write_long_traces, write_traces
from mecnet.cli.terminal import print_table


def features() -> None:
    """CPU time of a whole run with `fixed`, over that of the plain scenario measured beside it."""

    def run_s(scenario: mecnet.Scenario) -> float:
        return 1 / best_rate(lambda: bool(mecnet.run(scenario, "fixed")))

    def times_plain(plain: mecnet.Scenario, overrides: dict[str, Any]) -> str:
        scenario = mecnet.load(plain, overrides)
        mecnet.run(scenario.replace(slots=2, warmup=0), "fixed")
        return f"{run_s(scenario) / run_s(plain):.2f}"

    rows: dict[str, list[str]] = {}
    for devices, slots in ((10, 20_000), (10_000, 200)):
        plain = grid_scenario(devices, devices * 4 // 10, slots)
        with tempfile.TemporaryDirectory() as folder:
            write_traces(plain, Path(folder))
            for name, overrides in feature_overrides(Path(folder)).items():
                rows.setdefault(name, []).append(times_plain(plain, overrides))
        tiers = {"agents.fixed.target": "macro"}
        relayed = mecnet.load(tiered_scenario(devices, slots), tiers)
        wired = times_plain(relayed, {"stations.macro.backhaul.rate": "1 Gbit/s"})
        rows.setdefault("wired backhaul (three-tier)", []).append(wired)
    header = ("× the plain scenario's time", "10 devices", "10,000")
    print_table(header, ([name, *ratios] for name, ratios in rows.items()))


def traces() -> None:
    with tempfile.TemporaryDirectory() as folder:
        rows = []
        for key, overrides in write_long_traces(Path(folder), 1_000_000).items():
            start_s = time.perf_counter()
            mecnet.load("eh-mec", overrides)
            rows.append((key, f"{time.perf_counter() - start_s:.2f}"))
    print_table(("a million rows, with dates", "seconds to load"), rows)
