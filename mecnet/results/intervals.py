"""Means and paired differences over runs and trainings, with 95 % intervals."""

import collections
import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from mecnet.results.ranking import is_flattered, leaves_work_undone

if TYPE_CHECKING:
    import pandas as pd

BOUND = "lower bound"  # stands in the column of agents
RUN_COLUMNS = ("agent", "training_seed", "seed")
_STATISTICS = ("mean", "ci95", "difference", "difference_ci95", "gap", "gap_ci95")


def half_width_of(standard_error: ArrayLike, freedom: ArrayLike) -> np.ndarray:
    """Of Student's 95 % interval."""
    return stdtrit(freedom, 0.975) * standard_error


def estimate(values: np.ndarray, minus: np.ndarray | None = None) -> np.ndarray:
    """The mean and its half-width, from arrays shaped (trainings, runs, ...). NaN is left out.

    With `minus`, they are those of the difference, paired by run. Runs and each side's trainings
    are independent sources of error, so their variances add; the degrees of freedom are Welch's.
    What is particular to one training on one run counts in both, which errs on the wide side.
    """
    sides = [values] if minus is None else [values, minus]
    with np.errstate(invalid="ignore", divide="ignore"):
        by_run = _mean(values, 0) - (0 if minus is None else _mean(minus, 0))
        samples = [by_run, *(_mean(side, 1) for side in sides if len(side) > 1)]
        variances, freedoms = np.array([_variance_of_mean(each) for each in samples]).swapaxes(0, 1)
        variance = variances.sum(axis=0)
        freedom = 1 / ((variances / variance) ** 2 / freedoms).sum(axis=0)
        half_width = np.where(variance == 0, 0, half_width_of(np.sqrt(variance), freedom))
        return np.array([_mean(by_run, 0), half_width])


def _mean(values: np.ndarray, axis: int) -> np.ndarray:
    known = np.isfinite(values)
    return np.where(known, values, 0).sum(axis) / known.sum(axis)


def _variance_of_mean(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    freedom = np.isfinite(values).sum(axis=0) - 1
    return _mean((values - _mean(values, 0)) ** 2, 0) / freedom, freedom


def summarize_runs(
    runs: pd.DataFrame, axes: Sequence[str], baseline: str, shapes: dict[str, tuple[int, int]]
) -> pd.DataFrame:
    """A row per point, agent and metric. `shapes` gives each agent's trainings and runs.

    An agent that lacks runs at a point gets no rows there: those that survived are no fair sample.
    """
    metrics = np.array([name for name in runs if name not in (*axes, *RUN_COLUMNS)], dtype=object)
    numbers = runs[metrics].to_numpy(float)
    points = runs.groupby(list(axes), sort=False).ngroup() if axes else np.zeros(len(runs), int)
    groups = runs.groupby([points, runs["agent"]], sort=False).indices
    blocks = {
        key: numbers[rows].reshape(*shapes[key[1]], -1)
        for key, rows in sorted(groups.items(), key=lambda group: group[1][0])
        if len(rows) == np.prod(shapes[key[1]])
    }
    statistics = np.full((len(blocks), len(_STATISTICS), len(metrics)), np.nan)
    for own, block in zip(statistics, blocks.values(), strict=True):
        own[:2] = estimate(block)
    undone = _undone(dict(zip(blocks, statistics[:, 0], strict=True)), list(metrics))
    flattered = np.array(list(map(is_flattered, metrics)))
    for own, ((point, agent), block) in zip(statistics, blocks.items(), strict=True):
        if agent != baseline and (point, baseline) in blocks:
            own[2:4] = estimate(block, blocks[point, baseline])
            favoured = np.where(own[2] < 0, (point, agent) in undone, (point, baseline) in undone)
            own[2:4, flattered & favoured & (agent != BOUND)] = np.nan
        if (
            agent != BOUND
            and (point, agent) not in undone
            and (bound := blocks.get((point, BOUND))) is not None
        ):
            least = estimate(bound)[0]
            own[4:] = estimate(block, bound) / np.where(least > 0, least, np.nan)
    firsts = np.repeat([groups[key][0] for key in blocks], len(metrics)).astype(int)
    table = runs.iloc[firsts][[*axes, "agent"]].assign(metric=np.tile(metrics, len(blocks)))
    table = table.assign(**{name: statistics[:, i].ravel() for i, name in enumerate(_STATISTICS)})
    table = table.assign(ranked=np.repeat([key not in undone for key in blocks], len(metrics)))
    return table[table["mean"].notna()].reset_index(drop=True)


def _undone(means: dict[tuple[int, str], np.ndarray], metrics: list[str]) -> set[tuple[int, str]]:
    """The points and agents that leave work undone, from their means of `metrics`."""
    rivals = collections.defaultdict(list)
    for key in means if "completion_ratio" in metrics else ():
        rivals[key[0]].append(key)
    undone: set[tuple[int, str]] = set()
    for keys in rivals.values():
        shares = (
            np.array([means[key][metrics.index(name)] for key in keys])
            for name in ("completion_ratio", "drop_ratio")
        )
        undone.update(itertools.compress(keys, leaves_work_undone(*shares)))
    return undone
