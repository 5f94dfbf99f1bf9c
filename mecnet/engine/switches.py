"""Things that are taken out of service between boundaries, and come back."""

from collections.abc import Callable, Hashable

import numpy as np

from mecnet.engine.world import Process, World

Key = tuple[int, ...]  # the run, then the thing


class Switches:
    """A thing is off while anything holds it off.

    Causes are kept apart, so that a user's process leaves the random spells as they were.
    """

    def __init__(self, world: World, apply: Callable[[Key, bool], None]) -> None:
        self._world, self._apply = world, apply
        self._causes: dict[Key, set[Hashable]] = {}

    def set(self, key: Key, cause: Hashable, off: bool) -> None:
        causes = self._causes.setdefault(key, set())
        was_off = bool(causes)
        (causes.add if off else causes.discard)(cause)
        if bool(causes) != was_off:
            self._apply(key, not was_off)
            if tell := self._world.on_change.get(key[0]):
                tell()

    def alternate(self, key: Key, on_s: float, off_s: float, rng: np.random.Generator) -> Process:
        """Exponential spells with these means, from the stationary state."""
        env, slot_s = self._world.clock.env, self._world.scenario.slot
        off = rng.random() >= on_s / (on_s + off_s)
        while True:
            self.set(key, "chance", off)
            yield env.timeout(rng.exponential(off_s if off else on_s) / slot_s)
            off = not off
