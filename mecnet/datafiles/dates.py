"""Dates in any common spelling, through dateutil, without guessing between day and month."""

import calendar
import contextlib
import re
from datetime import datetime, timedelta, timezone

from dateutil import parser

from mecnet.datafiles.traces import PowerTrace, Trace

NO_DATE = datetime(1900, 1, 1)  # the day of clock times that come without one
# Day and month in either order, then the year.
OPEN_DATE = re.compile(r"(?<![\d:./-])(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])")


def parse(text: str, day_first: bool, default: datetime = NO_DATE) -> tuple[datetime, str] | None:
    """A moment, and the name of its zone if that gives no offset."""
    names = []

    def zone(name: str | None, offset_s: int | None) -> timezone | None:
        names.append(name or "")
        return None if offset_s is None else timezone(timedelta(seconds=offset_s))

    with contextlib.suppress(ValueError, OverflowError):
        if found := OPEN_DATE.search(text):  # dateutil would swap them where only that makes a date
            day, month = map(int, (found[1], found[3])[:: 1 if day_first else -1])
            year = int(found[4]) if found[4][2:] else (int(found[4]) + 31) % 100 + 1969
            text = text.replace(found[0], str(datetime(year, month, day).date()))
        text = re.sub(r"(?i)(gmt|utc)(?=[-+]\d)", "", text)  # to dateutil, GMT+2 is in the west
        moment = parser.parse(text, default=default, tzinfos=zone)
        return moment, "" if moment.tzinfo else "".join(names)
    return None


def offset_s(trace: Trace, start: str) -> float:
    """Where in a trace a start such as "2024-06-21 06:00", "Jun 21 12:00" or "06:00" lies."""
    if (began := trace.began) is None:
        raise ValueError(f"the file has no dates, so {start!r} is not in it; give seconds")
    pair = re.match(r"(\d\d?)([./])(\d\d?)\b", start) or OPEN_DATE.match(start)
    day_first = bool(pair and (pair[2] == "." or int(pair[1]) > 12))
    if pair and not day_first and 12 >= int(pair[3]) != int(pair[1]):
        raise ValueError(f"{start!r} may have the day or the month first; write it as 'Jun 21'")
    # What differs between two defaults was left out.
    first, second = (parse(start, day_first, datetime(*d)) for d in ((2000, 1, 1), (2004, 3, 1)))
    if not (first and second) or first[1]:
        raise ValueError(f"expected a start such as '2024-06-21 06:00' or '06:00', got {start!r}")
    one, other, typical = first[0], second[0], getattr(trace, "typical", False)
    has_day, dated = one.month == other.month, began.date() != NO_DATE.date()
    if (one.tzinfo and not began.tzinfo) or (has_day and not dated):
        raise ValueError(
            f"{start!r}: the file has {'no time zone' if dated else 'only clock times'}"
        )
    one = one.replace(tzinfo=one.tzinfo or began.tzinfo)
    ended = began + timedelta(0, trace.time_s.max())
    moments = [datetime.combine(began + timedelta(days), one.timetz()) for days in (-1, 0, 1)]
    if has_day:
        years = (
            [one.year]
            if one.year == other.year and not typical
            else range(began.year, ended.year + 1)
        )
        leap_day = (one.month, one.day) == (2, 29)
        moments = [one.replace(year=y) for y in years if calendar.isleap(y) or not leap_day]
    within = [moment for moment in moments if began <= moment <= ended]
    # Tasks and places are known for a day before the first row too: there are none.
    earliest = began - timedelta(not isinstance(trace, PowerTrace))
    early = [each for each in (moments if has_day else moments[1:2]) if earliest <= each < began]
    if early and within and dated and not has_day:
        raise ValueError(f"{start!r} may mean the day of the first row or the next; add the date")
    if not (within or early):
        span = " to ".join(str(each)[5 * typical if dated else 11 :] for each in (began, ended))
        raise ValueError(f"{start!r} is outside the file, which runs from {span}")
    return ((within or early)[0] - began).total_seconds()
