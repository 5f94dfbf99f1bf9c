"""CSV files of positions, in metres or in degrees."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mecnet.scenario.headers import Column
from mecnet.scenario.stored import Stored, write_table

if TYPE_CHECKING:
    from mecnet.scenario.tables import Table

METRES = {"x": Column(("x", "xm", "posx"), "m"), "y": Column(("y", "ym", "posy"), "m")}
DEGREES = {
    "latitude": Column(("latitude", "lat", "latitudedeg", "latdeg"), "deg"),
    "longitude": Column(("longitude", "lon", "lng", "long", "longitudedeg", "londeg"), "deg"),
}


@dataclass(frozen=True, eq=False)
class PositionFile(Stored):
    """`points` is (n, 2): x and y in metres or, if `geographic`, latitude and longitude."""

    points: np.ndarray
    geographic: bool

    def write(self, path: Path) -> None:
        """Write a file that reads back to the same bits."""
        write_table(path, point_columns(self.points, self.geographic))


def read_positions(path: Path) -> PositionFile:
    from mecnet.scenario.tables import read_table

    return positions_in(read_table(path, [METRES, DEGREES]))


def positions_in(table: "Table") -> PositionFile:
    if "x" in table.columns:
        return PositionFile(np.column_stack([table.numbers(name, "m") for name in METRES]), False)
    columns = [table.numbers(name, "deg") for name in DEGREES]
    for name, degrees, limit in zip(DEGREES, columns, (90, 180), strict=True):
        swapped = "; are latitude and longitude swapped?" if name == "latitude" else ""
        problem = f"expected -{limit} to {limit} degrees, got {{}}{swapped}"
        table.refuse(np.abs(degrees) > limit, name, problem)
    return PositionFile(np.column_stack(columns), True)


def point_columns(points: np.ndarray, geographic: bool) -> dict[str, np.ndarray]:
    return dict(zip(DEGREES if geographic else METRES, points.T, strict=True))
