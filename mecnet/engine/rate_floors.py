"""Counting the slots in which a station's uploads fall short of its `access.min_rate`."""

import numpy as np

from mecnet.engine.world import World
from mecnet.kernels import specialize
from mecnet.kernels.granting import count_slow_stations
from mecnet.results.summary import ratio
from mecnet.topology.network import per_node


class RateFloors:
    def __init__(self, world: World) -> None:
        self._world = world
        floors_bps = per_node(
            world.scenario.stations, lambda g: (g.access and g.access.min_rate) or 0.0
        )
        self._counts = np.zeros((2, world.scenario.runs), np.int64)
        self._arguments = (floors_bps, np.empty(len(floors_bps)), self._counts)
        self._wanted = floors_bps.any()
        if self._wanted:
            self._count = specialize(count_slow_stations, world.state, *self._arguments)
            world.after_grants.append(self._look)

    def _look(self) -> None:
        if self._world.clock.slot >= self._world.scenario.warmup:
            self._count(self._world.state, *self._arguments)

    def metrics(self) -> dict[str, np.ndarray]:
        busy, missed = self._counts.copy()
        found = {"min_rate_missed": missed, "min_rate_missed_ratio": ratio(missed, busy)}
        return found if self._wanted else {}
