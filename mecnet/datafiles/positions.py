"""Positions, in metres or in degrees."""

import numpy as np

from mecnet.datafiles.roles import Role
from mecnet.datafiles.source import Source
from mecnet.datafiles.table import Table, read_table, texts_of
from mecnet.datafiles.traces import PositionFile

METRES = {"x": Role("xm?|posx", "m"), "y": Role("ym?|posy", "m")}
DEGREES = {"latitude": Role("lat(itude)?(deg)?", "deg")}
DEGREES |= {"longitude": Role("(lon|longitude)(deg)?|lng|long", "deg")}
_NARROWEST_M = 3.0


def read_positions(source: Source) -> PositionFile:
    return positions_in(read_table(source, [METRES, DEGREES], texts_of(source)))


def positions_in(table: Table) -> PositionFile:
    if "x" not in table:
        degrees = np.column_stack([table.numbers(role, "deg") for role in DEGREES])
        problem = "expected -90 to 90 degrees, got {}; are latitude and longitude swapped?"
        table.refuse(abs(degrees[:, 0]) > 90, "latitude", problem)
        table.refuse(abs(degrees[:, 1]) > 180, "longitude", "expected -180 to 180 degrees, got {}")
        return PositionFile(degrees, True)
    points = np.column_stack([table.numbers(role, "m") for role in METRES])
    # Nobody measures a network that is an arm's length wide to the centimetre.
    width = np.ptp(np.quantile(points, [0.1, 0.9], axis=0, method="nearest"), axis=0).max()
    exact = abs(points - points.round(1 if width else 3)).max() > 1e-9
    has_unit = table.notes or any(table.header.columns[role].unit for role in METRES)
    near, far = np.sort(abs(points).max(axis=0))
    country = "time" not in table and near <= 90 and far <= 180 and width < far / 8  # in degrees
    tiny = width < _NARROWEST_M or country
    if tiny and exact and abs(points).max() <= 360 and not has_unit:
        x, y = map(table.header.name, METRES)
        table.is_ambiguous(
            f"in metres, x and y would lie within {width:.2g} m. If they are degrees, write "
            f"`columns: {{longitude: {x}, latitude: {y}}}` beside `file`; or else give their unit, "
            f"as in `columns: {{x: {{column: {x}, unit: km}}, y: {{column: {y}, unit: km}}}}`"
        )
    return PositionFile(points, False)
