"""Figures with a row per agent, for a comparison."""

from collections.abc import Sequence
from typing import Any

from mecnet.results.captions import caption
from mecnet.results.intervals import BOUND
from mecnet.results.study import Study
from mecnet.viz.paper import (
    BOUND_LINE,
    COLUMN_IN,
    PAGE_IN,
    PaperFigure,
    agent_style,
    note_undone,
    wrapped,
)


def _by_agent(study: Study, agents: Sequence[str], count: int) -> tuple[PaperFigure, Any]:
    names = study.marked_names
    size_in = (COLUMN_IN if count == 1 else PAGE_IN, 0.7 + 0.22 * len(agents))
    figure = PaperFigure(size_in, layout="constrained")
    grid = figure.subplots(1, count, squeeze=False, sharey=True).ravel()
    grid[0].set_yticks(range(len(agents)), [wrapped(names[agent], 24) for agent in agents])
    grid[0].set_ylim(len(agents) - 0.4, -0.6)
    for axes in grid:
        axes.grid(False, axis="y")
        axes.tick_params(axis="y", length=0)
    return figure, grid


def bars(study: Study, metrics: Sequence[str]) -> PaperFigure:
    figure, grid = _by_agent(study, study.agents, len(metrics))
    colours = [agent_style(study.agents, agent)["color"] for agent in study.agents]
    for axes, metric in zip(grid, metrics, strict=True):
        rows = study.of(metric).set_index("agent")
        title, factor = caption(metric, rows["mean"])
        mean, half_width = (factor * rows[key].reindex(study.agents) for key in ("mean", "ci95"))
        whiskers = {"elinewidth": 0.7, "capsize": 1.5, "capthick": 0.7}
        drawn = axes.barh(
            range(len(mean)), mean, 0.65, xerr=half_width, color=colours, error_kw=whiskers
        )
        for bar, colour, agent in zip(drawn, colours, study.agents, strict=True):
            if not rows.ranked.get(agent, True):
                bar.set(fill=False, hatch="////", edgecolor=colour, linewidth=0.6)
        for place, (value, end) in enumerate(zip(mean, mean + half_width.fillna(0), strict=True)):
            text = f"{value:.0f}" if abs(value) >= 100 else f"{value:#.3g}" if value else "0"
            at = (max(end, 0), place)
            axes.annotate(text, at, (3, 0), textcoords="offset points", va="center", size=7)
        axes.margins(x=0.12 if len(metrics) == 1 else 0.25)
        if not mean.any():
            axes.set_xlim(0, 1)
        axes.set_xlabel(wrapped(title, 26 if len(metrics) > 2 else 44))
        if BOUND in rows.index:
            least = factor * rows["mean"][BOUND]
            line = axes.axvline(least, **BOUND_LINE)
            axes.legend(
                [line],
                [f"{BOUND}, {least:.3g}"],
                loc="lower left",
                bbox_to_anchor=(0, 1),
                borderaxespad=0,
            )
    note_undone(figure, study)
    return figure


def paired_rows(study: Study, metric: str) -> Any:
    return study.of(metric).dropna(subset="difference").query("agent != @BOUND")


def differences(study: Study, metric: str) -> PaperFigure:
    title, factor = caption(metric, study.of(metric)["mean"])
    rows = paired_rows(study, metric)
    figure, (axes,) = _by_agent(study, list(rows.agent), 1)
    axes.axvline(0, color="black", linewidth=0.6)
    for place, row in enumerate(rows.itertuples()):
        style = agent_style(study.agents, row.agent) | {"linestyle": "none", "capsize": 2}
        axes.errorbar(factor * row.difference, place, xerr=factor * row.difference_ci95, **style)
    axes.set_xlabel(
        f"{wrapped(title, 44)}\n{wrapped(f'less that of {study.names[study.baseline]}', 44)}"
    )
    return figure
