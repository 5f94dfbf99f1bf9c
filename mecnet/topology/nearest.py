"""Finding the stations that are nearest to some points."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree


class Nearest(NamedTuple):
    """Stations, nearest first, shaped (runs, nodes, reach)."""

    station: np.ndarray
    distance_m: np.ndarray


class Locator:
    """Searches the `eligible` among stations at `stations_m`, shaped (runs, stations, 2)."""

    def __init__(self, stations_m: np.ndarray, eligible: np.ndarray) -> None:
        self.eligible, self._to_m = eligible, stations_m[:, eligible]
        self._same = bool((self._to_m == self._to_m[0]).all())  # then one tree serves every run
        self._trees: dict[int, KDTree] = {}

    def of_run(self, run: int, points_m: np.ndarray, reach: int) -> Nearest:
        """For points shaped (points, 2)."""
        if reach == 0:
            return Nearest(np.empty((len(points_m), 0), int), np.empty((len(points_m), 0)))
        run = 0 if self._same else run
        if run not in self._trees:
            self._trees[run] = KDTree(self._to_m[run])
        index, distance_m = _query(self._trees[run], points_m, reach)
        return Nearest(self.eligible[index], distance_m)

    def of_all(self, points_m: np.ndarray, reach: int) -> Nearest:
        """For points shaped (runs, points, 2)."""
        batches = [points_m.reshape(-1, 2)] if self._same else points_m
        found = [self.of_run(run, batch, reach) for run, batch in enumerate(batches)]
        shape = (*points_m.shape[:2], reach)
        return Nearest(*(np.array(part).reshape(shape) for part in zip(*found, strict=True)))


def _query(
    tree: KDTree, points_m: np.ndarray, reach: int, spare: int = 1
) -> tuple[np.ndarray, np.ndarray]:
    """The nearest `reach`, with ties to the lower index, which the tree does not promise."""
    asked = min(reach + spare, tree.n)
    distance_m, index = tree.query(points_m, k=range(1, asked + 1))
    tied = (np.diff(distance_m) == 0).any(axis=1)
    order = np.lexsort((index[tied], distance_m[tied]))
    index[tied] = np.take_along_axis(index[tied], order, axis=1)
    cut = distance_m[:, reach - 1] == distance_m[:, -1]
    if asked < tree.n and cut.any():
        index[cut, :reach] = _query(tree, points_m[cut], reach, 4 * spare)[0]
    return index[:, :reach], distance_m[:, :reach]
