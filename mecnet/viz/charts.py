"""The tiles and charts of a report."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mecnet.results.summary import mean_and_interval
from mecnet.viz.scene import INKS
from mecnet.viz.wording import number

if TYPE_CHECKING:
    import pandas as pd

BLUE, ORANGE, RED, GREEN = "#2277b8", "#e07b1a", "#d12f2f", "#1a9266"
_AXES = (0.13, 0.17, 0.84, 0.72)  # page.css lays the replay's cursor over these
_DELAY_BINS = 48
# The name and the unit of a metric in tiles and curves, and the factor that brings it to the unit.
HEADINGS = {
    "cost_per_task": ("Cost per task", "", 1),
    "cost_per_slot": ("Cost per slot", "", 1),
    "drop_ratio": ("Dropped", "%", 100),
    "mean_delay_s": ("Mean delay", "ms", 1e3),
    "completion_ratio": ("Completed", "%", 100),
    "energy_j": ("Energy drawn", "J", 1),
}
_TILES = ("cost_per_task", "completion_ratio", "drop_ratio", "mean_delay_s", "energy_j")


class Tile(NamedTuple):
    label: str
    value: str
    note: str = ""


class Bar(NamedTuple):
    label: str
    share: float
    tasks: str
    colour: str


class Chart(NamedTuple):
    title: str
    note: str
    figure: Figure | None = None
    timed: bool = False  # whether it follows the replay
    bars: Sequence[Bar] = ()


def summary_tiles(summary: Mapping[str, Any]) -> Iterator[Tile]:
    for key in _TILES:
        if key in summary:
            label, unit, factor = HEADINGS[key]
            value = number(summary[key], factor, 3)
            value += f" {unit}" if unit and summary[key] is not None else ""
            half_width = summary.get("ci95", {}).get(key)
            note = "" if half_width is None else f"± {number(half_width, factor, 2)} (95 %)"
            yield Tile(label, value, note)


def new_axes(xlabel: str, ylabel: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(5.6, 2.8))
    axes = figure.add_axes(_AXES)
    axes.set_xlabel(xlabel, color=INKS["muted"], fontsize=9)
    axes.set_ylabel(ylabel, color=INKS["muted"], fontsize=9)
    axes.tick_params(which="both", labelsize=8.5, labelcolor=INKS["muted"], length=0, pad=4)
    axes.ticklabel_format(axis="y", scilimits=(-3, 5), useOffset=False, useMathText=True)
    axes.yaxis.get_offset_text().set(color=INKS["muted"], fontsize=8.5)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.spines["bottom"].set_color(INKS["border"])
    axes.grid(axis="y", color="#e7ebf1")
    axes.set_axisbelow(True)
    return figure, axes


def add_legend(axes: Axes) -> None:
    axes.legend(
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=3,
        frameon=False,
        fontsize=8.5,
        borderaxespad=0.1,
        labelcolor=INKS["text"],
    )


def over_time(
    edges_s: np.ndarray, ylabel: str, lines: Mapping[str, tuple[np.ndarray, str]]
) -> Figure:
    """Each line has values shaped (runs, bins), and a colour."""
    figure, axes = new_axes("Time (s)", ylabel)
    time_s = (edges_s[:-1] + edges_s[1:]) / 2
    for label, (values, colour) in lines.items():
        mean, half_width = np.array([mean_and_interval(each) for each in values.T], float).T
        axes.fill_between(time_s, mean - half_width, mean + half_width, fc=colour, alpha=0.18)
        axes.plot(time_s, mean, color=colour, label=label, marker="." * (len(mean) < 30))
    axes.set_xlim(edges_s[0], edges_s[-1])
    axes.set_ylim(0, 1.1 * axes.dataLim.y1 or 1)
    add_legend(axes)
    return figure


def delay_histogram(delays: pd.DataFrame, percentiles_s: Mapping[int, float]) -> Figure:
    """From the narrow bins of a result's `delays`, of which there is at least one."""
    figure, axes = new_axes("Delay (ms)", "Completed tasks (%)")
    ends_ms = 1e3 * delays[["from_s", "to_s"]].to_numpy().ravel()
    below = np.repeat(np.r_[0, delays.completed.cumsum()], 2)[1:-1] / delays.completed.sum()
    if ends_ms[-1] > 30e3 * percentiles_s[50]:  # or most tasks would share the first bin or two
        edges_ms = np.geomspace(ends_ms[0], ends_ms[-1], _DELAY_BINS + 1)
        axes.set_xscale("log")
    else:
        edges_ms = np.linspace(0, ends_ms[-1], _DELAY_BINS + 1)
    percent = 100 * np.diff(np.interp(edges_ms, ends_ms, below))
    axes.bar(edges_ms[:-1], percent, np.diff(edges_ms), align="edge", fc=BLUE, ec="white", lw=0.6)
    for (rank, delay_s), dashes in zip(percentiles_s.items(), ("-", "--", ":"), strict=True):
        label = f"{rank}th: {number(delay_s, 1e3, 3)} ms"
        axes.axvline(1e3 * delay_s, color=INKS["text"], ls=dashes, lw=1.1, label=label)
    axes.set_xlim(left=edges_ms[0])
    add_legend(axes)
    return figure
