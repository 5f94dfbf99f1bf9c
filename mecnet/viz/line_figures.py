"""Figures with a line per agent: along a sweep's first axis, or over a training."""

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, FuncFormatter, LogLocator, MaxNLocator, NullLocator

from mecnet.results.captions import caption, power_of_ten
from mecnet.results.intervals import BOUND
from mecnet.results.study import Axis, Study
from mecnet.viz.paper import (
    COLUMN_IN,
    PAGE_IN,
    PaperFigure,
    agent_style,
    note_undone,
    wrapped,
)

if TYPE_CHECKING:
    import pandas as pd

_MOST_PANELS = 6
_MOST_MARKERS = 12


def sweep_lines(study: Study, metric: str) -> PaperFigure:
    rows, along = study.of(metric), study.axes[0]
    title, factor = caption(metric, rows["mean"])
    numeric = not isinstance(along.shown[0], str)
    places = np.array(along.shown if numeric else range(len(along.shown)))
    rows = rows.assign(x=rows[along.key].map(dict(zip(along.values, places, strict=True))))
    figure, panels = _panels(study, rows, study.axes[1:], along.title, title)
    for axes, panel in panels:
        for agent, own in panel.sort_values("x").groupby("agent", sort=False):
            mean, half_width, style = (
                factor * own["mean"],
                factor * own.ci95,
                agent_style(study.agents, agent),
            )
            if numeric and len(places) > 1:
                _band(axes, own.x, mean, mean - half_width, mean + half_width, style)
            elif agent == BOUND and not numeric:
                axes.hlines(mean, own.x - 0.35, own.x + 0.35, **style)
            else:  # nothing lies between such values, so no line joins them
                shift = (
                    0
                    if numeric
                    else 0.6 * ((study.agents.index(agent) + 0.5) / len(study.agents) - 0.5)
                )
                style = {"marker": "_"} | style | {"linestyle": "none"}
                axes.errorbar(own.x + shift, mean, half_width, **style)
        if metric.startswith("cost_") and not (rows.ci95 > rows["mean"] / 2).any():
            _spread_out(axes, rows["mean"])
        if not numeric:
            axes.set_xticks(places, [wrapped(text, 48 // len(places) + 4) for text in along.shown])
        elif _suits_logarithms(places):
            _logarithmic(axes, "x", places)
        elif all(float(place).is_integer() for place in places):
            axes.xaxis.set_major_locator(MaxNLocator(8, integer=True, steps=[1, 2, 5, 10]))
    return figure


def _suits_logarithms(places: np.ndarray) -> bool:
    """Whether the values are spread widely, and more evenly by their ratios."""
    if len(places) < 3 or places.min() <= 0 or places.max() < 20 * places.min():
        return False
    steps, ratios = np.diff(np.sort(places)), np.diff(np.log(np.sort(places)))
    return bool(ratios.max() / ratios.sum() < steps.max() / steps.sum())


def _spread_out(axes: Axes, costs: pd.Series) -> None:
    """One poor agent would otherwise press all the good ones into one line."""
    if costs.max() > 5 * costs.min() > 0:
        _logarithmic(axes, "y", costs)


def _logarithmic(axes: Axes, side: str, values: Any) -> None:
    axes.set(**{f"{side}scale": "log"})
    axis = getattr(axes, f"{side}axis")
    span = max(values) / min(values)
    steps = (1, 2, 3, 5, 7) if span < 20 else (1, 2, 5) if span < 300 else (1,)
    axis.set_major_locator(LogLocator(subs=steps))
    if len(steps) > 1:
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    else:
        axis.set_major_formatter(lambda value, _: power_of_ten(round(math.log10(value))))
    axis.set_minor_locator(NullLocator())


def _band(axes: Axes, x: Any, mean: Any, low: Any, high: Any, style: dict[str, Any]) -> None:
    axes.fill_between(x, low, high, color=style["color"], alpha=0.2, lw=0)
    axes.plot(x, mean, markevery=math.ceil(len(x) / _MOST_MARKERS), **style)


def training_curves(study: Study) -> PaperFigure:
    curves = study.curves.dropna(subset="cost_per_task")
    title, factor = caption("cost_per_task", curves.cost_per_task)
    varied = [axis for axis in study.axes if curves[axis.key].notna().any()]
    figure, panels = _panels(study, curves, varied, "Training slots", f"Validation {title.lower()}")
    for axes, panel in panels:
        for agent, own in panel.groupby("agent", sort=False):
            trainings = [each for _, each in own.groupby("training_seed")]
            slots = trainings[0].trained_slots  # the others' differ only if time had a say
            costs = [np.interp(slots, t.trained_slots, factor * t.cost_per_task) for t in trainings]
            mean, style = np.mean(costs, 0), agent_style(study.agents, agent)
            # Of so few trainings, the range says more than an interval.
            _band(axes, slots, mean, np.min(costs, 0), np.max(costs, 0), style)
        axes.xaxis.set_major_formatter(EngFormatter())
        axes.locator_params(axis="x", nbins=5)
        _spread_out(axes, curves.cost_per_task)
    return figure


def _panels(
    study: Study, rows: pd.DataFrame, by: Sequence[Axis], x_title: str, y_title: str
) -> tuple[PaperFigure, Iterator[tuple[Axes, pd.DataFrame]]]:
    """A figure with its titles and legend, and a panel for each combination of the axes `by`."""
    keys = [axis.key for axis in by]
    groups = (
        list(rows.groupby(keys, sort=False, dropna=False)) if by and len(rows) else [((), rows)]
    )
    count = min(len(groups), _MOST_PANELS)
    chosen = [groups[round(index)] for index in np.linspace(0, len(groups) - 1, count)]
    columns = 2 if count == 4 else min(count, 3)
    lines = math.ceil(count / columns)
    agents = [agent for agent in study.names if (rows.agent == agent).any()]
    names = study.marked_names
    labels = [wrapped(names[agent], 40) for agent in agents]
    width_in = COLUMN_IN if count == 1 else PAGE_IN
    entry_in = 0.54 + 0.058 * max((min(len(label), 40) for label in labels), default=0)
    legend_lines = max(math.ceil(len(agents) / max(width_in // entry_in, 1)), 1)
    height_in = 0.3 + (2.0 + 0.14 * len(by)) * lines + 0.16 * legend_lines
    figure = PaperFigure((width_in, height_in), layout="constrained")
    grid = figure.subplots(lines, columns, squeeze=False, sharey=True).ravel()
    for index, (axes, (values, _)) in enumerate(zip(grid, chosen, strict=False)):
        axes.set_title("\n".join(filter(None, map(_setting, by, values, strict=True))))
        axes.set_xlabel(wrapped(x_title, 50 if count < 3 else 36))
        axes.set_ylabel("" if index % columns else wrapped(y_title, 40))
    for axes in grid[count:]:
        axes.remove()
    left_out = f"{count} of {len(groups)} combinations; the tables have all"
    note_undone(figure, study, *[left_out] * (len(groups) > count))
    handles = [Line2D([], [], **agent_style(study.agents, agent)) for agent in agents]
    per_line = max(math.ceil(len(agents) / legend_lines), 1)
    figure.legend(handles, labels, loc="outside upper center", ncols=per_line)
    return figure, zip(grid, (panel for _, panel in chosen), strict=False)


def _setting(axis: Axis, value: Any) -> str:
    known = value in axis.values
    return wrapped(f"{axis.label}: {axis.text(value)} {axis.unit}", 38) if known else ""
