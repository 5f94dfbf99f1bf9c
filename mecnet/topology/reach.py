"""The default `radio.reach`: as many stations as this network's interference needs.

A Monte Carlo estimate on one trial placement, so that it is the same for every seed and batch.
"""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

from mecnet.scenario import Scenario
from mecnet.streams import stream
from mecnet.topology.network import Network, band_numbers, build_network, per_node
from mecnet.topology.node_values import node_values
from mecnet.topology.path_loss import MeanGains

MOST_RATE_ERROR = 0.005
_LOADS = np.array([1, 1 / 4, 1 / 16, 1 / 64])  # shares of the devices that upload at once
_MOST_UPLOADS, _FEWEST_UPLOADS, _TRIALS = 128, 32, 8  # on each band
_EXACT_NEIGHBOURS = 32  # farther interferers are sampled, and weighted to make up for it
_MOST_PAIRS = 2e7  # of an upload and a device


def with_fitting_reach(scenario: Scenario) -> Scenario:
    """With the least reach that hides at most `MOST_RATE_ERROR` of the time of uploads."""
    if not scenario._fitting_reach:
        nearest_only = scenario.radio.model_copy(update={"reach": 1, "route_reach": 1})
        network = build_network(scenario.model_copy(update={"radio": nearest_only}), [0])
        stations = sum(group.size for group in scenario.stations.values() if group.access)
        reaches = np.array(list(_ladder(scenario.radio.heard, stations)))
        fitting = reaches[_Trial(network, reaches).rate_errors() <= MOST_RATE_ERROR]
        scenario._fitting_reach.append(int(min(fitting, default=stations)))
    return scenario.with_default_reach(scenario._fitting_reach[0])


def _ladder(reach: int, stations: int) -> Iterator[int]:
    """Beyond half of the stations, hearing all costs little more, and is exact."""
    yield reach
    while (reach := reach * 4 // 3) <= stations / 2:
        yield reach


class _Trial:
    """On each band in turn, devices send at full power to its nearest station, on mean gains."""

    def __init__(self, network: Network, reaches: np.ndarray) -> None:
        scenario = network.scenario
        self._reaches, self._rng = reaches, stream(0, "reach")
        self._gains, self._bands = MeanGains(network, "access"), band_numbers(scenario)
        self._power_w = node_values(scenario, network.seeds, "devices", "tx_power_w")[0]
        self._senders = np.flatnonzero(self._power_w)
        self._senders_m = network.device_position_m[0, self._senders]
        self._stations_m = network.station_position_m[0]
        band_hz = per_node(scenario.stations, lambda g: g.access.bandwidth if g.access else 0.0)
        self._noise_w, self._has_access = scenario.radio.noise * band_hz, band_hz > 0
        self._all_stations = KDTree(self._stations_m[self._has_access])

    def rate_errors(self) -> np.ndarray:
        """For each reach, the mean over uploads, on the worst band and at the worst load."""
        worst, senders = np.zeros(len(self._reaches)), len(self._senders)
        bands, sizes = np.unique(self._bands[self._has_access], return_counts=True)
        for band in bands[sizes > 1] if senders else ():
            stations = np.flatnonzero(self._has_access & (self._bands == band))
            home = stations[KDTree(self._stations_m[stations]).query(self._senders_m)[1]]
            count = int(np.clip(_MOST_PAIRS / senders / len(bands), _FEWEST_UPLOADS, _MOST_UPLOADS))
            uploads = self._rng.choice(senders, count, replace=senders < count)
            errors = np.mean([self._errors(own, home) for own in uploads], axis=0)
            worst = np.maximum(worst, errors.max(axis=0))
        return worst

    def _errors(self, own: int, home: np.ndarray) -> np.ndarray:
        """The part of one upload's time that goes unseen, shaped (loads, reaches)."""
        station = home[own]
        distance_m = np.maximum(np.hypot(*(self._senders_m - self._stations_m[station]).T), 1.0)
        others, chance = self._sample(np.flatnonzero(home != station), distance_m)
        seen = np.r_[own, others]
        devices, links = self._senders[seen], (1, 1, len(seen), 1)
        to = np.full(links, station), distance_m[seen].reshape(links)
        received_w = self._power_w[devices] * self._gains(slice(None), devices, *to).ravel()
        rank = self._all_stations.query_ball_point(
            self._senders_m[others], distance_m[others], return_length=True
        )
        heard = rank[:, None] <= np.r_[self._reaches, np.inf]
        active = _LOADS[:, None, None] / chance
        on = (self._rng.random((len(_LOADS), _TRIALS, len(others))) < active) * np.fmax(active, 1)
        disturbance_w = self._noise_w[station] + (on * received_w[1:]) @ heard + 1e-200
        rates = np.log1p(received_w[0] / disturbance_w)
        return (1 - rates[..., -1:] / rates[..., :-1]).mean(axis=1)

    def _sample(self, others: np.ndarray, distance_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Importance sampling: those taken, and their chances, which fall as distance squared."""
        if len(others) <= _EXACT_NEIGHBOURS:
            return others, np.ones(len(others))
        near_m = np.partition(distance_m[others], _EXACT_NEIGHBOURS)[_EXACT_NEIGHBOURS]
        chance = np.clip((near_m / distance_m[others]) ** 2, _EXACT_NEIGHBOURS / len(others), 1)
        taken = self._rng.random(len(others)) < chance
        return others[taken], chance[taken]
