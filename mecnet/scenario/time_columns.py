"""A trace's times in seconds: from numbers, Unix times, dates or clock times."""

import dataclasses
import re
from datetime import UTC, datetime, time, timedelta, timezone

import numpy as np
import pyarrow.compute as pc

from mecnet.errors import ScenarioError
from mecnet.scenario.arrow import matches
from mecnet.scenario.date_columns import DAY_US, HOUR_US, SECOND_US, read_moments
from mecnet.scenario.dates import NO_DATE, DateOrder
from mecnet.scenario.tables import Table

_UNIX_S = (6.3e8, 4.2e9)  # 1990 to 2103; as a duration, 20 years and more
_SPREADSHEET_DAYS = (36526, 51136)  # 2000 to 2040
_NUMBER = r"^[-+−]?[\d.,'’ \x{a0}\x{202f}]+([eE][-+]?\d+)?$"
_DOTTED_DATE = r"^(\d\d?\. ?\d\d?\. ?\d{2,4}|\d{4}\.\d\d?\.\d\d?)\b|^\d{8} "
_DIGITS_DATE = r"^(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(([01]\d|2[0-4])([0-5]\d){0,2})?$"
_IN_UTC = r"(?i)utc|gmt"
_ZERO = datetime.combine(NO_DATE, time())

Times = tuple[np.ndarray, datetime | None]


def read_times(table: Table, order: DateOrder | None, device: np.ndarray, *, once: bool) -> Times:
    """Each row's seconds, and the date of second 0. With `once`, a device repeats no time."""
    if order not in (None, "day_first", "month_first"):
        raise ScenarioError(f"dates: expected 'day_first' or 'month_first', got {order!r}")
    name = "time" if "time" in table.columns else "date"
    if _holds_numbers(table, name):
        return _from_numbers(table, name)
    if name == "time" and "date" in table.columns:
        table = _with_date(table)
    local_us, zone_minutes, dated = read_moments(table, name, order)
    if dated and zone_minutes is None and re.search(_IN_UTC, table.header.columns[name].title):
        zone_minutes = np.zeros_like(local_us)
    if not dated:
        local_us = _past_midnight(table, name, local_us, device)
    elif zone_minutes is None:
        _refuse_repeated_hour(table, name, local_us, device, once)
    steady_us = local_us if zone_minutes is None else local_us - zone_minutes * 60 * SECOND_US
    first = steady_us.argmin()
    table.refuse(local_us > (datetime(9000, 1, 1) - _ZERO).days * DAY_US, name, "{} is too late")
    began = _ZERO + timedelta(microseconds=int(local_us[first]))
    if zone_minutes is not None:
        began = began.replace(tzinfo=timezone(timedelta(minutes=int(zone_minutes[first]))))
    return (steady_us - steady_us[first]) / SECOND_US, began


def _holds_numbers(table: Table, name: str) -> bool:
    cells = table.columns[name]
    if not matches(cells[:1], _NUMBER)[0] or matches(cells[:1], _DOTTED_DATE)[0]:
        return False
    return bool(table.header.columns[name].unit) or not matches(cells, _DIGITS_DATE).all()


def _from_numbers(table: Table, name: str) -> Times:
    time_s = table.numbers(name, "s")
    if table.notes:
        try:
            return time_s, datetime.fromisoformat(table.notes["began"])
        except KeyError:
            return time_s, None
        except ValueError as error:
            raise ScenarioError(f"{table.path}: began: {error}") from None
    column = table.header.columns[name]
    for per_second in (1,) if column.unit else (1, 10**3, 10**6, 10**9):
        unix = (time_s >= _UNIX_S[0] * per_second) & (time_s <= _UNIX_S[1] * per_second)
        if unix.all():
            first_s = time_s.min() / per_second
            elapsed_us = np.rint((time_s - time_s.min()) * (SECOND_US / per_second))
            return elapsed_us / SECOND_US, datetime.fromtimestamp(first_s, UTC)
        if per_second == 1 and unix.mean() > 0.5 and np.ptp(time_s[unix]) < _UNIX_S[0] / 2:
            table.refuse(~unix, name, "{} is no Unix time, as the other rows are")
    if "date" in table.columns and (name == "date" or len(pc.unique(table.columns["date"])) > 1):
        problem = "expected a date or a clock time such as 06:00, got the number {}"
        table.refuse(np.ones(1, bool), name, problem)
    low, high = _SPREADSHEET_DAYS
    if not column.unit and low <= time_s.min() <= time_s.max() <= high:
        table.refuse(
            time_s % 1 > 0,
            name,
            "{} may be seconds or a spreadsheet's count of days; name the column time_s, or "
            "format it as dates",
        )
    return time_s, None


def _with_date(table: Table) -> Table:
    """Join separate date and time columns, unless the times have dates of their own."""
    clocks = table.columns["time"]
    if not matches(
        clocks[:1], r"(?i)^\d\d?(:[\d:.,]+ ?([ap]\.?m\.?)? ?([a-z]*|[-+][\d:]+)| ?[ap]m)$"
    )[0]:
        return table
    days = table.columns["date"]
    table.refuse(
        matches(days, r"^\d{5}$"), "date", "{} is a spreadsheet's count; format it as a date"
    )
    table.refuse(matches(days, "^$"), "date", "expected a date, got {}")
    if matches(days, ":").any():  # spreadsheets add midnight to a date
        days = pc.replace_substring_regex(days, r"[ T]00?:00(:00)?$", "")
    both = pc.binary_join_element_wise(days, clocks, " ")
    return dataclasses.replace(table, columns=table.columns | {"time": both})


def _steps_us(local_us: np.ndarray, device: np.ndarray) -> np.ndarray:
    """The time since the row above of the same device; for a device's first row, a day."""
    order = np.argsort(device, kind="stable")
    steps_us = np.full(len(order), DAY_US)
    steps_us[order[1:]] = np.where(np.diff(device[order]), DAY_US, np.diff(local_us[order]))
    return steps_us


def _past_midnight(table: Table, name: str, clock_us: np.ndarray, device: np.ndarray) -> np.ndarray:
    """Without dates, only a single series that runs through midnight can span days."""
    steps_us = _steps_us(clock_us, device)
    usual_us = max(HOUR_US, np.median(steps_us[1:]) if len(steps_us) > 1 else 0)
    midnight = (steps_us < 0) & (steps_us + DAY_US <= usual_us) & (not device.any())
    table.refuse(
        (steps_us < 0) & ~midnight,
        name,
        "{} is earlier than a row above, so its day is unclear; add dates, or sort the rows",
    )
    return clock_us + np.cumsum(midnight) * DAY_US


def _refuse_repeated_hour(
    table: Table, name: str, local_us: np.ndarray, device: np.ndarray, once: bool
) -> None:
    """Refuse rows that are in order but for a step back when summer time ends."""
    day, hour = np.divmod(local_us // HOUR_US, 24)
    month = (np.datetime64(NO_DATE) + day).astype("datetime64[M]").astype(int) % 12 + 1
    sunday = (day + NO_DATE.weekday()) % 7 == 6
    at_change = sunday & (hour >= 1) & (hour <= 3) & np.isin(month, (4, 10, 11))
    if not at_change.any():
        return
    for series, repeats in ((device, once), (np.zeros_like(device), False)):
        steps_us = _steps_us(local_us, series)
        back = steps_us < int(repeats)
        if (at_change & (steps_us > -HOUR_US))[back].all():
            table.refuse(
                back,
                name,
                "{} repeats an hour, as when summer time ends; write the times in UTC or with "
                "offsets such as +02:00",
            )
