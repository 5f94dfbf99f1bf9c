"""Devices that move: at each boundary, their links follow them."""

import functools
from collections.abc import Iterator

import numpy as np

from mecnet.engine.draws import SlotTimes
from mecnet.engine.world import Process, World
from mecnet.kernels import specialize
from mecnet.kernels.disruptions import CUT_OFF, relink
from mecnet.topology import Network
from mecnet.topology.movement import Mover, Replay, Tracker, mover
from mecnet.topology.nearest import Locator
from mecnet.topology.network import band_numbers, locator
from mecnet.topology.path_loss import MeanGains

_LINKS_PER_BLOCK, _MOST_SLOTS_PER_BLOCK = 1 << 17, 512


def position_blocks(network: Network, name: str, slots: int) -> Iterator[np.ndarray]:
    """A group's positions, shaped (runs, slots, devices, 2); the last block may be shorter."""
    scenario, group, runs = network.scenario, network.scenario.devices[name], len(network.seeds)
    times = SlotTimes(scenario)
    movers: list[Mover] = (
        [Replay(scenario, group)] if group.path else [mover(network, name, r) for r in range(runs)]
    )
    while len(time_s := times.take(slots)):
        position_m = np.empty((runs, len(time_s), group.size, 2))
        for run, move in enumerate(movers):
            move(time_s, position_m[run])
        position_m[len(movers) :] = position_m[0]
        yield position_m


class Router:
    """Gives devices in new places their stations and mean gains."""

    def __init__(self, world: World) -> None:
        self._world, self._network = world, world.network
        self._reach = world.state.links.shape[2]
        self._cut_off = np.zeros(len(world.network.seeds), bool)
        self._due_m: dict[tuple[int, int], tuple[float, float]] = {}  # by run and device

    @functools.cached_property
    def _locator(self) -> Locator:
        return locator(self._network.scenario, self._network.station_position_m, "access")

    @functools.cached_property
    def _gains(self) -> MeanGains:
        return MeanGains(self._network, "access")

    @functools.cached_property
    def _bands(self) -> np.ndarray:
        return band_numbers(self._network.scenario)

    def follow(self, name: str, members: slice) -> Process:
        """The process of a group with a `mobility`."""
        world, network, runs = self._world, self._network, len(self._cut_off)
        links = runs * (members.stop - members.start) * max(self._reach, 1)
        slots = min(max(_LINKS_PER_BLOCK // links, 1), _MOST_SLOTS_PER_BLOCK)
        trackers = [
            Tracker(network, self._locator, r, members) for r in range(runs * (self._reach > 0))
        ]
        gains, apply = MeanGains(network, "access"), None
        for position_m in position_blocks(network, name, slots):
            shape = (*position_m.shape[:3], self._reach)
            station, distance_m = np.empty(shape, np.int32), np.empty(shape)
            for run, track in enumerate(trackers):
                track(position_m[run], station[run], distance_m[run])
            arrays = self._with_gains(gains, slice(None), members, position_m, station, distance_m)
            apply = apply or specialize(relink, world.state, 0, 0, 0, *arrays)
            for at in range(shape[1]):
                yield world.clock.opening
                if change := apply(world.state, 0, members.start, at, *arrays):
                    self._note(change)

    def place(self, run: int, device: int, position_m: tuple[float, float]) -> None:
        """Put one device somewhere else, for the next slot that opens."""
        clock = self._world.clock
        self._due_m[run, device] = position_m
        if clock.opened:
            clock.until(clock.slot + 1).callbacks.append(lambda _: self._put(run, device))
        else:
            self._put(run, device)

    def _put(self, run: int, device: int) -> None:
        """Where the latest call wanted it, whichever process the boundary wakes first."""
        position_m = self._due_m.pop((run, device), None)
        if position_m and self._world.clock.slot < self._network.scenario.slots:
            at_m = np.array([position_m])
            station, distance_m = self._locator.of_run(run, at_m, self._reach)
            block = (
                array[None, None].copy() for array in (at_m, station.astype(np.int32), distance_m)
            )
            arrays = self._with_gains(
                self._gains, slice(run, run + 1), slice(device, device + 1), *block
            )
            self._note(relink(self._world.state, run, device, 0, *arrays))

    def _with_gains(
        self, gains: MeanGains, runs: slice, members: slice, *block: np.ndarray
    ) -> tuple[np.ndarray, ...]:
        return *block, gains(runs, members, *block[1:]), self._bands, self._cut_off

    def _note(self, change: int) -> None:
        self._world.reroutes += change > 0
        if change == CUT_OFF:
            self._world.unsettled.update(np.flatnonzero(self._cut_off).tolist())
            self._cut_off[:] = False
