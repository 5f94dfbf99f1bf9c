"""The static network of a batch of runs: positions, and each node's nearest stations."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mecnet.scenario import Scenario
from mecnet.scenario.groups import Group
from mecnet.topology.nearest import Locator, Nearest
from mecnet.topology.placement import place_groups


@dataclass(frozen=True)
class Network:
    """Devices and stations are numbered from 0 in file order, across their groups."""

    scenario: Scenario
    seeds: Sequence[int]
    device_position_m: np.ndarray  # (runs, devices, 2), at the start, as is `heard`
    station_position_m: np.ndarray  # (runs, stations, 2)
    heard: Nearest  # from each device, among stations with an access band
    backhaul: Nearest  # from each station, among macros with a backhaul band

    @functools.cached_property
    def access(self) -> Nearest:
        """Those of `heard` that a device can send to."""
        return Nearest(*(array[..., : self.scenario.radio.usable] for array in self.heard))

    @functools.cached_property
    def route_count(self) -> int:
        return route_count(self.scenario)

    @property
    def device_groups(self) -> dict[str, slice]:
        """The indices of each group of devices."""
        return group_slices(self.scenario.devices)

    @property
    def station_groups(self) -> dict[str, slice]:
        """The indices of each group of stations."""
        return group_slices(self.scenario.stations)

    def of_run(self, run: int) -> Network:
        one = slice(run, run + 1)
        nearest = (Nearest(*(array[one] for array in each)) for each in (self.heard, self.backhaul))
        positions_m = self.device_position_m[one], self.station_position_m[one]
        return Network(self.scenario, self.seeds[one], *positions_m, *nearest)

    @functools.cached_property
    def task_classes(self) -> TaskClasses:
        workloads = {name: self.scenario.workload(name) for name in self.scenario.devices}
        counts = [len(own.names) for own in workloads.values()]
        names = [label or name for name, own in workloads.items() for label in own.names]
        return TaskClasses(
            np.repeat(np.cumsum(counts) - counts, [g.size for g in self.scenario.devices.values()]),
            np.array(names, dtype=object),
        )

    @functools.cached_property
    def varying_keys(self) -> set[str]:
        """What differs between the tasks of some class, besides the size."""
        return {key for group in self.scenario.devices.values() for key in group.tasks.varying_keys}

    @functools.cached_property
    def presence(self) -> np.ndarray:
        """The part of the run for which each device exists."""
        return np.concatenate(
            [self.scenario.workload(name).presence for name in self.device_groups]
        )


class TaskClasses(NamedTuple):
    """Class k of device d is entry `first[d] + k`. A group without classes has one, of its name."""

    first: np.ndarray
    name: np.ndarray


def per_node[AnyGroup: Group](
    groups: Mapping[str, AnyGroup], value: Callable[[AnyGroup], Any]
) -> np.ndarray:
    """One entry per node, from a function of its group."""
    values = np.array([value(group) for group in groups.values()])
    return np.repeat(values, np.array([group.size for group in groups.values()], dtype=int), axis=0)


def reaches(scenario: Scenario) -> tuple[int, int]:
    """How many stations hear a device, and how many macros a small station reaches."""
    groups = scenario.stations.values()
    relayed = any(map(scenario.relays, groups))
    return (
        min(scenario.radio.heard, sum(group.size for group in groups if group.access)),
        min(scenario.radio.relay_reach, sum(g.size for g in groups if g.backhaul and relayed)),
    )


def route_count(scenario: Scenario) -> int:
    """Route numbers per device, valid or not."""
    reach, relay_reach = reaches(scenario)
    return min(reach, scenario.radio.usable) * (1 + relay_reach)


def band_numbers(scenario: Scenario) -> np.ndarray:
    """By station; equal where access bands interfere."""
    names = per_node(scenario.stations, lambda g: (g.access and g.access.band) or g.tier)
    return np.unique(names, return_inverse=True)[1]


def locator(scenario: Scenario, stations_m: np.ndarray, band: str) -> Locator:
    """Among the stations that have an `"access"` or a `"backhaul"` band."""
    has_band = per_node(scenario.stations, lambda group: bool(getattr(group, band)))
    return Locator(stations_m, np.flatnonzero(has_band))


def build_network(scenario: Scenario, seeds: Sequence[int]) -> Network:
    placed = place_groups(scenario, seeds)
    nobody = np.empty((len(seeds), 0, 2))
    devices_m, stations_m = (
        np.concatenate([nobody, *(placed[key] for key in scenario.groups if key[0] == kind)], 1)
        for kind in ("devices", "stations")
    )
    reach, relay_reach = reaches(scenario)
    access = locator(scenario, stations_m, "access").of_all(devices_m, reach)
    backhaul = locator(scenario, stations_m, "backhaul").of_all(stations_m, relay_reach)
    for array in (devices_m, stations_m, *access, *backhaul):
        array.flags.writeable = False
    return Network(scenario, seeds, devices_m, stations_m, access, backhaul)


def group_slices(groups: Mapping[str, Group]) -> dict[str, slice]:
    slices, start = {}, 0
    for name, group in groups.items():
        slices[name] = slice(start, start + group.size)
        start += group.size
    return slices
