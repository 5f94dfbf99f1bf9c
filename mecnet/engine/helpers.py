"""The D2D helpers of collaborative edge devices, each with a SimPy process of its own."""

import itertools

from mecnet.engine.switches import Key, Switches
from mecnet.engine.world import World
from mecnet.errors import UserError
from mecnet.kernels import specialize
from mecnet.kernels.advancing import add_idle_helpers
from mecnet.streams import stream
from mecnet.topology.network import per_node


class HelperPool:
    """A helper is engaged by its owner, at random, or by a user's process, and else is idle."""

    def __init__(self, world: World) -> None:
        self._world, self._switches = world, Switches(world, self._apply)
        groups, start = world.scenario.stations, world.clock.env.process
        self._counts = per_node(groups, lambda group: group.helper_count)
        if self._counts.any():
            self._add_idle = specialize(add_idle_helpers, world.state, 0, 0, 0, 0.0)
        for name, members in world.network.station_groups.items():
            if (own := groups[name].helpers) and own.idle_for and own.engaged_for:
                for run, seed in enumerate(world.network.seeds):
                    rng = stream(seed, "helpers", "stations", name)
                    stations = range(members.start, members.stop)
                    for key in itertools.product([run], stations, range(own.count)):
                        start(self._switches.alternate(key, own.idle_for, own.engaged_for, rng))

    def hold(self, run: int, station: int, helper: int, engaged: bool) -> None:
        if not 0 <= helper < self._counts[station]:
            raise UserError(
                f"station {station} has {self._counts[station]} helpers, so none numbered {helper}"
            )
        self._switches.set((run, station, helper), "user", engaged)

    def _apply(self, key: Key, engaged: bool) -> None:
        world, (run, station, _) = self._world, key
        self._add_idle(world.state, run, station, -1 if engaged else 1, world.clock.into_slot_s)
