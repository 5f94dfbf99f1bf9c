"""What a group's tasks are like, whichever way they arrive."""

import functools
import math
from typing import NamedTuple

import numpy as np

from mecnet.scenario.sections import trial_times_s
from mecnet.scenario.tasks import Arrivals, Tasks
from mecnet.streams import stream


class Replay(NamedTuple):
    """The rows of a task trace that fall within a run. None is what the file does not say."""

    slot: np.ndarray
    row: np.ndarray
    task_class: np.ndarray | None
    bits: np.ndarray | None


class Workload:
    """Arrays are by class. `per_slot` is the mean number of arrivals at a device."""

    def __init__(self, tasks: Tasks, count: int, slot_s: float, slots: int) -> None:
        classes = tasks.resolved
        self.names = tuple(classes)
        self.share, self.cycles_per_bit, self.deadline_s, self.weight = np.array(
            [
                (c.share, c.cycles_per_bit, c.deadline or math.inf, c.weight)
                for c in classes.values()
            ]
        ).T
        sizes = [own.size.uniform if own.size else (1.0, 1.0) for own in classes.values()]
        self.low_bits, self.high_bits = np.array(sizes).T
        self.mean_bits = (self.low_bits + self.high_bits) / 2
        self.replay: Replay | None = None
        self.per_slot = tasks.probability or 0.0
        if tasks.arrivals and tasks.trace:
            self._take_trace(tasks, tasks.arrivals, count, slot_s, slots)
        elif tasks.arrivals:
            self.per_slot = _mean_arrivals(tasks.arrivals, count, slot_s, slots)
        self.share = self.share / self.share.sum()
        self._cdf = np.cumsum(self.share)

    def _take_trace(
        self, tasks: Tasks, arrivals: Arrivals, count: int, slot_s: float, slots: int
    ) -> None:
        trace = arrivals.table
        # A task arrives at the first boundary that is not before it.
        position = (trace.time_s - arrivals.start_s) / slot_s
        row = np.flatnonzero((position > -1e-6) & (position <= slots - 1 + 1e-6))
        task_class = bits = None
        if trace.kinds and tasks.classes:
            task_class = np.array([self.names.index(name) for name in trace.kinds])[trace.kind[row]]
            if len(row):
                self.share = np.bincount(task_class, minlength=len(self.names)) / len(row)
        if trace.bits is not None:
            bits = trace.bits[row]
            for index in range(len(self.names)):
                own = bits if task_class is None else bits[task_class == index]
                own = own if len(own) else trace.bits
                self.low_bits[index], self.high_bits[index] = own.min(), own.max()
                self.mean_bits[index] = own.mean()
        self.replay = Replay(np.ceil(position[row] - 1e-6).astype(int), row, task_class, bits)
        self.per_slot = len(row) / (count * slots)

    @property
    def typical_bits(self) -> float:
        """The mean over all classes."""
        return float(self.share @ self.mean_bits)

    @property
    def cycles_per_slot(self) -> float:
        """The mean work that arrives at one device."""
        return self.per_slot * float(self.share @ (self.mean_bits * self.cycles_per_bit))

    def draw(
        self, chance: np.ndarray, task_class: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The class, unless it is given, and the bits of a task for each uniform number."""
        if task_class is None and len(self.names) == 1:
            bits = self.low_bits[0] + chance * (self.high_bits[0] - self.low_bits[0])
            return np.zeros(chance.shape, int), bits
        if task_class is None:
            task_class = np.searchsorted(self._cdf, chance * self._cdf[-1], side="right")
            chance = np.clip(1 - (self._cdf[task_class] - chance) / self.share[task_class], 0, 1)
        low_bits = self.low_bits[task_class]
        return task_class, low_bits + chance * (self.high_bits[task_class] - low_bits)

    @functools.cached_property
    def _rows_by_size(self) -> np.ndarray:
        assert self.replay and self.replay.bits is not None
        return np.argsort(self.replay.bits)

    def forecast(self, chance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`draw`, but with the sizes of a trace as they are distributed in it."""
        task_class, bits = self.draw(chance)
        if self.replay and self.replay.bits is not None and len(self.replay.bits):
            rows = self._rows_by_size[(chance * len(self.replay.bits)).astype(int)]
            bits = self.replay.bits[rows]
            if self.replay.task_class is not None:
                task_class = self.replay.task_class[rows]
        return task_class, bits


def _mean_arrivals(arrivals: Arrivals, count: int, slot_s: float, slots: int) -> float:
    if not arrivals.is_own:
        calm_hz, burst_hz = arrivals.rate or 0.0, arrivals.burst_rate or 0.0
        return slot_s * (calm_hz + (burst_hz - calm_hz) * arrivals.burst_share)
    times_s = trial_times_s(count, slot_s, slots)
    counts = np.empty((len(times_s), count))
    model = arrivals.own_model(count=count, slot_s=slot_s, rng=stream(0, "trial"))
    arrivals.own_counts(model, times_s, counts)
    return float(counts.mean())
