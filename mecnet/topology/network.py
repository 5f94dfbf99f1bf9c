"""The static network of a batch of runs: positions, and each node's nearest stations."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np
from scipy.spatial import KDTree

from mecnet.scenario import Scenario
from mecnet.scenario.schema import Group
from mecnet.topology.placement import place_groups

AnyGroup = TypeVar("AnyGroup", bound=Group)


class Nearest(NamedTuple):
    """Stations, nearest first, shaped (runs, nodes, reach)."""

    station: np.ndarray
    distance_m: np.ndarray


@dataclass(frozen=True)
class Network:
    """Devices and stations are numbered from 0 in file order, across their groups."""

    scenario: Scenario
    seeds: Sequence[int]
    device_position_m: np.ndarray  # (runs, devices, 2)
    station_position_m: np.ndarray  # (runs, stations, 2)
    access: Nearest  # from each device, among stations with an access band
    backhaul: Nearest  # from each station, among macros with a backhaul band

    @property
    def device_groups(self) -> dict[str, slice]:
        """The indices of each group of devices."""
        return _slices(self.scenario.devices)

    @property
    def station_groups(self) -> dict[str, slice]:
        """The indices of each group of stations."""
        return _slices(self.scenario.stations)

    def of_run(self, run: int) -> "Network":
        one = slice(run, run + 1)
        nearest = (
            Nearest(*(array[one] for array in each)) for each in (self.access, self.backhaul)
        )
        positions_m = self.device_position_m[one], self.station_position_m[one]
        return Network(self.scenario, self.seeds[one], *positions_m, *nearest)

    @functools.cached_property
    def task_weight(self) -> np.ndarray:
        """Per device."""
        return per_node(self.scenario.devices, lambda group: group.tasks.weight)


def per_node(groups: Mapping[str, AnyGroup], value: Callable[[AnyGroup], Any]) -> np.ndarray:
    """One entry per node, from a function of its group."""
    values = np.array([value(group) for group in groups.values()])
    return np.repeat(values, np.array([group.size for group in groups.values()], dtype=int), axis=0)


def reaches(scenario: Scenario) -> tuple[int, int]:
    """How many stations a device reaches, and how many macros a small station does."""
    groups = scenario.stations.values()
    relayed = any(group.tx_power for group in groups)
    return (
        min(scenario.radio.reach, sum(group.size for group in groups if group.access)),
        min(scenario.radio.relay_reach, sum(g.size for g in groups if g.backhaul and relayed)),
    )


def build_network(scenario: Scenario, seeds: Sequence[int]) -> Network:
    placed = place_groups(scenario, seeds)
    nobody = np.empty((len(seeds), 0, 2))
    devices_m, stations_m = (
        np.concatenate([nobody, *(placed[key] for key in scenario.groups if key[0] == kind)], 1)
        for kind in ("devices", "stations")
    )
    reach, relay_reach = reaches(scenario)
    with_access = np.flatnonzero(per_node(scenario.stations, lambda group: bool(group.access)))
    with_backhaul = np.flatnonzero(per_node(scenario.stations, lambda group: bool(group.backhaul)))
    access = _nearest(devices_m, stations_m, with_access, reach)
    backhaul = _nearest(stations_m, stations_m, with_backhaul, relay_reach)
    for array in (devices_m, stations_m, *access, *backhaul):
        array.flags.writeable = False
    return Network(scenario, seeds, devices_m, stations_m, access, backhaul)


def _slices(groups: Mapping[str, Group]) -> dict[str, slice]:
    slices, start = {}, 0
    for name, group in groups.items():
        slices[name] = slice(start, start + group.size)
        start += group.size
    return slices


def _nearest(
    from_m: np.ndarray, stations_m: np.ndarray, eligible: np.ndarray, reach: int
) -> Nearest:
    shape = (*from_m.shape[:2], reach)
    if reach == 0:
        return Nearest(np.empty(shape, dtype=int), np.empty(shape))
    to_m = stations_m[:, eligible]
    if (to_m == to_m[0]).all():  # one tree serves every run
        index, distance_m = _query(KDTree(to_m[0]), from_m.reshape(-1, 2), reach)
    else:
        found = [_query(KDTree(to), at, reach) for to, at in zip(to_m, from_m, strict=True)]
        index, distance_m = map(np.array, zip(*found, strict=True))
    return Nearest(eligible[index].reshape(shape), distance_m.reshape(shape))


def _query(
    tree: KDTree, points_m: np.ndarray, reach: int, spare: int = 1
) -> tuple[np.ndarray, np.ndarray]:
    """The nearest `reach`, with ties to the lower index, which the tree does not promise."""
    asked = min(reach + spare, tree.n)
    distance_m, index = tree.query(points_m, k=range(1, asked + 1))
    tied = (np.diff(distance_m) == 0).any(axis=1)
    order = np.lexsort((index[tied], distance_m[tied]))
    index[tied] = np.take_along_axis(index[tied], order, axis=1)
    cut = distance_m[:, reach - 1] == distance_m[:, -1]
    if asked < tree.n and cut.any():
        index[cut, :reach] = _query(tree, points_m[cut], reach, 4 * spare)[0]
    return index[:, :reach], distance_m[:, :reach]
