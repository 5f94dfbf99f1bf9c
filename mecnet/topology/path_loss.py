"""The mean gain of links: a law of distance, with shadowing on top."""

from typing import Literal

import numpy as np
from scipy.special import ndtri

from mecnet.kernels.sampling import fill_keyed
from mecnet.scenario.radio import PathLoss
from mecnet.topology.network import Network, per_node
from mecnet.topology.placement import node_keys

_LEAST_GAIN = 1e-40  # fading is read back as gain over mean gain
_PER_DB = np.log(10) / 10

# 3GPP TR 38.901, table 7.4.1-1. With line of sight: the constant, the slope before the
# breakpoint, and the weight of the breakpoint beyond it. Without: the constant, the slopes in
# distance and frequency, and the relief per metre of the terminal's height.
_IN_SIGHT = {"uma": (28.0, 22.0, 9.0), "umi": (32.4, 21.0, 9.5)}
_OUT_OF_SIGHT = {"uma": (13.54, 39.08, 20.0, 0.6), "umi": (22.4, 35.3, 21.3, 0.3)}
_STATION_HEIGHT_M = {"uma": 25.0, "umi": 10.0}
_SIGHT_RANGE_M = {"uma": 63.0, "umi": 36.0}  # table 7.4.2-1


def urban_loss_db(law: PathLoss, ground_m: np.ndarray, in_sight: np.ndarray | bool) -> np.ndarray:
    """UMa or UMi, with an effective height of the surroundings of 1 m."""
    station_m = law.station_height or _STATION_HEIGHT_M[law.model]
    terminal_m, gigahertz = law.terminal_height or 1.5, (law.frequency or 0.0) / 1e9
    rise_m2, log_f = (station_m - terminal_m) ** 2, np.log10(gigahertz)
    log_d = np.log10(np.maximum(ground_m * ground_m + rise_m2, 1.0)) / 2
    breakpoint_m = 4 * (station_m - 1) * (terminal_m - 1) * gigahertz / 0.3
    constant, slope, weight = _IN_SIGHT[law.model]
    beyond_db = 40 * log_d - weight * np.log10(breakpoint_m**2 + rise_m2)
    seen_db = np.where(ground_m > breakpoint_m, beyond_db, slope * log_d) + (constant + 20 * log_f)
    constant, slope, per_log_f, per_m = _OUT_OF_SIGHT[law.model]
    hidden_db = slope * log_d + (constant + per_log_f * log_f - per_m * (terminal_m - 1.5))
    return np.where(in_sight, seen_db, np.maximum(seen_db, hidden_db))


def sight_probability(law: PathLoss, ground_m: np.ndarray) -> np.ndarray:
    near = 18 / np.maximum(ground_m, 18.0)
    chance = near + np.exp(ground_m / -_SIGHT_RANGE_M[law.model]) * (1 - near)
    if law.model == "uma" and (above_m := (law.terminal_height or 1.5) - 13) > 0:
        bonus = (above_m / 10) ** 1.5 * 1.25 * (ground_m / 100) ** 3 * np.exp(ground_m / -150)
        chance *= 1 + bonus
    return chance


class MeanGains:
    """Of access links, from devices, or of backhaul links, from stations.

    A pair of nodes keeps its shadowing, and its chance of a line of sight, for the whole run.
    """

    def __init__(self, network: Network, band: Literal["access", "backhaul"]) -> None:
        scenario, self._network, self._band = network.scenario, network, band
        laws = [scenario.path_loss_of(getattr(g, band)) for g in scenario.stations.values()]
        self._laws = [law for index, law in enumerate(laws) if law and law not in laws[:index]]
        self._own = {i: law.own_model() for i, law in enumerate(self._laws) if law.is_own}
        self._law_of = per_node(
            scenario.stations,
            lambda g: (
                self._laws.index(law) if (law := scenario.path_loss_of(getattr(g, band))) else -1
            ),
        )
        receiving = per_node(scenario.stations, lambda group: bool(getattr(group, band)))
        self._one_law = not self._law_of[receiving.astype(bool)].any()
        self._keys: dict[tuple[str, str], np.ndarray] = {}

    def __call__(
        self, runs: slice, senders: slice, station: np.ndarray, distance_m: np.ndarray
    ) -> np.ndarray:
        """For arrays shaped (runs, slots, senders, reach). A wire has a gain of 1."""
        gain = np.ones(distance_m.shape)
        for index in range(len(self._laws)):
            if self._one_law:
                return self._gain(index, (runs, senders, station, ...), distance_m)
            chosen = self._law_of[station] == index
            gain[chosen] = self._gain(index, (runs, senders, station, chosen), distance_m[chosen])
        return gain

    def _gain(self, index: int, links: tuple, distance_m: np.ndarray) -> np.ndarray:
        law = self._laws[index]
        if law.model == "power_law":
            gain = law.gain_at_1m * np.maximum(distance_m, 1.0) ** -(law.exponent or 0.0)
        elif law.is_own:
            gain = _own_gain(law, self._own[index].loss_db(distance_m.flatten()), distance_m)
        else:
            in_sight: np.ndarray | bool = law.sight == "los"
            if law.sight in (None, "random"):
                in_sight = self._chance("sight", *links) < sight_probability(law, distance_m)
            gain = np.exp(-_PER_DB * urban_loss_db(law, distance_m, in_sight))
        if law.shadowing:
            gain *= np.exp(_PER_DB * law.shadowing * ndtri(self._chance("shadowing", *links)))
        return np.maximum(gain, _LEAST_GAIN, out=gain)

    def _chance(
        self, name: str, runs: slice, senders: slice, station: np.ndarray, chosen: np.ndarray
    ) -> np.ndarray:
        """A uniform number for each link, which depends on its two ends alone."""
        kind = "devices" if self._band == "access" else "stations"
        for key in {(name, kind), (name, "stations")} - self._keys.keys():
            self._keys[key] = node_keys(self._network.scenario, self._network.seeds, *key)
        own = np.broadcast_to(self._keys[name, kind][runs, None, senders, None], station.shape)
        theirs = np.take_along_axis(
            self._keys[name, "stations"][runs], station.reshape(len(station), -1), axis=1
        ).reshape(station.shape)[chosen]
        chance = np.empty(theirs.shape)
        fill_keyed(own[chosen].flatten(), theirs.ravel(), chance.reshape(-1))
        return chance


def _own_gain(law: PathLoss, loss_db: np.ndarray, distance_m: np.ndarray) -> np.ndarray:
    with law.blamed("loss_db", "a loss of at least 0 dB for each distance"):
        flat_db = np.broadcast_to(np.asarray(loss_db, float), distance_m.size)
        if (wrong := np.flatnonzero(~(flat_db >= 0))).size:
            raise ValueError(f"got {flat_db[wrong[0]]:g} for {distance_m.flat[wrong[0]]:g} m")
    return np.exp(-_PER_DB * flat_db).reshape(distance_m.shape)
