"""Positions in metres, from each group's `place`."""

from collections.abc import Sequence

import numpy as np

from mecnet.scenario import Scenario
from mecnet.scenario.groups import Group
from mecnet.streams import stream


def place_groups(scenario: Scenario, seeds: Sequence[int]) -> dict[tuple[str, str], np.ndarray]:
    """Each group's positions, shaped (runs, nodes, 2), by its key in `scenario.groups`."""
    placing, groups = placing_seeds(scenario, seeds), scenario.groups
    placed: dict[tuple[str, str], np.ndarray] = {}
    for key in scenario.placement_order():
        group, place = groups[key], groups[key].place
        if getattr(group, "path", None):
            from mecnet.topology.movement import Replay  # only a trace needs compiled code

            points = np.empty((1, group.size, 2))
            Replay(scenario, scenario.devices[key[1]])(np.zeros(1), points)
        elif place.around is None and place.area is None:
            points = _given(scenario, group)
        else:
            shape = (group.size, 2)
            chance = np.array([stream(seed, "placement", *key).random(shape) for seed in placing])
            if place.around is not None and place.distance is not None:
                centres = placed[scenario.group_key(place.around)]
                distance_m = place.distance.quantile(chance[..., :1])
                bearing = 2 * np.pi * chance[..., 1]
                points = centres[:, np.arange(group.size) % centres.shape[1]] + distance_m * (
                    np.stack([np.cos(bearing), np.sin(bearing)], axis=-1)
                )
            else:
                points = chance * np.array(place.area) + (place.corner or 0.0)
        placed[key] = np.broadcast_to(points, (len(seeds), group.size, 2))
    return placed


def node_keys(scenario: Scenario, seeds: Sequence[int], name: str, kind: str) -> np.ndarray:
    """A random integer for each of the `"devices"` or `"stations"`, fixed as their places are."""
    groups = getattr(scenario, kind).items()
    keys = [
        [stream(seed, name, kind, label).integers(2**63, size=g.size) for label, g in groups]
        for seed in placing_seeds(scenario, seeds)
    ]
    rows = np.array([np.concatenate(row) for row in keys])
    return np.broadcast_to(rows, (len(seeds), rows.shape[1]))


def placing_seeds(scenario: Scenario, seeds: Sequence[int]) -> Sequence[int]:
    return seeds if scenario.placement_seed is None else [scenario.placement_seed]


def _given(scenario: Scenario, group: Group) -> np.ndarray:
    place = group.place
    if place.grid:
        row, column = np.divmod(np.arange(group.size), place.grid[0])
        return np.column_stack([column, row]) * place.spacing + (place.corner or 0.0)
    if place.table is None:
        return np.array(place.at)
    return project(scenario, place.table.points) if place.table.geographic else place.table.points


def project(scenario: Scenario, degrees: np.ndarray) -> np.ndarray:
    """Metres east and north of the scenario's origin, by an azimuthal equidistant projection."""
    import pyproj

    latitude, longitude = _origin(scenario)
    projection = pyproj.Proj(proj="aeqd", lat_0=latitude, lon_0=longitude, ellps="WGS84")
    return np.column_stack(projection(degrees[:, 1].tolist(), degrees[:, 0].tolist()))


def _origin(scenario: Scenario) -> tuple[float, float]:
    if scenario.origin:
        return scenario.origin.latitude, scenario.origin.longitude
    tables = (getattr(g, "path", None) or g.place.table for g in scenario.groups.values())
    latitude, longitude = next(table for table in tables if table and table.geographic).points.T
    # The mean direction, since the plain mean of 179° and -179° is on the far side of the Earth.
    return latitude.mean(), np.angle(np.exp(1j * np.radians(longitude)).mean(), deg=True)
