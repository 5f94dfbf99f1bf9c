"""What a map shows, whether it is drawn as a picture or on a page."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mecnet.errors import printable
from mecnet.topology import Network
from mecnet.topology.network import per_node
from mecnet.viz.cells import cells_of
from mecnet.viz.wording import counted

_MOST_GROUPS_OF_A_TIER = 4

# Tiers differ in shape and size too, so that a map survives greyscale.
_COLOURS = {
    "macro": ("#1d2b45", "#7a3e9d", "#5c6b84", "#8c2d4b"),
    "small": ("#e07b1a", "#a8480f", "#d9ad00", "#cc6699"),
    "device": ("#2277b8", "#c8406a", "#17a398", "#7f6a2a"),
}
INKS = {
    "text": "#1d2b45",
    "muted": "#66728a",
    "access": "#6f9cc4",
    "backhaul": "#b0651f",
    "helper": "#1a9266",
    "macro_cell": "#e9eff7",
    "small_cell": "#fcf2e4",
    "border": "#b9c2d0",
}


class Layer(NamedTuple):
    """Nodes that look alike, and share an entry of the legend."""

    tier: str
    label: str
    colour: str
    members: np.ndarray


@dataclass(frozen=True)
class Scene:
    """The first run of a network at time 0."""

    network: Network
    layers: list[Layer]
    devices_m: np.ndarray
    stations_m: np.ndarray
    helpers: np.ndarray  # per station
    access: np.ndarray  # pairs: a device with a radio, and its nearest station
    backhaul: np.ndarray  # triples: a small station, a macro in its reach, and 0 for the nearest
    cells: dict[int, np.ndarray]  # by station: the corners of the area to which it is nearest
    bounds_m: np.ndarray  # the lower left and the upper right corner


def scene_of(network: Network, visited_m: np.ndarray | None = None) -> Scene:
    """`visited_m` are later positions of devices, which the map must hold too."""
    scenario = network.scenario
    devices_m, stations_m = network.device_position_m[0], network.station_position_m[0]
    users_m = devices_m if visited_m is None else np.concatenate([devices_m, visited_m])
    with_access = np.flatnonzero(per_node(scenario.stations, lambda group: bool(group.access)))
    senders = np.flatnonzero(per_node(scenario.devices, lambda group: bool(group.tx_power)))
    relays = np.flatnonzero(per_node(scenario.stations, scenario.relays))
    cells = cells_of(stations_m[with_access], users_m)
    shown_m = np.concatenate([stations_m, users_m, *cells.values()])
    return Scene(
        network=network,
        layers=list(_layers(network)),
        devices_m=devices_m,
        stations_m=stations_m,
        helpers=per_node(scenario.stations, lambda g: g.helper_count),
        access=_links(senders, network.access.station[0, :, :1])[:, :2],
        backhaul=_links(relays, network.backhaul.station[0]),
        cells={int(with_access[index]): corners_m for index, corners_m in cells.items()},
        bounds_m=_bounds(shown_m),
    )


def _layers(network: Network) -> Iterator[Layer]:
    stations = network.scenario.stations
    for tier, colours in _COLOURS.items():
        if tier == "device":
            noun, groups = tier, network.device_groups
        else:
            noun = f"{tier} station"
            groups = {n: s for n, s in network.station_groups.items() if stations[n].tier == tier}
        members = {name: np.arange(each.start, each.stop) for name, each in groups.items()}
        if len(members) > _MOST_GROUPS_OF_A_TIER:
            members = {counted(len(members), "group"): np.concatenate(list(members.values()))}
        for (name, indices), colour in zip(members.items(), colours, strict=False):
            label = counted(len(indices), noun) + f" ({printable(name)})" * (name != tier)
            yield Layer(tier, label, colour, indices)


def _links(senders: np.ndarray, nearest: np.ndarray) -> np.ndarray:
    row, rank = np.indices((len(senders), nearest.shape[1])).reshape(2, -1)
    return np.column_stack([senders[row], nearest[senders[row], rank], rank])


def _bounds(points_m: np.ndarray) -> np.ndarray:
    """Room around the points, in a shape that fits a page even if they lie on a line."""
    low_m, high_m = points_m.min(axis=0), points_m.max(axis=0)
    longest_m = (high_m - low_m).max() or 100.0
    size_m = np.maximum(high_m - low_m, longest_m * np.array([0.8, 0.4])) + 0.1 * longest_m
    return (low_m + high_m) / 2 + np.outer([-0.5, 0.5], size_m)
