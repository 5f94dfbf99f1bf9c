"""The mean gain of links: a law of distance, with shadowing on top."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from scipy.special import ndtri

from mecnet.kernels.sampling import fill_keyed
from mecnet.kernels.urban import PER_DB, URBAN, urban_gains, urban_law
from mecnet.scenario.radio import PathLoss
from mecnet.topology.network import Network
from mecnet.topology.placement import node_keys

_LEAST_GAIN = 1e-40  # fading is read back as gain over mean gain

Senders = slice | np.ndarray
Links = tuple[slice, Senders, np.ndarray]  # runs, senders, stations (runs, slots, senders, reach)


class MeanGains:
    """Of access links, from devices, or backhaul links, from stations. A wire's gain is 1."""

    def __init__(self, network: Network, band: Literal["access", "backhaul"]) -> None:
        scenario, stations = network.scenario, network.station_position_m.shape[1]
        self._urban, spread_db = np.zeros(stations, URBAN), np.zeros(stations)
        others: list[tuple[PathLoss, np.ndarray]] = []
        unused = np.ones(stations, bool)
        for name, members in network.station_groups.items():
            own = getattr(scenario.stations[name], band)
            unused[members] = own is None
            if (law := scenario.path_loss_of(own)) is None:
                continue
            spread_db[members] = law.shadowing or 0.0
            if law.frequency:
                heights_m = law.station_height, law.terminal_height
                self._urban[members] = urban_law(law.model, law.frequency, law.sight, *heights_m)
                continue
            if all(law != known for known, _ in others):
                others.append((law, np.zeros(stations, bool)))
            next(mask for known, mask in others if known == law)[members] = True
        self._others = [(_function(law), mask) for law, mask in others]
        self._one_law = len(others) == 1 and (others[0][1] | unused).all()
        senders = "devices" if band == "access" else "stations"
        self._sight = self._shadow = None
        if self._urban["sight_range_m"].any():
            self._sight = _PairValues(network, "sight", senders, lambda chance, _: chance)
        if spread_db.any():
            self._shadow = _PairValues(
                network,
                "shadowing",
                senders,
                lambda chance, station: np.exp(PER_DB * spread_db[station] * ndtri(chance)),
            )

    def __call__(
        self, runs: slice, senders: Senders, station: np.ndarray, distance_m: np.ndarray
    ) -> np.ndarray:
        """For arrays shaped (runs, slots, senders, reach)."""
        gain = self._others[0][0](distance_m) if self._one_law else np.ones(distance_m.shape)
        for function, mask in () if self._one_law else self._others:
            chosen = mask[station]
            gain[chosen] = function(distance_m[chosen])
        if self._sight:
            flat = (
                np.require(station, np.int32, ["C", "W"]),
                np.require(distance_m, float, ["C", "W"]),
            )
            sight = self._sight((runs, senders, station))
            urban_gains(self._urban, *(array.reshape(-1) for array in (*flat, sight, gain)))
        if self._shadow:
            gain *= self._shadow((runs, senders, station))
        return np.maximum(gain, _LEAST_GAIN, out=gain)


class _PairValues:
    """A random value for each pair of nodes, which depends on the two alone.

    Most links of a moving device are the same as a moment ago, so the last answer is kept.
    """

    def __init__(
        self,
        network: Network,
        name: str,
        senders: str,
        value: Callable[[np.ndarray, np.ndarray], np.ndarray],
    ) -> None:
        self._keys = [
            node_keys(network.scenario, network.seeds, name, kind) for kind in (senders, "stations")
        ]
        self._value = value
        self._last: tuple[tuple[slice, Senders], np.ndarray, np.ndarray] | None = None

    def __call__(self, links: Links) -> np.ndarray:
        runs, senders, station = links
        values, new = np.empty(station.shape), np.ones(station.shape, bool)
        if isinstance(senders, slice) and self._last and self._last[0] == (runs, senders):
            values[:], new = self._last[2], station != self._last[1]
        index = np.flatnonzero(new)
        run, _, sender, _ = np.unravel_index(index, station.shape)
        met, chance = station.flat[index], np.empty(len(index))
        fill_keyed(self._keys[0][runs, senders][run, sender], self._keys[1][runs][run, met], chance)
        values.flat[index] = self._value(chance, met)
        self._last = (runs, senders), station[:, -1:], values[:, -1:]
        return values


def _function(law: PathLoss) -> Callable[[np.ndarray], np.ndarray]:
    """From distances to gains, for the power law or a user's own."""
    if not law.is_own:
        return lambda distance_m: (
            law.gain_at_1m * np.maximum(distance_m, 1.0) ** -(law.exponent or 0.0)
        )
    model = law.own_model()

    def gain(distance_m: np.ndarray) -> np.ndarray:
        loss_db = model.loss_db(distance_m.flatten())
        with law.blamed("loss_db", "a loss of at least 0 dB for each distance"):
            flat_db = np.broadcast_to(np.asarray(loss_db, float), distance_m.size)
            if (wrong := np.flatnonzero(~(flat_db >= 0))).size:
                raise ValueError(f"got {flat_db[wrong[0]]:g} for {distance_m.flat[wrong[0]]:g} m")
        return np.exp(-PER_DB * flat_db).reshape(distance_m.shape)

    return gain
