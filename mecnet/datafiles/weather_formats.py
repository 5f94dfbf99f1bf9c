"""The formats of weather files, and what each means by a time stamp.

pvlib reads TMY3 and EPW. The others are plain tables below a few lines about the site, and pvlib
refuses them when they are cut to a few days, or have a time zone such as India's.
"""

import io
import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from mecnet.errors import require_extra

_TMY3_TITLES = ("Date (MM/DD/YYYY)", "Time (HH:MM)", "GHI (W/m^2)")
_OFFSET = r"(?i)Irradiance Time Offset \(h\): *(-?[\d.]+)"


class Weather(NamedTuple):
    """A row's interval is centred on its stamp, plus both offsets."""

    frame: pd.DataFrame  # year, month, day, hour, minute and ghi
    zone_h: float  # of the stamps
    local_zone_h: float
    centre: float = 0.0  # in intervals
    centre_h: float = 0.0
    typical: bool = False


def _by_pvlib(reader: str, rows: list[list[str]], above: int) -> tuple[pd.DataFrame, dict]:
    with require_extra("solar"):
        from pvlib import iotools
    frame, site = getattr(iotools, reader)(io.StringIO("\n".join(map(",".join, rows))))
    return frame.set_axis(range(above, len(rows))), site


def _titled(rows: list[list[str]], header: int) -> pd.DataFrame:
    titles = ["".join(title.split()).lower() for title in rows[header]]
    records = [dict(zip(titles, row, strict=False)) for row in rows[header + 1 :]]
    return pd.DataFrame(records, range(header + 1, len(rows)))


def _with_stamps(ghi: pd.Series, stamps: pd.Series, pattern: str) -> pd.DataFrame:
    """Taken as written: pvlib's index moves the last hour of February in a leap year."""
    return stamps.str.extract(pattern.replace("<", "(?P<").replace(">", r">\d+)")).assign(ghi=ghi)


def _tmy3(rows: list[list[str]]) -> Weather:
    """The mean of the hour that ends at its stamp."""
    spelt = {title.replace(" ", "").lower(): title for title in _TMY3_TITLES}
    rows[1] = [spelt.get(title.replace(" ", "").lower(), title) for title in rows[1]]
    data, site = _by_pvlib("read_tmy3", rows, 2)
    stamps = data["Date (MM/DD/YYYY)"] + " " + data["Time (HH:MM)"]
    frame = _with_stamps(data["ghi"], stamps, "<month>/<day>/<year> <hour>:<minute>")
    return Weather(frame, site["TZ"], site["TZ"], centre=-0.5, typical=True)


def _epw(rows: list[list[str]]) -> Weather:
    """Hour 1 runs from midnight to 01:00, and several rows may share it.

    PVGIS writes its UTC hours there under a local zone, with their instant's offset from the end.
    """
    data, site = _by_pvlib("read_epw", rows, 8)
    per_hour, offset = int(rows[7][2]), re.search(_OFFSET, ",".join(rows[6]))
    frame = data.assign(hour=data.hour - 1, minute=np.arange(len(data)) % per_hour * 60 / per_hour)
    if offset:
        return Weather(frame, 0, site["TZ"], centre_h=1 + float(offset[1]), typical=True)
    from_pvgis = "".join(rows[0][1:5]).lower() == "unknown-unknownecmwf/era"
    return Weather(frame, 0 if from_pvgis else site["TZ"], site["TZ"], centre=0.5, typical=True)


def _nsrdb(rows: list[list[str]]) -> Weather:
    """An instant; without minutes, the mean of the hour that it begins."""
    site, frame = _titled(rows[:2], 0).iloc[0], _titled(rows, 2)
    zones_h = float(site["timezone"]), float(site.get("localtimezone", site["timezone"]))
    return Weather(frame if "minute" in frame else frame.assign(minute=30), *zones_h)


def _pvgis(rows: list[list[str]]) -> Weather:
    """The instant at its stamp, in UTC, plus the file's offset. The zone is the longitude's.

    A typical year has G(h), on level ground; an hourly series has G(i), on the plane asked for.
    """
    header = next(at for at, row in enumerate(rows) if row[0].lower() in ("time(utc)", "time"))
    site, data = "\n".join(map(",".join, rows[:header])), _titled(rows, header)
    data, typical = data[data.iloc[:, 0].str.match(r"\d")], "g(h)" in data  # a legend follows
    stamps = data.iloc[:, 0].str.replace(r"(....)(..)(..):(..)", r"\1 \2 \3 \4 ", regex=True)
    frame = _with_stamps(
        data["g(h)" if typical else "g(i)"], stamps, "<year> <month> <day> <hour> <minute>"
    )
    offset, east = re.search(_OFFSET, site), re.search(r"(?i)longitude.*?:\s*(-?[\d.]+)", site)
    if not east:
        raise ValueError("the line with the longitude is missing")
    centre_h = float(offset[1]) if offset else 0.5 * typical
    return Weather(frame, 0, round(float(east[1]) / 15), 0, centre_h, typical)


def _solaranywhere(rows: list[list[str]]) -> Weather:
    """The mean of the interval that ends at its stamp, unless the file says that it is centred."""
    data, about = _titled(rows, 1), " ".join(rows[0][7:]).lower()
    ghi = data[next((title for title in data if "globalhorizontal" in title), "ghi")]
    frame = _with_stamps(ghi, data["observationtime(lst)"], "<month>/<day>/<year> <hour>:<minute>")
    centre = 0 if re.search(r"averaging method:[^/]*(cent|middle)", about) else -0.5
    return Weather(frame, float(rows[0][3]), float(rows[0][3]), centre, typical="typical" in about)


# The line that tells each format, how many of its lines are above (-1 for all), and its reader.
FORMATS: dict[str, tuple[str, int, Callable[[list[list[str]]], Weather]]] = {
    "EPW": (r'LOCATION.*\n[\s,;"]*DESIGN CONDITIONS', 0, _epw),
    "TMY3": (r".*Date ?\(MM/DD/YYYY\).*Time ?\(HH:MM\)", 1, _tmy3),
    "NSRDB": (r"Year\b(?=.*\bMonth\b)(?=.*\bHour\b).*\bGHI\b", 2, _nsrdb),
    "PVGIS": (r"time(\(UTC\).*G\(h\)|.*G\(i\))", -1, _pvgis),
    "SolarAnywhere": (r"ObservationTime\(LST\)", 1, _solaranywhere),
}
