"""What a group's tasks are like, whichever way they arrive."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mecnet.scenario.distributions import Distribution, summary_of
from mecnet.scenario.groups import DeviceGroup
from mecnet.scenario.sections import trial_times_s
from mecnet.scenario.tasks import TASK_KEYS, Arrivals
from mecnet.streams import stream

# Spreads one uniform number over the other keys, and leaves a half as it is.
_SCRAMBLE = {"size": 1.0, "cycles_per_bit": 23 * math.sqrt(2), "deadline": 31 * math.sqrt(3)}


class Replay(NamedTuple):
    """The rows of a task trace that fall within a run, at devices that exist."""

    slot: np.ndarray
    device: np.ndarray
    task_class: np.ndarray | None
    values: dict[str, np.ndarray]  # those of `TASK_KEYS` and `cycles` that the file has
    missed: int  # rows that fall within the run, but not within their device's lifetime


class Sample(NamedTuple):
    """Some tasks. What all of them share may be a scalar."""

    task_class: Any
    bits: Any
    cycles_per_bit: Any
    deadline_s: Any
    weight: Any


class Workload:
    """Arrays are means by class. `per_slot` is the mean number of arrivals at a device that exists.

    `low` and `high` are by key. `presence` is the part of the run for which each device exists.
    """

    def __init__(
        self, group: DeviceGroup, slot_s: float, slots: int, drop_prices: tuple[float, float]
    ) -> None:
        tasks, classes = group.tasks, group.tasks.resolved.values()
        self.names, self.share = tuple(tasks.resolved), np.array([own.share for own in classes])
        absent = {"deadline": math.inf, "weight": 0.0}
        self._values = {
            key: [getattr(own, key) or absent.get(key, 1.0) for own in classes] for key in TASK_KEYS
        }
        self.low, self.high, mean, limit = (
            {key: np.array([summary_of(v, name) for v in own]) for key, own in self._values.items()}
            for name in ("low", "high", "mean", "limit")
        )
        self.mean_bits, self.cycles_per_bit, self.deadline_s, self.weight = mean.values()
        self.longest_deadline_s = float(limit["deadline"].max())
        self.drop_price, self.drop_price_per_bit = np.transpose(
            [
                drop_prices
                if own.drop is None and own.drop_per_bit is None
                else (own.drop or 0.0, own.drop_per_bit or 0.0)
                for own in classes
            ]
        )
        enter, leave = group.lifetimes(slot_s, slots)
        self.presence = (leave - enter) / slots
        self.replay: Replay | None = None
        self.per_slot = tasks.probability or 0.0
        if tasks.trace:
            self.replay = _replay(group, self.names, slot_s, slots, enter, leave)
            self.per_slot = len(self.replay.slot) / max((leave - enter).sum(), 1)
            self._describe(self.replay, mean)
        elif tasks.arrivals:
            self.per_slot = _mean_arrivals(tasks.arrivals, group.size, slot_s, slots)
        self.share = self.share / self.share.sum()
        self._cdf = np.cumsum(self.share)

    def _describe(self, replay: Replay, mean: dict[str, np.ndarray]) -> None:
        """By the rows within the run; a class that has none, by those of all classes."""
        if not len(replay.slot):
            return
        if replay.task_class is not None:
            self.share = np.bincount(replay.task_class, minlength=len(self.names)) / len(
                replay.slot
            )
        for index in range(len(self.names)):
            own = replay.task_class is not None and self.share[index] > 0
            rows = replay.task_class == index if own else slice(None)
            values = {key: column[rows] for key, column in replay.values.items()}
            bits = values.get("size", self.mean_bits[index])
            if "cycles" in values:
                values["cycles_per_bit"] = values.pop("cycles") / bits
            for key, column in values.items():
                self.low[key][index], self.high[key][index] = column.min(), column.max()
                mean[key][index] = column.mean()
            if "cycles_per_bit" in values:  # weighted by size, so that the mean work is right
                self.cycles_per_bit[index] = np.mean(values["cycles_per_bit"] * bits) / np.mean(
                    bits
                )

    @property
    def typical_bits(self) -> float:
        """The mean over all classes."""
        return float(self.share @ self.mean_bits)

    @property
    def typical_drop_cost(self) -> float:
        return float(self.share @ self.drop_cost(self.mean_bits))

    def drop_cost(self, bits: np.ndarray, task_class: Any = ...) -> np.ndarray:
        """Of tasks of these classes; by default, of one of each."""
        return self.drop_price[task_class] + self.drop_price_per_bit[task_class] * bits

    @property
    def cycles_per_slot(self) -> float:
        """The mean work that arrives at one device."""
        return self.per_slot * float(self.share @ (self.mean_bits * self.cycles_per_bit))

    def draw(
        self, chance_for: Callable[[str], np.ndarray], rows: np.ndarray | None = None
    ) -> Sample:
        """From uniform numbers for each key that needs them, and from `rows` of the replay."""
        chance, replay = chance_for("size"), self.replay
        task_class: Any = 0
        if replay and rows is not None and replay.task_class is not None:
            task_class = replay.task_class[rows]
        elif len(self.names) > 1:
            task_class = np.searchsorted(self._cdf, chance * self._cdf[-1], side="right")
            chance = np.clip(1 - (self._cdf[task_class] - chance) / self.share[task_class], 0, 1)
        values = (
            {k: v[rows] for k, v in replay.values.items()} if replay and rows is not None else {}
        )
        for key in self._values.keys() - values.keys():
            values[key] = self.low[key][task_class]
            if (self.low[key] < self.high[key]).any():
                own = chance if key == "size" else chance_for(key)
                values[key] = self._drawn(key, task_class, own)
        if "cycles" in values:
            values["cycles_per_bit"] = values["cycles"] / values["size"]
        return Sample(task_class, *(values[key] for key in TASK_KEYS))

    def _drawn(self, key: str, task_class: Any, chance: np.ndarray) -> np.ndarray:
        for index, value in enumerate(self._values[key]):
            own = task_class == index if len(self.names) > 1 else slice(None)
            chance[own] = value.quantile(chance[own]) if isinstance(value, Distribution) else value
        return chance

    @functools.cached_property
    def _rows_by_size(self) -> np.ndarray:
        assert self.replay
        return np.argsort(next(iter(self.replay.values.values())))

    def forecast(self, chance: np.ndarray) -> Sample:
        """A task for each uniform number; with a trace's values as they are distributed in it."""
        rows = None
        if self.replay and self.replay.values and len(self.replay.slot):
            rows = self._rows_by_size[(chance * len(self.replay.slot)).astype(int)]

        def chance_for(key: str) -> np.ndarray:
            return (
                chance.copy()
                if key == "size"
                else (0.5 + (chance - 0.5) * _SCRAMBLE.get(key, 1)) % 1
            )

        return self.draw(chance_for, rows)


def _replay(
    group: DeviceGroup,
    names: tuple[str, ...],
    slot_s: float,
    slots: int,
    enter: np.ndarray,
    leave: np.ndarray,
) -> Replay:
    arrivals, named = group.tasks.arrivals, np.array(group.traced_devices(), int)
    assert arrivals
    trace = arrivals.table
    # A task arrives at the first boundary that is not before it.
    position = (trace.time_s - arrivals.start_s) / slot_s
    row = np.flatnonzero((position > -1e-6) & (position <= slots - 1 + 1e-6))
    slot = np.ceil(position[row] - 1e-6).astype(int)
    device = named[trace.device[row]] if len(named) else row % group.size
    exists = (enter[device] <= slot) & (slot < leave[device])
    row, task_class = row[exists], None
    if trace.kinds and group.tasks.classes:
        task_class = np.array([names.index(name) for name in trace.kinds])[trace.kind[row]]
    columns = {key: getattr(trace, key) for key in (*TASK_KEYS, "cycles")}
    values = {key: column[row] for key, column in columns.items() if column is not None}
    return Replay(slot[exists], device[exists], task_class, values, int((~exists).sum()))


def _mean_arrivals(arrivals: Arrivals, count: int, slot_s: float, slots: int) -> float:
    if arrivals.period:
        return slot_s / arrivals.period
    if not arrivals.is_own:
        calm_hz, burst_hz = arrivals.rates_hz.values()
        return slot_s * (calm_hz + (burst_hz - calm_hz) * arrivals.burst_share)
    times_s = trial_times_s(count, slot_s, slots)
    counts = np.empty((len(times_s), count))
    model = arrivals.own_model(count=count, slot_s=slot_s, rng=stream(0, "trial"))
    arrivals.own_counts(model, times_s, counts)
    return float(counts.mean())
