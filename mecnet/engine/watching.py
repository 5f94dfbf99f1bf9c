"""Waking users' processes at the instant when a task ends.

Tasks are rows, and are not advanced until the next boundary. So the rest of the slot is played
on a copy to learn when they will end, which also keeps watching from changing any result.
"""

import collections
import math
from types import SimpleNamespace
from typing import Any

import numpy as np
import simpy

from mecnet.engine.world import Process, World
from mecnet.kernels import advance
from mecnet.results.tables import LABELS, task_columns


class Watcher:
    """Reports the tasks of one run, in the order in which they end."""

    def __init__(self, world: World, run: int) -> None:
        self._world, self._run = world, run
        self._waiters: list[tuple[int | None, simpy.Event]] = []
        self._due: collections.deque[tuple[float, SimpleNamespace]] = collections.deque()
        self._told: set[tuple[int, float, int]] = set()
        self._first_row = int(world.state.runs[run]["log_rows"])
        self._since = world.clock.env.now
        self._changed = world.clock.env.event()
        world.on_change[run] = self.foresee
        world.after_grants.append(self.foresee)
        world.clock.env.process(self._report())
        self.foresee()

    def next_end(self, device: int | None) -> simpy.Event:
        event = self._world.clock.env.event()
        self._waiters.append((device, event))
        return event

    def begin_slot(self) -> None:
        self._first_row = int(self._world.state.runs[self._run]["log_rows"])
        self._told.clear()

    def foresee(self) -> None:
        """List the ends in this slot that are still to be reported."""
        state, clock, run = self._world.state, self._world.clock, self._run
        if not clock.launched:
            return
        ahead = state.copy(slice(run, run + 1)).with_room(log_rows=1)
        advance(ahead, 0, 0, state.devices.shape[1], clock.slot_s)
        past = state.log[run, self._first_row : state.runs[run]["log_rows"]]
        ends = [*self._ends(past), *self._ends(ahead.log[0, : ahead.runs[0]["log_rows"]])]
        ends.sort(key=lambda end: (end[0], *_identity(end[1])))
        self._due = collections.deque(
            (time, task)
            for time, task in ends
            if time >= self._since and _identity(task) not in self._told
        )
        changed, self._changed = self._changed, clock.env.event()
        changed.succeed()

    def _ends(self, rows: np.ndarray) -> list[tuple[float, SimpleNamespace]]:
        if not len(rows):
            return []
        clock = self._world.clock
        columns = task_columns(rows, np.full(len(rows), self._run), self._world.network)
        plain = [[_plain(name, value) for value in columns[name].tolist()] for name in columns]
        tasks = [
            SimpleNamespace(**dict(zip(columns, row, strict=True)))
            for row in zip(*plain, strict=True)
        ]
        times = np.clip(
            rows["arrived_slot"] + rows["delay_s"] / clock.slot_s, clock.slot, clock.slot + 1
        )
        return list(zip(times.tolist(), tasks, strict=True))

    def _report(self) -> Process:
        env = self._world.clock.env
        while True:
            if not self._due:
                yield self._changed
            elif self._due[0][0] > env.now:
                yield env.timeout(self._due[0][0] - env.now) | self._changed
            else:
                _, task = self._due.popleft()
                self._told.add(_identity(task))
                waiters, self._waiters = self._waiters, []
                for device, event in waiters:
                    if device in (None, task.device):
                        event.succeed(task)
                    else:
                        self._waiters.append((device, event))
                # Those woken must be able to wait again before the next end, even at this instant.
                yield self._world.clock.between_ends()


def _identity(task: SimpleNamespace) -> tuple[int, float, int]:
    return task.device, task.arrived_s, getattr(task, "sequence", 0)


def _plain(name: str, value: Any) -> Any:
    if not isinstance(value, str) and (value < 0 or math.isnan(value)):
        return None
    return LABELS[name][value] if name in LABELS else value
