"""Irradiance from a weather file or a plain table."""

import csv
import io
import re
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

import numpy as np
import pandas as pd

from mecnet.datafiles.headers import HEADER_WITHIN_CHARACTERS
from mecnet.datafiles.power import POWER, power_in
from mecnet.datafiles.roles import Role
from mecnet.datafiles.series import read_timed
from mecnet.datafiles.source import Source
from mecnet.datafiles.table import texts_of
from mecnet.datafiles.traces import PowerTrace
from mecnet.datafiles.weather_formats import FORMATS, Weather
from mecnet.errors import ScenarioError

MAX_LINES = 600_000  # a year, minute by minute
MAX_IRRADIANCE = 2000  # W/m²; above it lie only the codes for missing values

_GHI = {"ghi": Role("ghi|(globalhorizontal)?irradiance", "W/m2")}
_PARTS = ["year", "month", "day", "hour", "minute"]


def read_solar(source: Source) -> PowerTrace:
    """Irradiance in W/m², in local standard time."""
    texts = texts_of(source)
    path, text = texts[0]
    for kind, (sign, above, read) in FORMATS.items() if len(texts) == 1 else ():
        pattern = rf'(?im)^(?=[ "]*{sign}).*?(?P<separator>[,;\t])'
        if not source.columns and (found := re.search(pattern, text[:HEADER_WITHIN_CHARACTERS])):
            if text.count("\n") > MAX_LINES:
                raise ScenarioError(f"{path}: more than the limit of {MAX_LINES} lines")
            try:
                lines, rows = _rows(text, found, above)
                weather = read(rows)
                return _as_trace(path, weather, [lines[row] for row in weather.frame.index])
            except ScenarioError:
                raise
            except (ValueError, LookupError, OverflowError, AttributeError, csv.Error) as error:
                cause = (
                    f"no {error}" if isinstance(error, KeyError) else str(error).partition("\n")[0]
                )
                raise ScenarioError(f"{path}: not a valid {kind} file: {cause[:200]}") from None
    table = read_timed(source, texts, _GHI, POWER)
    if "ghi" not in table:
        return power_in(table, "power", "W")
    table.refuse(table.numbers("ghi", "W/m2") > MAX_IRRADIANCE, "ghi", "{} is no irradiance")
    return power_in(table, "ghi", "W/m2")


def _rows(text: str, sign: re.Match[str], above: int) -> tuple[list[int], list[list[str]]]:
    """The format's lines and cells, without what a spreadsheet adds or changes."""
    reader = csv.reader(io.StringIO(text), delimiter=sign["separator"], skipinitialspace=True)
    filled = [(reader.line_num, cells) for cells in reader if "".join(cells).strip()]
    first = [line for line, _ in filled].index(text.count("\n", 0, sign.start()) + 1)
    if first < above:
        raise ValueError("the lines about the site, above the header, are missing")
    lines, rows = zip(*filled[0 if above < 0 else first - above :], strict=True)
    # 1,250 may be a thousand and more, and so counts as missing.
    plain = (re.sub(r"\0[1-9],\d{3}(?=\0|$)", "\0", "\0".join(cells)) for cells in rows)
    return list(lines), [
        row.rstrip("\0").replace(",", ".").replace("−", "-").split("\0") for row in plain
    ]


def _as_trace(path: Path, weather: Weather, lines: list[int]) -> PowerTrace:
    frame = weather.frame[[*_PARTS, "ghi"]].apply(pd.to_numeric, errors="coerce").astype(float)
    if len(frame) < 2:
        raise ScenarioError(f"{path}: expected at least two rows below the header")
    missing = (frame.isna().any(axis=1) | ~frame.ghi.between(0, MAX_IRRADIANCE)).to_numpy()
    if missing.any():
        raise ScenarioError(
            f"{path}:{lines[missing.argmax()]}: the time or the irradiance is missing or out of "
            f"range; fill in a value from 0 to {MAX_IRRADIANCE} W/m²"
        )
    stamps_s, typical = _stamps_s(frame), weather.typical
    if np.ptp(np.diff(stamps_s)):  # months from several years, or a leap year without its day
        leap = ((frame.month == 2) & (frame.day == 29) & (frame.hour > 0)).any()
        new_years = (frame.month.diff() == -11).cumsum()
        stamps_s, typical = _stamps_s(frame.assign(year=(2000 if leap else 2001) + new_years)), True
    steps_s = np.diff(stamps_s)
    step_s = float(np.median(steps_s))
    if (uneven := (steps_s != step_s) | (steps_s <= 0)).any():
        raise ScenarioError(
            f"{path}:{lines[uneven.argmax() + 1]}: {steps_s[uneven][0] / 60:g} min after the row "
            "above, unlike the other rows; is a row missing or repeated?"
        )
    first_s = (
        stamps_s[0] + (weather.centre - 0.5) * step_s + 3600 * (weather.centre_h - weather.zone_h)
    )
    began = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=float(first_s))
    began = began.astimezone(timezone(timedelta(hours=weather.local_zone_h)))
    time_s, irradiance = step_s * np.arange(len(frame) + 1), frame[["ghi"]].to_numpy() + 0.0
    return PowerTrace(time_s, began, (), irradiance, bool(typical and time_s[-1] <= 366 * 86400))


def _stamps_s(frame: pd.DataFrame) -> np.ndarray:
    months = (12 * (frame.year - 1970) + frame.month - 1).to_numpy(int).astype("datetime64[M]")
    days = months.astype("datetime64[D]").astype(int) + frame.day - 1
    return np.rint(86400 * days + 3600 * frame.hour + 60 * frame.minute).to_numpy()
