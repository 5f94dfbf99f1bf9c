"""Where a group's devices go in one run, and which stations they pass."""

import functools
import math
from collections.abc import Callable

import numpy as np

from mecnet.errors import ScenarioError
from mecnet.kernels.motion import LEG, follow, rank_candidates, walk
from mecnet.scenario import DeviceGroup, Scenario
from mecnet.scenario.distributions import Distribution
from mecnet.scenario.mobility import Mobility
from mecnet.streams import stream
from mecnet.topology.nearest import Locator
from mecnet.topology.network import Network
from mecnet.topology.placement import project

# Fills positions shaped (times, devices, 2). It is called with later and later times.
Mover = Callable[[np.ndarray, np.ndarray], None]

_SPARE_CANDIDATES = 2
_QUANTILES = 4096
_MOST_CROSSINGS_PER_SLOT = 100


class Replay:
    """A `Mover` along a trace, which is the same in every run."""

    def __init__(self, scenario: Scenario, group: DeviceGroup) -> None:
        path = group.path
        assert group.mobility and path
        points_m = project(scenario, path.points) if path.geographic else path.points
        self._path = (path.time_s - group.mobility.start_s, np.array(points_m), path.first)
        self._rows = path.first[:-1].copy()

    def __call__(self, time_s: np.ndarray, position_m: np.ndarray) -> None:
        follow(*self._path, self._rows, time_s, position_m)


def mover(network: Network, name: str, run: int) -> Mover:
    """For a group that moves at random, or by a user's model."""
    scenario, group = network.scenario, network.scenario.devices[name]
    mobility = group.mobility
    assert mobility
    start_m = network.device_position_m[run, network.device_groups[name]].copy()
    rng = stream(network.seeds[run], "mobility", "devices", name)
    if mobility.is_own:
        model = mobility.own_model(count=group.size, slot_s=scenario.slot, rng=rng)
        return lambda time_s, out: mobility.own_positions(model, time_s, start_m, out)
    assert mobility.speed
    box_m = _box_m(network, run, group, mobility)
    if math.dist(*box_m) * _MOST_CROSSINGS_PER_SLOT < mobility.speed.high * scenario.slot:
        raise ScenarioError(
            f"devices.{name}.mobility: the waypoints have no room at this speed; give an `area`"
        )
    legs = np.zeros(group.size, LEG)
    legs["key"], legs["to_m"] = rng.integers(2**63, size=group.size), start_m
    ranges = (*box_m.T.copy(), _range(mobility.speed), _range(mobility.pause))
    return functools.partial(walk, legs, ranges)


def _range(values: Distribution | None) -> np.ndarray:
    if values is None or values.uniform:
        return np.array(values.uniform if values else (0.0, 0.0))
    return values.quantile((np.arange(_QUANTILES) + 0.5) / _QUANTILES)


def _box_m(network: Network, run: int, group: DeviceGroup, mobility: Mobility) -> np.ndarray:
    """The lowest and the highest corner of the waypoints."""
    for section in (mobility, group.place):
        if section.area:
            return np.array([(0.0, 0.0), section.area]) + (section.corner or 0.0)
    points_m = np.r_[network.device_position_m[run], network.station_position_m[run]]
    return np.array([points_m.min(axis=0), points_m.max(axis=0)])


class Tracker:
    """The nearest stations of moving devices in one run, exactly.

    A search of the tree costs several times a device's whole slot. So each device keeps a few
    candidates, and searches again only once it has gone far enough that they may not do.
    """

    def __init__(self, network: Network, locator: Locator, run: int, members: slice) -> None:
        self._locator, self._run = locator, run
        self._stations_m = network.station_position_m[run].copy()
        start_m = network.device_position_m[run, members]
        width = min(network.heard.station.shape[2] + _SPARE_CANDIDATES, len(locator.eligible))
        self._candidates = np.empty((len(start_m), width), np.int32)
        self._anchors, self._squares = np.empty((len(start_m), 3)), np.empty(width)
        self._anchor(slice(None), start_m)

    def __call__(self, position_m: np.ndarray, station: np.ndarray, distance_m: np.ndarray) -> None:
        """Fill the last two, shaped (slots, devices, reach)."""
        unsure = np.empty(position_m.shape[:2], bool)
        own = self._stations_m, self._candidates, self._anchors, self._squares
        if rank_candidates(position_m, *own, station, distance_m, unsure):
            found = self._locator.of_run(self._run, position_m[unsure], station.shape[2])
            station[unsure], distance_m[unsure] = found
            devices = np.flatnonzero(unsure.any(axis=0))
            self._anchor(devices, position_m[-1, devices])

    def _anchor(self, devices: np.ndarray | slice, position_m: np.ndarray) -> None:
        width = self._candidates.shape[1]
        others = width < len(self._locator.eligible)
        station, distance_m = self._locator.of_run(self._run, position_m, width + others)
        self._candidates[devices] = station[:, :width]
        self._anchors[devices, :2] = position_m
        self._anchors[devices, 2] = distance_m[:, -1] if others else math.inf
