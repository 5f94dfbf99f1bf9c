"""CSV files of positions, in metres or in degrees."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mecnet.errors import ScenarioError
from mecnet.scenario.tables import read_table

_METRES = {"x": ("x", "xm"), "y": ("y", "ym")}
_DEGREES = {
    "latitude": ("latitude", "lat", "latitudedeg", "latdeg"),
    "longitude": ("longitude", "lon", "lng", "long", "longitudedeg", "londeg"),
}


@dataclass(frozen=True, eq=False)
class PositionFile:
    """`points` is (n, 2): x and y in metres or, if `geographic`, latitude and longitude."""

    points: np.ndarray
    geographic: bool

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, PositionFile)
            and self.geographic == other.geographic
            and np.array_equal(self.points, other.points)
        )

    def write(self, path: Path) -> None:
        """Write a file that reads back to the same bits."""
        header = ",".join(_DEGREES if self.geographic else _METRES)
        np.savetxt(path, self.points, fmt="%.17e", delimiter=",", header=header, comments="")


def read_positions(path: Path) -> PositionFile:
    table = read_table(path, [_METRES, _DEGREES])
    geographic = "latitude" in table.columns
    # Degrees never reach a thousand, so 37,815 and 37.815 are both plain decimals.
    columns = [table.numbers(name, below_1000=geographic) for name in table.columns]
    if geographic:
        for name, degrees, limit in zip(_DEGREES, columns, (90, 180), strict=True):
            if (beyond := np.flatnonzero(np.abs(degrees) > limit)).size:
                swapped = "; are latitude and longitude swapped?" if name == "latitude" else ""
                raise ScenarioError(
                    f"{table.where(beyond[0])}: expected a {name} from -{limit} to {limit}, "
                    f"got {degrees[beyond[0]]:g}{swapped}"
                )
    points = np.column_stack(columns)
    points.flags.writeable = False
    return PositionFile(points, geographic)
