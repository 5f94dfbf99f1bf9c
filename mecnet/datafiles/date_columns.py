"""A column of dates as microseconds. dateutil reads each different day once."""

import re
from datetime import timedelta

import numpy as np
import pandas as pd

from mecnet.datafiles.dates import NO_DATE, OPEN_DATE, parse
from mecnet.datafiles.table import Table

SECOND_US, HOUR_US, DAY_US = 10**6, 3600 * 10**6, 86400 * 10**6
_EXPECTED = "expected a number or a date such as 2024-06-21 06:00, got {}"
_SET_ORDER = "set `dates: day_first` or `dates: month_first` beside `file`"
_CLOCKS_WITHOUT_COLON = {
    r"^(\d{8})[T :_]?(\d\d)(\d\d)(\d\d)": r"\1 \2:\3:\4",
    r"^(\d{8})[T :_]?(\d\d)(\d\d)(Z?)$": r"\1 \2:\3\4",
    r"^([^:]*\d[ T_]\d\d?)[.-](\d\d)[.-](\d\d)$": r"\1:\2:\3",
    r"^([^:]*\d[ T_]\d\d?)[.h](\d\d)$": r"\1:\2",
}
_CLOCK = r"^(?P<m>[0-5]\d)(?::(?P<s>(?:[0-5]\d|60)(?:[.,]\d+)?))?(?P<after>|[^\d.,:].*|, .*)$"


def read_moments(table: Table, role: str, cells: pd.Series) -> tuple[np.ndarray, np.ndarray, bool]:
    """Times since `NO_DATE`, as written; seconds east of UTC, or NaN; whether there are dates."""
    for pattern, clock in _CLOCKS_WITHOUT_COLON.items():
        if re.search(pattern, cells.iloc[0]):
            cells = cells.str.replace(pattern, clock, regex=True)
    # Each side of the first colon repeats often, even where the whole never does.
    timed = cells.str.contains(":", regex=False).to_numpy(bool)
    halves = cells.where(timed, cells + ":").str.split(":", n=1)
    (head, heads), (tail, tails) = (pd.factorize(halves.list[side]) for side in (0, 1))
    left = heads.to_series().str.extract(r"^(?P<day>|.*\D)(?P<h>\d{1,5})$").fillna("")
    right = tails.to_series().str.extract(_CLOCK).fillna("")
    unread = (left.h == "").to_numpy(bool)[head] | (right.m == "").to_numpy(bool)[tail]
    table.refuse(timed & unread, role, _EXPECTED)
    around = pd.factorize(left.day)[0][head] * len(tails) + pd.factorize(right.after)[0][tail]
    _, rows, kind = np.unique(np.where(timed, around, -1 - head), True, True)
    at_one = left.day.array[head[rows]] + "01:00" + right.after.array[tail[rows]]
    texts = np.where(timed[rows], at_one.tolist(), heads[head[rows]].tolist()).tolist()
    local_us, zone_s = _read_days(table, role, texts, kind)
    dated = local_us >= DAY_US
    table.refuse(dated != dated[0], role, "{}: expected a date in every row or in none")
    hour, minute, second = (
        ("0" + part.str.replace(",", ".")).astype("float64[pyarrow]").to_numpy(float)[at]
        for part, at in ((left.h, head), (right.m, tail), (right.s, tail))
    )
    halved = np.array([bool(re.search(r"(?i)01:00 ?[ap]\.?m?\b", text)) for text in texts])[kind]
    table.refuse(timed & ((hour > 12) & halved | (hour > 24) & dated), role, _EXPECTED)
    since_one_s = 3600 * (np.where(halved, hour % 12, hour) - 1) + 60 * minute + second
    return local_us + np.rint(timed * since_one_s * SECOND_US).astype(int), zone_s, dated[0]


def _read_days(table: Table, role: str, texts: list, kind: np.ndarray) -> tuple[np.ndarray, ...]:
    order = table.source.dates
    day_first, read = order == "day_first" if order else _day_first(table, role, texts, kind), []
    for number, text in enumerate(texts):
        read.append(own := parse(text, day_first) or (NO_DATE.min, ""))
        if not (NO_DATE.year < own[0].year < 9000 or own[0].date() == NO_DATE.date()):
            no_date = "{} is no date" + f" with `dates: {order}`" * bool(order)
            problem = no_date if re.search(r"\d[-./]\d+[-./]\d", text) else _EXPECTED
            table.refuse(kind == number, role, problem)
    # A name such as CST has several offsets, so it must be the same throughout.
    zones = pd.factorize(np.array([name or str(not m.tzinfo) for m, name in read]))[0][kind]
    problem = "{} has not the first row's time zone; give every row an offset such as +02:00"
    table.refuse(zones != zones[0], role, problem)
    local_us = [(moment.replace(tzinfo=None) - NO_DATE) // timedelta(0, 0, 1) for moment, _ in read]
    zone_s = [np.nan if (east := m.utcoffset()) is None else east.total_seconds() for m, _ in read]
    return np.array(local_us)[kind], np.array(zone_s)[kind]


def _day_first(table: Table, role: str, texts: list[str], kind: np.ndarray) -> bool:
    """Dates with points are day first wherever they are the custom."""
    found = [OPEN_DATE.search(text) for text in texts]
    parts = [(int(f[1]), int(f[3]), int(f[4]), f[2] != ".") if f else (0, 0, 0, 0) for f in found]
    one, other, year, undotted = np.array(parts).T
    if (other > 12).any():
        problem = f"{{}} has the month first, but {table.line((one > 12)[kind].argmax())} has not"
        table.refuse((other > 12)[kind] & (one > 12).any(), role, problem)
        return False
    problem = f"{{}} may start with the year; write the year in full, or {_SET_ORDER}"
    table.refuse(((undotted > 0) & (year > 0) & (year <= 31))[kind], role, problem)
    unclear = (undotted > 0) & (one != other) & (one <= 12).all()
    table.refuse(unclear[kind], role, f"{{}} may have the day or the month first; {_SET_ORDER}")
    return True
