"""Global horizontal irradiance from weather files: TMY3, EPW and NSRDB."""

import csv
import io
import re
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import numpy as np

from mecnet.errors import ScenarioError, require_extra
from mecnet.scenario.dates import DateOrder
from mecnet.scenario.files import check_limits, read_text
from mecnet.scenario.headers import HEADER_WITHIN_CHARACTERS, MAX_COLUMNS, Column
from mecnet.scenario.traces import POWER, PowerTrace, power_in, read_timed

MAX_MEGABYTES = 50
MAX_LINES = 600_000  # a year, minute by minute
MAX_IRRADIANCE = 2000  # W/m²; above it lie only the codes for missing values

_IRRADIANCE = Column(("ghi", "irradiance", "globalhorizontalirradiance"), "W/m2")
# A line that tells each format and its separator, and how many lines of the format precede it.
_SIGNS = {
    "EPW": (r'(?im)^"?LOCATION"?([,;\t]).*\n[\s,;]*"?DESIGN CONDITIONS', 0),
    "TMY3": (r'(?im)^"?Date \(MM/DD/YYYY\)"?([,;\t])', 1),
    "NSRDB": (r'(?im)^"?Year"?([,;\t])\W*Month\W+Day\W+Hour\b', 2),
}

Rows = list[list[str]]


class _Weather(NamedTuple):
    """Each row's stamp and irradiance. `stamped_at` is 0 at its interval's start, 1 at the end."""

    year: np.ndarray
    month: np.ndarray
    day: np.ndarray
    clock_s: np.ndarray
    irradiance: np.ndarray
    stamped_at: float
    zone_h: float
    local_zone_h: float


def read_solar(path: Path, dates: DateOrder | None = None) -> PowerTrace:
    """Irradiance in W/m², in local standard time. `dates` is for a plain table of time and GHI."""
    start = read_text(path, HEADER_WITHIN_CHARACTERS)
    for kind, (pattern, above) in _SIGNS.items():
        if sign := re.search(pattern, start):
            check_limits(path, MAX_MEGABYTES, MAX_LINES)
            return _read_weather(path, kind, sign, above)
    try:
        table = read_timed(path, {"ghi": _IRRADIANCE}, {"power": POWER})
    except ScenarioError as error:
        if "expected a header row" not in str(error):
            raise
        raise ScenarioError(
            f"{path}: expected a TMY3, EPW or NSRDB file, or a table with the columns time and ghi"
        ) from None
    name, unit = ("ghi", "W/m2") if "ghi" in table.columns else ("power", "W")
    if name == "ghi":
        table.refuse(table.numbers(name, unit) > MAX_IRRADIANCE, name, "{} is no irradiance")
    return power_in(table, name, unit, dates)


def _read_weather(path: Path, kind: str, sign: re.Match[str], above: int) -> PowerTrace:
    with require_extra("solar"):
        from pvlib import iotools

    try:
        rows, lines = _plain_rows(path, sign, above)
        weather = {"EPW": _epw, "TMY3": _tmy3, "NSRDB": _nsrdb}[kind](iotools, rows)
        lines = lines[-len(weather.year) :]
        if len(weather.year) < 2:
            raise ValueError("fewer than two rows")
        return _as_trace(path, weather, lines, typical=kind != "NSRDB")
    except ScenarioError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, csv.Error) as error:
        cause = f"no {error}" if isinstance(error, KeyError) else str(error).partition("\n")[0]
        raise ScenarioError(f"{path}: not a valid {kind} file: {cause[:200]}") from None


def _plain_rows(path: Path, sign: re.Match[str], above: int) -> tuple[Rows, list[int]]:
    """The format's rows and their lines, without what a spreadsheet adds, which pvlib refuses."""
    reader = csv.reader(io.StringIO(read_text(path)), delimiter=sign[1], skipinitialspace=True)
    rows, lines = [], []
    for cells in reader:
        if len(cells) > MAX_COLUMNS:
            raise ValueError(f"line {reader.line_num} has more than {MAX_COLUMNS} columns")
        while cells and not cells[-1].strip():
            cells.pop()
        if cells:
            rows.append([cell.strip().replace(",", ".") for cell in cells])
            lines.append(reader.line_num)
    first = lines.index(sign.string.count("\n", 0, sign.start()) + 1) - above
    if first < 0:
        raise ValueError("the lines about the site are missing")
    return rows[first:], lines[first:]


def _as_file(rows: Rows) -> io.StringIO:
    return io.StringIO("".join(",".join(cells).replace('"', "") + "\n" for cells in rows))


def _tmy3(iotools: ModuleType, rows: Rows) -> _Weather:
    """Each row is the mean of the hour that ends at its stamp."""
    names = {name.lower(): name for name in ("Date (MM/DD/YYYY)", "Time (HH:MM)", "GHI (W/m^2)")}
    rows[1] = [names.get(cell.lower(), cell) for cell in rows[1]]
    data, site = iotools.read_tmy3(_as_file(rows), map_variables=True)
    # pvlib's index moves the last hour of February in a leap year, so take the stamps as written.
    month, day, year = data["Date (MM/DD/YYYY)"].str.split("/", expand=True).to_numpy(int).T
    clock_s = data["Time (HH:MM)"].str.split(":", expand=True).to_numpy(int)[:, :2] @ [3600, 60]
    return _Weather(year, month, day, clock_s, data["ghi"], 1, site["TZ"], site["TZ"])


def _epw(iotools: ModuleType, rows: Rows) -> _Weather:
    """Hour 1 runs from midnight to 01:00, and several rows may share it."""
    if rows[7][0].upper() != "DATA PERIODS":
        raise ValueError("expected eight lines above the data, the last being DATA PERIODS")
    per_hour = int(rows[7][2])
    data, site = iotools.read_epw(_as_file([rows[0], *[["-"]] * 7, *rows[8:]]))
    year, month, day, hour = data[["year", "month", "day", "hour"]].to_numpy(int).T
    clock_s = 3600 * (hour - 1) + np.arange(len(hour)) % per_hour * 3600 // per_hour
    return _Weather(year, month, day, clock_s, data["ghi"], 0, site["TZ"], site["TZ"])


def _nsrdb(iotools: ModuleType, rows: Rows) -> _Weather:
    """Each row is an instant, and stands for the interval around it; whole hours, for the hour."""
    site = {key.lower(): value for key, value in zip(*rows[:2], strict=False)}
    zone_h = float(site["time zone"])
    local_zone_h = float(site.get("local time zone", zone_h))
    titles = [title.lower() for title in rows[2]]
    names = ["Year", "Month", "Day", "Hour", "Minute", "GHI"]
    minutes = "minute" in titles
    if not minutes:  # as in SAM's files of hourly means
        titles, rows = ["minute", *titles], [["30", *cells] for cells in rows]
    position = {title: number for number, title in enumerate(titles)}
    wanted = [position[name.lower()] for name in names]
    # pvlib needs these keys, as whole numbers, which not every file of this format gives.
    keys = ["Time Zone", "Local Time Zone", "Latitude", "Longitude", "Elevation"]
    values = [[cells[i] if i < len(cells) else "" for i in wanted] for cells in rows[3:]]
    data, _ = iotools.read_nsrdb_psm4(_as_file([keys, ["0"] * len(keys), names, *values]))
    year, month, day, hour, minute = data[names[:5]].to_numpy(int).T
    clock_s = 3600 * hour + 60 * minute
    return _Weather(year, month, day, clock_s, data["ghi"], 0.5, zone_h, local_zone_h)


def _as_trace(path: Path, weather: _Weather, lines: list[int], typical: bool) -> PowerTrace:
    import pandas as pd

    irradiance = np.asarray(pd.to_numeric(weather.irradiance, errors="coerce"), float) + 0.0
    if (missing := ~((irradiance >= 0) & (irradiance <= MAX_IRRADIANCE))).any():
        row = missing.argmax()
        raise ScenarioError(
            f"{path}:{lines[row]}: the irradiance is missing or out of range "
            f"({irradiance[row]:g}); fill in a value from 0 to {MAX_IRRADIANCE} W/m²"
        )
    stamps_s = _stamps_s(weather, weather.year)
    if np.ptp(np.diff(stamps_s)):  # months from several years, or a leap year without its day
        leap = ((weather.month == 2) & (weather.day == 29)).any()
        new_years = np.cumsum(np.diff(weather.month, prepend=0) == -11)
        stamps_s, typical = _stamps_s(weather, (2000 if leap else 2001) + new_years), True
    steps_s = np.diff(stamps_s)
    step_s = float(np.median(steps_s))
    if (uneven := (steps_s != step_s) | (steps_s <= 0)).any():
        raise ScenarioError(
            f"{path}:{lines[uneven.argmax() + 1]}: {steps_s[uneven][0] / 60:g} min after the row "
            "above, unlike the other rows; is a row missing or repeated?"
        )
    first_s = stamps_s[0] - weather.stamped_at * step_s - 3600 * weather.zone_h
    began = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=float(first_s))
    began = began.astimezone(timezone(timedelta(hours=weather.local_zone_h)))
    time_s = step_s * np.arange(len(irradiance) + 1)
    return PowerTrace(
        time_s, irradiance[:, None], began, typical and len(stamps_s) * step_s <= 366 * 86400
    )


def _stamps_s(weather: _Weather, year: np.ndarray) -> np.ndarray:
    months = (12 * (year - 1970) + weather.month - 1).astype("datetime64[M]")
    return 86400 * (months.astype("datetime64[D]").astype(int) + weather.day - 1) + weather.clock_s
