"""The formats of weather files, through pvlib, and what each means by a time stamp."""

import csv
import io
import re
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import numpy as np

from mecnet.errors import ScenarioError
from mecnet.scenario.files import read_text

# A line that tells each format and its separator, and how many lines of the format precede it.
SIGNS = {
    "EPW": (r'(?im)^[ "]*LOCATION[ "]*([,;\t]).*\n[\s,;"]*DESIGN CONDITIONS', 0),
    "TMY3": (r"(?im)^(?=.*Date ?\(MM/DD/YYYY\))(?=.*Time ?\(HH:MM\)).*?([,;\t])", 1),
    "NSRDB": (r"(?im)^(?=.*\bYear\b)(?=.*\bMonth\b)(?=.*\bHour\b)(?=.*\bGHI\b).*?([,;\t])", 2),
}
_NUMBER = r"[-+]?\d+\.?\d*([eE][-+]?\d+)?"
_WHOLE = r"\d{1,4}"


class _Rows(NamedTuple):
    """A weather file's cells. They are checked here, since pvlib's errors name no line."""

    path: Path
    cells: list[list[str]]
    lines: list[int]

    def has(self, row: int, title: str) -> bool:
        return _squeezed(title) in map(_squeezed, self.cells[row])

    def position(self, row: int, title: str) -> int:
        if not self.has(row, title):
            raise ScenarioError(f"{self.path}:{self.lines[row]}: expected a column {title!r}")
        return list(map(_squeezed, self.cells[row])).index(_squeezed(title))

    def cell(self, row: int, position: int, name: str, pattern: str) -> str:
        cell = "".join(self.cells[row][position : position + 1]).strip()
        plain = cell.replace("−", "-")
        if not re.fullmatch(r"[1-9],\d{3}", cell):  # which may be a thousand and more
            plain = plain.replace(",", ".")
        if not re.fullmatch(pattern, plain):
            where = f"{self.path}:{self.lines[row]}"
            raise ScenarioError(f"{where}: {name}: missing or not valid, got {cell[:60]!r}")
        return plain

    def columns(self, first: int, wanted: dict[str, tuple[int, str]]) -> list[list[str]]:
        """From row `first` on, the cell at each position; each must match its pattern."""
        if len(self.cells) < first + 2:
            raise ScenarioError(f"{self.path}: expected at least two rows below the header")
        return [
            [self.cell(row, at, name, pattern) for name, (at, pattern) in wanted.items()]
            for row in range(first, len(self.cells))
        ]

    def below(self, header: int, patterns: dict[str, str]) -> list[list[str]]:
        wanted = {name: (self.position(header, name), p) for name, p in patterns.items()}
        return self.columns(header + 1, wanted)


def _squeezed(title: str) -> str:
    return "".join(title.split()).lower()


class Weather(NamedTuple):
    """Each row's stamp and irradiance. `stamped_at` is 0 at its interval's start, 1 at the end."""

    year: np.ndarray
    month: np.ndarray
    day: np.ndarray
    clock_s: np.ndarray
    irradiance: np.ndarray
    stamped_at: float
    zone_h: float
    local_zone_h: float


def plain_rows(path: Path, sign: re.Match[str], above: int) -> _Rows:
    """The format's rows, without what a spreadsheet adds, which pvlib would refuse."""
    reader = csv.reader(io.StringIO(read_text(path)), delimiter=sign[1], skipinitialspace=True)
    filled = [(reader.line_num, cells) for cells in reader if "".join(cells).strip()]
    lines = [line for line, _ in filled]
    first = lines.index(sign.string.count("\n", 0, sign.start()) + 1) - above
    if first < 0:
        raise ValueError("the lines about the site, above the header, are missing")
    return _Rows(path, [cells for _, cells in filled[first:]], lines[first:])


def _as_file(*rows: list[str]) -> io.StringIO:
    return io.StringIO("".join(",".join(cells) + "\n" for cells in rows))


def _tmy3(iotools: ModuleType, rows: _Rows) -> Weather:
    """Each row is the mean of the hour that ends at its stamp."""
    date, clock = "Date (MM/DD/YYYY)", "Time (HH:MM)"
    wanted = {date: r"\d\d?/\d\d?/\d{4}", clock: r"\d\d?:\d\d(:00)?", "GHI (W/m^2)": _NUMBER}
    site = ["0", "", "", rows.cell(0, 3, "time zone", _NUMBER), "0", "0", "0"]
    file = _as_file(site, list(wanted), *rows.below(1, wanted))
    data, meta = iotools.read_tmy3(file, map_variables=True)
    # pvlib's index moves the last hour of February in a leap year, so take the stamps as written.
    month, day, year = data[date].str.split("/", expand=True).to_numpy(int).T
    clock_s = data[clock].str.split(":", expand=True)[[0, 1]].to_numpy(int) @ [3600, 60]
    return Weather(year, month, day, clock_s, data["ghi"], 1, meta["TZ"], meta["TZ"])


def _epw(iotools: ModuleType, rows: _Rows) -> Weather:
    """Hour 1 runs from midnight to 01:00, and several rows may share it."""
    rows.cell(7, 0, "eighth line", "(?i)DATA PERIODS")
    per_hour = int(rows.cell(7, 2, "rows per hour", r"[1-9]\d?"))
    site = [*[""] * 6, "0", "0", rows.cell(0, 8, "time zone", _NUMBER), "0"]
    names = ["year", "month", "day", "hour"]
    wanted = {name: (position, _WHOLE) for position, name in enumerate(names)}
    values = rows.columns(8, wanted | {"GHI": (13, _NUMBER)})
    full = ([*cells[:4], *[""] * 9, cells[4], *[""] * 21] for cells in values)
    data, meta = iotools.read_epw(_as_file(site, *[["-"] * 35] * 7, *full))
    year, month, day, hour = data[names].to_numpy(int).T
    clock_s = 3600 * (hour - 1) + np.arange(len(hour)) % per_hour * 3600 // per_hour
    return Weather(year, month, day, clock_s, data["ghi"], 0, meta["TZ"], meta["TZ"])


def _nsrdb(iotools: ModuleType, rows: _Rows) -> Weather:
    """Each row is an instant, and stands for the interval around it."""
    zone_h, local_zone_h = (
        float(rows.cell(1, rows.position(0, key), key, _NUMBER))
        for key in ("Time Zone", "Local " * rows.has(0, "Local Time Zone") + "Time Zone")
    )
    names = ["Year", "Month", "Day", "Hour", "Minute"]
    minutes = rows.has(2, "Minute")  # without them, a row is the mean of the hour that it begins
    values = rows.below(2, {"GHI": _NUMBER} | dict.fromkeys(names[: 4 + minutes], _WHOLE))
    # pvlib wants these keys as whole numbers, which not every file of this format gives.
    keys = ["Time Zone", "Local Time Zone", "Latitude", "Longitude", "Elevation"]
    full = values if minutes else [[*cells, "30"] for cells in values]
    data, _ = iotools.read_nsrdb_psm4(_as_file(keys, ["0"] * len(keys), ["GHI", *names], *full))
    year, month, day, hour, minute = data[names].to_numpy(int).T
    clock_s = 3600 * hour + 60 * minute
    return Weather(year, month, day, clock_s, data["ghi"], 0.5, zone_h, local_zone_h)


PARSERS = {"EPW": _epw, "TMY3": _tmy3, "NSRDB": _nsrdb}
