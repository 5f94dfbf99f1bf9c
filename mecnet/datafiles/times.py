"""A trace's times in seconds: from numbers, Unix times, dates, clock times or an interval."""

import re
from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pandas as pd

from mecnet.datafiles.date_columns import DAY_US, HOUR_US, SECOND_US, read_moments
from mecnet.datafiles.dates import NO_DATE
from mecnet.datafiles.table import Table, matches

UNIX_S = (6.3e8, 4.2e9)  # 1990 to 2103; as a duration, 20 years and more
_SPREADSHEET_DAYS = (36526, 51136)  # 2000 to 2040
_DOTTED_DATE = r"(\d\d?\. ?\d\d?\. ?\d{2,4}|\d{4}\.\d\d?\.\d\d?)\b|\d{8} "
_NUMBER = rf"(?!{_DOTTED_DATE})[-+−]?[\d.,' \xa0\u202f]+([eE][-+]?\d+)?"
_DIGITS_DATE = r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(([01]\d|2[0-4])([0-5]\d){1,2})?"
_CLOCK = r"(?i)\d\d?(:[\d:.,]+ ?([ap]\.?m\.?)? ?([a-z]*|[-+][\d:]+)| ?[ap]m)"

Times = tuple[np.ndarray, datetime | None]


def read_times(table: Table, device: np.ndarray, *, once: bool) -> Times:
    """Each row's seconds, and the date of second 0. With `once`, a device repeats no time."""
    if interval_s := table.source.interval_s:
        return pd.Series(device).groupby(device).cumcount().to_numpy() * interval_s, None
    cells = table.cells[role := "time" if "time" in table else "date"]
    has_unit = table.header.columns[role].unit
    numeric = np.mean([bool(re.fullmatch(_NUMBER, cell)) for cell in cells[:99]]) >= 0.5
    if numeric and (has_unit or not matches(cells, _DIGITS_DATE).all()):
        return _from_numbers(table, role)
    if role == "time" and "date" in table and re.fullmatch(_CLOCK, cells.iloc[0]):
        days = table.cells["date"].str.replace(r"[ T]00?:00(:00)?$", "", regex=True)  # as in Excel
        table.refuse(matches(days, r"\d{0,5}"), "date", "expected a date, got {}")
        cells = days + " " + cells
    local_us, zone_s, dated = read_moments(table, role, cells)
    zoned = np.isfinite(zone_s[0]) or (dated and re.search("(?i)utc|gmt", table.header.name(role)))
    if not dated:
        local_us = _past_midnight(table, role, local_us, device)
    elif not zoned:
        _refuse_repeated_hour(table, role, local_us, device, once)
    zone_s = np.nan_to_num(zone_s).astype(int)
    row = (steady_us := local_us - zone_s * SECOND_US).argmin()
    zone = timezone(timedelta(0, int(zone_s[row]))) if zoned else None
    began = NO_DATE.replace(tzinfo=zone) + timedelta(microseconds=int(local_us[row]))
    return (steady_us - steady_us[row]) / SECOND_US, began


def _from_numbers(table: Table, role: str) -> Times:
    time_s, unit = table.numbers(role, "s"), table.header.columns[role].unit
    if table.notes:
        return time_s, datetime.fromisoformat(b) if (b := table.notes.get("began")) else None
    for per_second in (1,) if unit else (1, 10**3, 10**6, 10**9):
        unix = (time_s >= UNIX_S[0] * per_second) & (time_s <= UNIX_S[1] * per_second)
        if unix.all():
            elapsed_us = np.rint((time_s - time_s.min()) * (SECOND_US / per_second))
            return elapsed_us / SECOND_US, datetime.fromtimestamp(time_s.min() / per_second, UTC)
        if per_second == 1 and unix.mean() > 0.5 and np.ptp(time_s[unix]) < UNIX_S[0] / 2:
            table.refuse(~unix, role, "{} is no Unix time, as the other rows are")
    if "date" in table and (role == "date" or table.cells["date"].nunique() > 1):
        table.refuse(np.ones(1), role, "expected a date or a clock time such as 06:00, got {}")
    if not unit and _SPREADSHEET_DAYS[0] <= time_s.min() <= time_s.max() <= _SPREADSHEET_DAYS[1]:
        problem = "{} may be seconds or a spreadsheet's count of days; give a unit, or write dates"
        table.refuse(time_s % 1 > 0, role, problem)
    return time_s, None


def _past_midnight(table: Table, role: str, clock_us: np.ndarray, device: np.ndarray) -> np.ndarray:
    """Without dates, only a single series that runs through midnight can span days."""
    steps_us = pd.Series(clock_us).groupby(device).diff().fillna(DAY_US).to_numpy()
    usual_us = max(HOUR_US, np.median(steps_us[1:]) if len(steps_us) > 1 else 0)
    midnight = (steps_us < 0) & (steps_us + DAY_US <= usual_us) & (not device.any())
    problem = "{} is earlier than a row above, so its day is unclear; add dates, or sort the rows"
    table.refuse((steps_us < 0) & ~midnight, role, problem)
    return clock_us + np.cumsum(midnight) * DAY_US


def _refuse_repeated_hour(
    table: Table, role: str, us: np.ndarray, device: np.ndarray, once: bool
) -> None:
    """Refuse rows that are in order but for a step back when summer time ends."""
    row, hours = pd.factorize(us // HOUR_US)
    at = pd.DatetimeIndex(np.datetime64(NO_DATE, "s") + hours.astype("timedelta64[h]"))
    at_change = ((at.day_of_week == 6) & at.hour.isin((1, 2, 3)) & at.month.isin((4, 10, 11)))[row]
    problem = "{} repeats an hour, as when summer time ends; write the times in UTC or with offsets"
    for series, repeats in ((device, once), (0 * device, False)) if at_change.any() else ():
        steps_us = pd.Series(us).groupby(series).diff().to_numpy()
        back = steps_us < int(repeats)
        table.refuse(back & (at_change & (steps_us > -HOUR_US))[back].all(), role, problem)
