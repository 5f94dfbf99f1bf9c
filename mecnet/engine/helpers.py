"""The D2D helpers of collaborative edge devices, each with a SimPy process of its own."""

import itertools

import numpy as np

from mecnet.engine.world import Process, World
from mecnet.errors import UserError
from mecnet.kernels import specialize
from mecnet.kernels.advancing import set_idle_helpers
from mecnet.scenario.schema import Helpers
from mecnet.streams import stream
from mecnet.topology.network import per_node

Key = tuple[int, int, int]  # run, station, helper


class HelperPool:
    """A helper is engaged by its owner, at random, or by a user's process, and else is idle.

    The two causes are kept apart, so that a user's process leaves the random ones as they were.
    """

    def __init__(self, world: World) -> None:
        self._world = world
        groups = world.scenario.stations
        self._counts = per_node(groups, lambda group: group.helpers.count if group.helpers else 0)
        self._causes: dict[Key, set[str]] = {}
        if self._counts.any():
            self._set_idle = specialize(set_idle_helpers, world.state, 0, 0, 0, 0.0)
        for name, members in world.network.station_groups.items():
            if (helpers := groups[name].helpers) and helpers.idle_for:
                for run, seed in enumerate(world.network.seeds):
                    rng = stream(seed, "helpers", "stations", name)
                    stations = range(members.start, members.stop)
                    for key in itertools.product([run], stations, range(helpers.count)):
                        world.clock.env.process(self._alternate(key, helpers, rng))

    def _alternate(self, key: Key, helpers: Helpers, rng: np.random.Generator) -> Process:
        env, slot_s = self._world.clock.env, self._world.scenario.slot
        engaged = rng.random() >= helpers.availability
        while True:
            self._set(key, "owner", engaged)
            mean_s = helpers.engaged_for if engaged else helpers.idle_for
            yield env.timeout(rng.exponential(mean_s or 0.0) / slot_s)
            engaged = not engaged

    def hold(self, run: int, station: int, helper: int, engaged: bool) -> None:
        if not 0 <= helper < self._counts[station]:
            raise UserError(
                f"station {station} has {self._counts[station]} helpers, so none numbered {helper}"
            )
        self._set((run, station, helper), "user", engaged)

    def _set(self, key: Key, cause: str, engaged: bool) -> None:
        causes = self._causes.setdefault(key, set())
        was_engaged = bool(causes)
        (causes.add if engaged else causes.discard)(cause)
        if bool(causes) != was_engaged:
            run, station, _ = key
            world = self._world
            idle = int(world.state.stations[run, station]["idle_helpers"]) + (-1 if causes else 1)
            self._set_idle(world.state, run, station, idle, world.clock.into_slot_s)
            if tell := world.on_change.get(run):
                tell()
