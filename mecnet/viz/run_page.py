"""The report of a run."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from mecnet.kernels.state import DROP_REASONS
from mecnet.results import Result, read_result
from mecnet.results.captions import seeds_text
from mecnet.results.labels import means_table, summary_rows
from mecnet.results.series import binned_slots
from mecnet.results.summary import PERCENTILES
from mecnet.topology import build_network
from mecnet.topology.node_values import node_values
from mecnet.viz import charts
from mecnet.viz.charts import BLUE, GREEN, ORANGE, RED, Bar, Chart, summary_tiles
from mecnet.viz.pages import render
from mecnet.viz.scene import INKS, scene_of
from mecnet.viz.scene_data import replay_data, scene_data
from mecnet.viz.wording import counted, number

_TIME_BINS = 60
_SITES = {
    "local": ("On the device", BLUE),
    "small": ("Small station", ORANGE),
    "macro": ("Macro station", INKS["text"]),
}
_REASONS = {"agent": "Agent's choice", "deadline": "Deadline missed", "energy": "Battery empty"}


def run_page(folder: Path) -> str:
    result = read_result(folder)
    summary, scenario, frames = result.summary, result.scenario, result.frames
    visited_m = frames.loc[frames.kind == "device", ["x_m", "y_m"]].drop_duplicates().to_numpy()
    scene = scene_of(build_network(scenario, [scenario.seed]), visited_m)
    replay = replay_data(scene, frames) | {"span": [scenario.warmup, scenario.slots]}
    header, rows = means_table(summary_rows(summary), scenario.runs, number)
    sites = {f"completed_{site}": look for site, look in _SITES.items()}
    reasons = {
        f"dropped_{why}": (_REASONS.get(why, why.replace("_", " ").capitalize()), RED)
        for why in DROP_REASONS
        if f"dropped_{why}" in summary
    }
    return render(
        "run",
        title=f"{summary['agent']}: {folder.name}",
        lead=_lead(result, len(scene.devices_m), len(scene.stations_m)),
        tiles=list(summary_tiles(summary)),
        data=scene_data(scene) | {"replay": replay},
        sampling=_sampling(replay, scenario.seed, len(scene.devices_m)),
        charts=[
            *_over_time(result),
            _delays(result),
            _shares("Tasks by site", summary, "completed", sites),
            _shares("Drops by reason", summary, "dropped", reasons),
        ],
        header=[title.capitalize() for title in header],
        rows=[(label.replace("  ", "\N{EM SPACE}"), *cells) for label, *cells in rows],
        scenario_text=(folder / "scenario.yaml").read_text(encoding="utf-8"),
    )


def _lead(result: Result, devices: int, stations: int) -> str:
    scenario = result.scenario
    seeds = seeds_text(scenario.seed, scenario.runs)
    seeds = seeds.capitalize() if scenario.runs == 1 else f"Means per run over {seeds}"
    warmup = f", of which the first {number(scenario.warmup)} are left out" * bool(scenario.warmup)
    return (
        f"{counted(devices, 'device')} and {counted(stations, 'station')}, for "
        f"{counted(scenario.slots, 'slot')} of {number(scenario.slot, 1e3)} ms{warmup}. {seeds}."
    )


def _sampling(replay: dict[str, Any], seed: int, devices: int) -> str:
    slots, shown = replay["slots"], len(replay["device"]["index"])
    stride = slots[1] - slots[0] if len(slots) > 1 else 1
    every = "every slot" if stride == 1 else f"one slot in {number(stride)}"
    sample = f" A random {number(shown)} of the {number(devices)} devices are drawn and counted."
    return (
        f"The run with seed {seed}: {every}, just after its tasks have started, with the drops "
        f"of the whole slot.{sample * (shown < devices)}"
    )


def _over_time(result: Result) -> Iterator[Chart]:
    scenario = result.scenario
    columns = ("cost", "arrived", "completed", "dropped", "device_battery_j", "station_battery_j")
    if not (binned := binned_slots(result, columns, _TIME_BINS)):
        yield Chart("Cost and batteries over time", "This result has no table of slots.")
        return
    edges, means = binned
    note = f"Each point covers {counted(edges[1] - edges[0], 'slot')}."
    note += f" Means of {scenario.runs} runs, with 95 % bands." * (scenario.runs > 1)

    def chart(title: str, ylabel: str, lines: dict[str, tuple[np.ndarray, str]]) -> Chart:
        return Chart(title, note, charts.over_time(edges * scenario.slot, ylabel, lines), True)

    yield chart("Cost over time", "Cost per slot", {"whole network": (means["cost"], BLUE)})
    levels = {}
    for kind, colour in (("device", BLUE), ("station", ORANGE)):
        each_j = node_values(scenario, result.per_run["seed"].tolist(), f"{kind}s", "capacity_j")
        if capacity_j := each_j[np.isfinite(each_j)].sum() / len(each_j):
            levels[f"{kind}s"] = 100 * means[f"{kind}_battery_j"] / capacity_j, colour
    if levels:
        yield chart("Batteries over time", "Charge (% of capacity)", levels)
    else:
        yield Chart("Batteries over time", "Every node is on mains power.")
    colours = {"arrived": INKS["muted"], "completed": GREEN, "dropped": RED}
    tasks = {name: (means[name], colour) for name, colour in colours.items()}
    yield chart("Tasks over time", "Tasks per slot", tasks)


def _delays(result: Result) -> Chart:
    if result.delays.empty:
        return Chart("Delay distribution", "No task was completed.")
    percentiles_s = {rank: result.summary[f"delay_p{rank}_s"] for rank in PERCENTILES}
    tasks = counted(result.delays.completed.sum(), "completed task")
    note = f"Of all {tasks}. Lines mark the percentiles of the summary."
    return Chart("Delay distribution", note, charts.delay_histogram(result.delays, percentiles_s))


def _shares(
    title: str, summary: dict[str, Any], whole: str, parts: dict[str, tuple[str, str]]
) -> Chart:
    if not summary[whole]:
        return Chart(title, f"No task was {whole}.")
    bars = [
        Bar(label, summary[key] / summary[whole], number(summary[key]), colour)
        for key, (label, colour) in parts.items()
    ]
    return Chart(title, f"Shares of the {whole} tasks, and their number per run.", bars=bars)
