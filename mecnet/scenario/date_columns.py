"""A column of dates as microseconds. Only the different days in it are read one by one."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mecnet.scenario.arrow import distinct, matches, to_arrow, to_numpy
from mecnet.scenario.dates import NO_DATE, AroundClock, DateOrder, Day, read_around_clock
from mecnet.scenario.tables import Table

SECOND_US = 10**6
HOUR_US = 3600 * SECOND_US
DAY_US = 24 * HOUR_US

_EXPECTED = "expected a number or a date such as 2024-06-21 06:00, got {}"
_CLOCKS_WITHOUT_COLON = (
    (r"^(\d{8})[T _]?(\d\d)(\d\d)(\d\d)", r"\1 \2:\3:\4"),
    (r"^(\d{8})[T _]?(\d\d)(\d\d)(Z?)$", r"\1 \2:\3\4"),
    (r"^(\d{8})[T _]?(\d\d)$", r"\1 \2:00"),
    (r"(?i)^([^:]* )?(\d\d?) ?([ap]\.?m\.?)$", r"\1\2:00 \3"),
    (r"^([^:]*\d[ T_]\d\d?)[.h-](\d\d)[.-](\d\d)$", r"\1:\2:\3"),
    (r"^([^:]*\d[ T_]\d\d?)[.h](\d\d)$", r"\1:\2"),
    (r"^([^:]+)$", r"\1 0:00"),
)


class Moments(NamedTuple):
    """`local_us` counts from the midnight of `NO_DATE`, on the clock as written."""

    local_us: np.ndarray
    zone_minutes: np.ndarray | None
    dated: bool


def read_moments(table: Table, name: str, order: DateOrder | None) -> Moments:
    cells = table.columns[name]
    if not matches(cells, ":").all():
        cells = _with_clocks(cells)
        table.refuse(~matches(cells, ":"), name, _EXPECTED)
    # Each side of the first colon repeats often, even where the whole never does.
    halves = pc.split_pattern(cells, ":", max_splits=1)
    head, heads = _parts(table, name, halves, 0, r"^(?P<before>|.*\D)(?P<hour>\d{1,5})$")
    tail, tails = _parts(
        table,
        name,
        halves,
        1,
        r"^(?P<minute>[0-5]\d)(?::(?P<second>(?:[0-5]\d|60)(?:[.,]\d+)?))?"
        r"(?P<after>|[^\d.,:].*|, .*)$",
    )
    befores, before = distinct(head.field("before"))
    afters, after = distinct(tail.field("after"))
    pairs, kind = np.unique(before[heads] * len(afters) + after[tails], return_inverse=True)
    arounds = _read_arounds(table, name, befores.to_pylist(), afters.to_pylist(), pairs, kind)

    hour = to_numpy(head.field("hour"), np.int64)[heads]
    half = np.array([{None: -1, "a": 0, "p": 12}[around.half] for around in arounds])[kind]
    dated = np.array([around.day is not None for around in arounds])[kind]
    table.refuse(dated != dated[0], name, "{}: expected a date in every row or in none")
    table.refuse((hour > 12) & (half >= 0) | (hour > 24) & dated, name, _EXPECTED)
    second = pc.replace_substring(pc.utf8_lpad(tail.field("second"), 1, "0"), ",", ".")
    in_hour_s = 60 * to_numpy(tail.field("minute"), np.int64) + to_numpy(second, np.float64)
    local_us = np.where(half < 0, hour, hour % 12 + half) * HOUR_US
    local_us += np.rint(in_hour_s * SECOND_US).astype(np.int64)[tails]
    if dated[0]:
        days = [around.day for around in arounds if around.day]
        local_us += _day_numbers(table, name, days, kind, order) * DAY_US
    return Moments(local_us, _zones(table, name, arounds, kind), bool(dated[0]))


def _with_clocks(cells: pa.Array) -> pa.Array:
    for pattern, clock in _CLOCKS_WITHOUT_COLON:
        if matches(cells, pattern).any():
            cells = pc.replace_substring_regex(cells, pattern, clock, max_replacements=1)
    return cells


def _parts(
    table: Table, name: str, halves: pa.Array, side: int, pattern: str
) -> tuple[pa.StructArray, np.ndarray]:
    texts, index = distinct(halves.flatten().take(to_arrow(np.arange(side, 2 * len(halves), 2))))
    table.refuse(~matches(texts, pattern)[index], name, _EXPECTED)
    return pc.extract_regex(texts, pattern), index


def _read_arounds(
    table: Table,
    name: str,
    befores: list[str],
    afters: list[str],
    pairs: np.ndarray,
    kind: np.ndarray,
) -> list[AroundClock]:
    arounds = []
    for number, pair in enumerate(pairs.tolist()):
        before, after = divmod(pair, len(afters))
        try:
            arounds.append(read_around_clock(befores[before], afters[after]))
        except ValueError:
            table.refuse(kind == number, name, _EXPECTED)
    return arounds


def _day_numbers(
    table: Table, name: str, days: list[Day], kind: np.ndarray, order: DateOrder | None
) -> np.ndarray:
    table.refuse(np.array([day.year is None for day in days])[kind], name, "{} needs a year")
    reason = f" with `dates: {order}`" if order else ""
    order = order or _evident_order(table, name, days, kind)
    numbers = []
    for number, day in enumerate(days):
        try:
            numbers.append((day.on(order) - NO_DATE).days)
        except ValueError:
            table.refuse(kind == number, name, f"{{}} is no date{reason if day.open else ''}")
    return np.array(numbers)[kind]


def _evident_order(table: Table, name: str, days: list[Day], kind: np.ndarray) -> DateOrder:
    def rows(test: Callable[[Day], bool]) -> np.ndarray:
        return np.array([day.open and test(day) for day in days])[kind]

    day_first, month_first = rows(lambda day: day.month > 12), rows(lambda day: day.day > 12)
    if day_first.any() and month_first.any():
        other = table.lines[day_first.argmax()]
        table.refuse(month_first, name, f"{{}} has the month first, but line {other} has not")
    if month_first.any():
        return "month_first"
    table.refuse(
        rows(lambda day: day.short_year and not day.dotted and 0 < (day.year or 0) % 100 <= 31),
        name,
        "{} may start with the day, the month or the year; write the year in full, or set "
        "`dates: day_first` or `dates: month_first` beside `file`",
    )
    if not day_first.any():
        table.refuse(
            rows(lambda day: day.day != day.month and not day.dotted),
            name,
            "{} may have the day or the month first; set `dates: day_first` or "
            "`dates: month_first` beside `file`",
        )
    return "day_first"


def _zones(
    table: Table, name: str, arounds: list[AroundClock], kind: np.ndarray
) -> np.ndarray | None:
    """Offsets from UTC. A name such as CST has several, so it must be the same throughout."""
    zones = [around.zone for around in arounds]
    first = zones[kind[0]]
    unlike = [not isinstance(z, int) if isinstance(first, int) else z != first for z in zones]
    table.refuse(
        np.array(unlike)[kind],
        name,
        f"{{}} and line {table.lines[0]} differ in their time zone; give every row an offset "
        "such as +02:00",
    )
    return np.array(zones)[kind] if isinstance(first, int) else None
