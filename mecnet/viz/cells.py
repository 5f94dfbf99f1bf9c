"""Coverage: the area to which each station is the nearest."""

import itertools

import numpy as np
from scipy.spatial import KDTree, Voronoi

MOST_CELLS = 5000
_BEARINGS = np.linspace(-np.pi, np.pi, 96, endpoint=False)


def cells_of(stations_m: np.ndarray, devices_m: np.ndarray) -> dict[int, np.ndarray]:
    """The corners of each cell. Of stations in one spot the first has it, as it has the devices.

    The model has no range, so cells end a little beyond the device that is farthest from its own.
    """
    if not 0 < len(stations_m) <= MOST_CELLS:
        return {}
    spots_m, first = np.unique(stations_m, axis=0, return_index=True)
    radius_m = _radius_m(spots_m, devices_m)
    centre_m, size_m = spots_m.mean(axis=0), np.ptp(spots_m, axis=0).max() + radius_m
    far = 5.0 * np.array(list(itertools.product((-1, 1), repeat=2)))  # these close the outer cells
    diagram = Voronoi(np.concatenate([(spots_m - centre_m) / size_m, far]))
    corners_m = diagram.vertices * size_m + centre_m
    return {
        int(station): spot_m + _within(corners_m[diagram.regions[region]] - spot_m, radius_m)
        for station, spot_m, region in zip(first, spots_m, diagram.point_region, strict=False)
    }


def _radius_m(spots_m: np.ndarray, devices_m: np.ndarray) -> float:
    tree = KDTree(spots_m)
    if len(devices_m):
        return 1.1 * tree.query(devices_m)[0].max() or 40.0
    return 0.75 * np.median(tree.query(spots_m, k=[2])[0]) if len(spots_m) > 1 else 40.0


def _within(corners_m: np.ndarray, radius_m: float) -> np.ndarray:
    """The part of a convex polygon around the origin that lies within a radius of it."""
    corners = corners_m @ [1, 1j]
    if np.abs(corners).max() <= radius_m:
        return corners_m
    corners = corners[np.argsort(np.angle(corners))]
    normals = np.angle(-1j * (np.roll(corners, -1) - corners))
    heights_m = (corners * np.exp(-1j * normals)).real
    spread = np.arccos(np.clip(heights_m / radius_m, -1, 1))
    bearings = np.r_[_BEARINGS, np.angle(corners), normals - spread, normals + spread]
    bearings = np.unique(bearings % (2 * np.pi))
    closeness = np.cos(bearings[:, None] - normals) / np.maximum(heights_m, 1e-12 * radius_m)
    reach_m = 1 / np.maximum(closeness.max(axis=1), 1 / radius_m)
    return reach_m[:, None] * np.column_stack([np.cos(bearings), np.sin(bearings)])
