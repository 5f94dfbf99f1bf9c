"""Stations that fail and recover: at random, each with a SimPy process, or on a schedule."""

import itertools

from mecnet.engine.switches import Key, Switches
from mecnet.engine.world import Process, World
from mecnet.kernels.disruptions import drop_cut_off, set_failed
from mecnet.scenario.groups import Outage
from mecnet.streams import stream


class Failures:
    def __init__(self, world: World) -> None:
        self._world, self._switches = world, Switches(world, self._apply)
        start = world.clock.env.process
        for name, members in world.network.station_groups.items():
            if (outages := world.scenario.stations[name].outages) is None:
                continue
            stations = range(members.start, members.stop)
            for number, outage in enumerate(outages.schedule):
                start(self._scheduled(number, outage, stations))
            if outages.up_for and outages.down_for:
                for run, seed in enumerate(world.network.seeds):
                    rng = stream(seed, "outages", "stations", name)
                    for key in itertools.product([run], stations):
                        start(self._switches.alternate(key, outages.up_for, outages.down_for, rng))

    def hold(self, run: int, station: int, failed: bool) -> None:
        self._switches.set((run, station), "user", failed)

    def _scheduled(self, number: int, outage: Outage, group: range) -> Process:
        clock, runs = self._world.clock, range(len(self._world.network.seeds))
        stations = group if outage.stations is None else [group[i] for i in outage.stations]
        for time_s, failed in ((outage.start, True), (outage.end, False)):
            if time_s is not None:
                yield clock.until(time_s / clock.slot_s)
                for key in itertools.product(runs, stations):
                    self._switches.set(key, number, failed)

    def _apply(self, key: Key, failed: bool) -> None:
        world, clock, (run, station) = self._world, self._world.clock, key
        if clock.slot == world.scenario.slots:
            return
        set_failed(world.state, run, station, failed, clock.into_slot_s)
        if clock.opened:
            drop_cut_off(world.state, run, not clock.launched)
        else:
            world.unsettled.add(run)
