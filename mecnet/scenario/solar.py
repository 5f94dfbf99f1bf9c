"""Global horizontal irradiance from weather files: TMY3, EPW and NSRDB."""

import csv
import re
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

import numpy as np

from mecnet.errors import ScenarioError, require_extra
from mecnet.scenario.dates import DateOrder
from mecnet.scenario.files import check_limits, read_text
from mecnet.scenario.headers import HEADER_WITHIN_CHARACTERS, Column
from mecnet.scenario.traces import POWER, PowerTrace, power_in, read_timed
from mecnet.scenario.weather_files import PARSERS, SIGNS, Weather, plain_rows

MAX_MEGABYTES = 50
MAX_LINES = 600_000  # a year, minute by minute
MAX_IRRADIANCE = 2000  # W/m²; above it lie only the codes for missing values

_IRRADIANCE = Column(("ghi", "irradiance", "globalhorizontalirradiance"), "W/m2")


def read_solar(path: Path, dates: DateOrder | None = None) -> PowerTrace:
    """Irradiance in W/m², in local standard time. `dates` is for a plain table of time and GHI."""
    start = read_text(path, HEADER_WITHIN_CHARACTERS)
    for kind, (pattern, above) in SIGNS.items():
        if sign := re.search(pattern, start):
            check_limits(path, MAX_MEGABYTES, MAX_LINES)
            return _read_weather(path, kind, sign, above)
    wanted = "time and ghi, or those of a TMY3, EPW or NSRDB file"
    table = read_timed(path, wanted, {"ghi": _IRRADIANCE}, {"power": POWER})
    name, unit = ("ghi", "W/m2") if "ghi" in table.columns else ("power", "W")
    if name == "ghi":
        table.refuse(table.numbers(name, unit) > MAX_IRRADIANCE, name, "{} is no irradiance")
    return power_in(table, name, unit, dates)


def _read_weather(path: Path, kind: str, sign: re.Match[str], above: int) -> PowerTrace:
    with require_extra("solar"):
        from pvlib import iotools

    try:
        rows = plain_rows(path, sign, above)
        weather = PARSERS[kind](iotools, rows)
        lines = rows.lines[-len(weather.year) :]
        return _as_trace(path, weather, lines, typical=kind != "NSRDB")
    except ScenarioError:
        raise
    except (ValueError, LookupError, OverflowError, csv.Error) as error:
        cause = f"no {error}" if isinstance(error, KeyError) else str(error).partition("\n")[0]
        raise ScenarioError(f"{path}: not a valid {kind} file: {cause[:200]}") from None


def _as_trace(path: Path, weather: Weather, lines: list[int], typical: bool) -> PowerTrace:
    irradiance = np.asarray(weather.irradiance, float) + 0.0
    if (missing := (irradiance < 0) | (irradiance > MAX_IRRADIANCE)).any():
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


def _stamps_s(weather: Weather, year: np.ndarray) -> np.ndarray:
    months = (12 * (year - 1970) + weather.month - 1).astype("datetime64[M]")
    return 86400 * (months.astype("datetime64[D]").astype(int) + weather.day - 1) + weather.clock_s
