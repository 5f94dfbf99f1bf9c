"""Metrics per run, and their means and intervals over runs."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from mecnet.kernels import State
from mecnet.kernels.state import (
    BINS_PER_OCTAVE,
    BY_AGENT,
    COMPLETED,
    DROP_REASONS,
    SHORTEST_OCTAVE,
    SITES,
)
from mecnet.kernels.tasks import take_stock
from mecnet.results.intervals import half_width_of
from mecnet.results.tables import FORMAT
from mecnet.scenario import Scenario
from mecnet.version import VERSION

PERCENTILES = (50, 95, 99)
RUN_LABELS = ("run", "seed")  # the entries of `per_run` that are not metrics
RECORDED = "recorded_"  # before the name of an agent's own metric


def run_metrics(state: State) -> dict[str, np.ndarray]:
    """Each metric for each run so far; NaN where it is undefined."""
    runs = state.runs
    arrived, completed = runs["arrived"], runs["ended"][:, COMPLETED]
    dropped = runs["ended"][:, BY_AGENT:]
    in_flight = np.empty(len(runs), dtype=np.int64)
    take_stock(state, in_flight)
    metrics = {
        "arrived": arrived,
        "completed": completed,
        "dropped": dropped.sum(axis=1),
        "in_flight": in_flight,
        "completion_ratio": ratio(completed, arrived),
        "drop_ratio": ratio(dropped.sum(axis=1), arrived),
        "mean_delay_s": ratio(runs["delay_s"], completed),
        **_delay_percentiles(state),
        "energy_j": runs["drawn_j"].sum(axis=1),
        **_by(("device", *SITES[1:]), "{}_energy_j", runs["drawn_j"]),
        "harvested_j": runs["harvested_j"],
        "stored_j": runs["stored_j"],
        "grid_j": runs["grid_j"],
        "cost_per_slot": ratio(runs["cost"], runs["slot"] - runs["warmup"]),
        "cost_per_task": ratio(runs["cost"], arrived),
        **_by(DROP_REASONS, "dropped_{}", dropped),
        **_by(SITES, "completed_{}", runs["completed_at"]),
    }
    return {key: values.copy() for key, values in metrics.items()}


def uptime(state: State, scenario: Scenario) -> dict[str, np.ndarray]:
    """Only where a station may fail, or has."""
    runs = state.runs
    may_fail = scenario.processes or any(group.outages for group in scenario.stations.values())
    if not (may_fail or runs["failed_s"].any()):
        return {}
    station_s = (runs["slot"] - runs["warmup"]) * runs["slot_s"] * state.stations.shape[1]
    return {"station_uptime_ratio": np.maximum(1 - ratio(runs["failed_s"], station_s), 0.0)}


def _by(names: tuple[str, ...], key: str, columns: np.ndarray) -> dict[str, np.ndarray]:
    return {key.format(name): column for name, column in zip(names, columns.T, strict=True)}


def ratio(total: np.ndarray, count: np.ndarray) -> np.ndarray:
    return total / np.where(count > 0, count, np.nan)


def bin_delay_s(bins: np.ndarray) -> np.ndarray:
    """The delay at which each bin of `delay_counts` begins."""
    return 2.0 ** (SHORTEST_OCTAVE + bins / BINS_PER_OCTAVE)


def _delay_percentiles(state: State) -> dict[str, np.ndarray]:
    """The middle of the bin that holds each percentile, which is within 0.3 % of it."""
    used = np.flatnonzero(state.delay_counts.any(axis=0))
    first, last = (used[0], used[-1]) if used.size else (0, 0)
    below = state.delay_counts[:, first : last + 1].cumsum(axis=1)
    percentiles = {}
    for percent in PERCENTILES:
        bins = first + (100 * below < percent * below[:, -1:]).sum(axis=1)
        middle_s = bin_delay_s(bins + 0.5)
        delay_s = np.clip(middle_s, state.runs["shortest_delay_s"], state.runs["longest_delay_s"])
        percentiles[f"delay_p{percent}_s"] = np.where(below[:, -1] > 0, delay_s, np.nan)
    return percentiles


def mean_and_interval(values: np.ndarray) -> tuple[float | None, float | None]:
    """The mean of the finite values, and the half-width of its 95 % Student interval."""
    known = values[np.isfinite(values)]
    if len(known) < 2:
        return (float(known[0]) if len(known) else None), None
    standard_error = known.std(ddof=1) / math.sqrt(len(known))
    return float(known.mean()), float(half_width_of(standard_error, len(known) - 1))


def summary_of(
    agent: str | None,
    scenario: Scenario,
    slots: int,
    per_run: Mapping[str, np.ndarray],
    elapsed_s: float,
) -> dict[str, Any]:
    own = {key: values for key, values in per_run.items() if key.startswith(RECORDED)}
    metrics = {key: per_run[key] for key in per_run if key not in (*RUN_LABELS, *own)}
    recorded = {key.removeprefix(RECORDED): values for key, values in own.items()}
    return {
        "format": FORMAT,
        "mecnet_version": VERSION,
        "agent": agent,
        "seed": scenario.seed,
        "runs": scenario.runs,
        "slots": slots,
        **summarize(metrics),
        "recorded": summarize(recorded) if recorded else {},
        "elapsed_s": elapsed_s,
    }


def summarize(metrics: Mapping[str, np.ndarray]) -> dict[str, Any]:
    """Means by key, and under `ci95` their half-widths."""
    pairs = {key: mean_and_interval(values) for key, values in metrics.items()}
    means = {key: mean for key, (mean, _) in pairs.items()}
    return means | {"ci95": {key: half_width for key, (_, half_width) in pairs.items()}}
