"""SimPy's time, counted in slots, and the order of things at a boundary.

At one instant: the old slot closes, then ordinary events (helpers, users' processes) happen,
then the new slot opens, and after the agent has decided, resources are granted.
"""

from typing import Any

import simpy

from mecnet.kernels.state import TOLERANCE

_BEFORE_ALL: Any = simpy.events.URGENT - 1
_AFTER_ORDINARY: Any = simpy.events.NORMAL + 1
_AFTER_ALL: Any = simpy.events.NORMAL + 2


class Phase(simpy.Event):
    """A step of a boundary. Like a `Timeout` it cannot fail, but it has its own priority."""

    def __init__(self, env: simpy.Environment) -> None:
        self.env = env
        self.callbacks = []
        self._ok = True
        self._value = None


class Clock:
    """Groups wait on `opening` and `granting`.

    The controller sets each off and then waits on it too. Having come last, it resumes after all
    of them.
    """

    def __init__(self, slot_s: float) -> None:
        self.env = simpy.Environment()
        self.slot_s = slot_s
        self.slot = 0
        self.opened = False  # whether this slot's tasks have arrived
        self.launched = False  # whether this slot's tasks are under way
        self.opening = Phase(self.env)
        self.granting = Phase(self.env)

    @property
    def into_slot_s(self) -> float:
        return (self.env.now - self.slot) * self.slot_s

    def until(self, time_slots: float) -> simpy.Event:
        """An ordinary event at that time; on a boundary, if it is within an instant of one."""
        boundary = round(time_slots)
        if abs(time_slots - boundary) <= TOLERANCE + 1e-15 * boundary:
            time_slots = boundary
        return self.env.timeout(max(time_slots - self.env.now, 0))

    def open(self) -> Phase:
        phase, self.opening = self.opening, Phase(self.env)
        self.env.schedule(phase, _AFTER_ALL)
        return phase

    def grant(self) -> Phase:
        phase, self.granting = self.granting, Phase(self.env)
        self.env.schedule(phase, _AFTER_ALL)
        return phase

    def next_boundary(self) -> Phase:
        return self._schedule(_BEFORE_ALL, 1)

    def between_ends(self) -> Phase:
        """After the ordinary events of this instant, but before a slot opens."""
        return self._schedule(_AFTER_ORDINARY, 0)

    def last_word(self) -> Phase:
        """After everything else that happens now."""
        return self._schedule(_AFTER_ALL, 0)

    def _schedule(self, priority: Any, delay: int) -> Phase:
        phase = Phase(self.env)
        self.env.schedule(phase, priority, delay)
        return phase
