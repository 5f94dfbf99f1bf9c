"""One date, spelt in any common way."""

import contextlib
import re
from datetime import date, datetime, timedelta, timezone
from typing import Literal, NamedTuple

DateOrder = Literal["day_first", "month_first"]

NO_DATE = date(1900, 1, 1)  # the day of clock times that come without one

_MONTHS = "january february march april may june july august september october november december"
_MONTH_OF = {
    name[:letters]: number
    for number, name in enumerate(_MONTHS.split(), 1)
    for letters in (3, 4, 9)
}
_FILLER = re.compile(r"\b((mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?|at|of)\b|(?<=\d)t$")
_AFTER_CLOCK = re.compile(
    r"\s*(?:(?P<half>[ap])\.?m\b\.?)?\s*(?P<name>z\b|utc|gmt|[a-z]{1,3}[sde]t\b)?\s*"
    r"(?:(?P<sign>[-+])(?P<hours>[01]?\d):?(?P<minutes>[0-5]\d)?\b)?(?P<rest>.*)"
)
_CLOCK = re.compile(r"(\d\d?)(?::([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?|(?=\s*[ap]m\b))", re.IGNORECASE)


class Day(NamedTuple):
    """A date as written. Where `open`, `month` and `day` may be each other's."""

    year: int | None
    month: int
    day: int
    open: bool = False
    dotted: bool = False  # which is day first wherever it is the custom
    short_year: bool = False

    def on(self, order: DateOrder | None) -> date:
        swap = self.open and order == "day_first"
        month, day = (self.day, self.month) if swap else (self.month, self.day)
        return date(self.year or 0, month, day)


class AroundClock(NamedTuple):
    """All that a time says besides its clock. `zone` is an offset in minutes, or a name."""

    day: Day | None
    half: str | None  # "a" or "p"
    zone: int | str | None


def read_around_clock(before: str, after: str) -> AroundClock:
    """Raises `ValueError` if the texts before and after a clock time make no date."""
    tail = _AFTER_CLOCK.match(after.lower())
    assert tail
    zone: int | str | None = 0 if tail["name"] in ("z", "utc", "gmt") else tail["name"]
    if tail["sign"]:
        zone = int(tail["sign"] + "1") * (60 * int(tail["hours"]) + int(tail["minutes"] or 0))
    return AroundClock(_read_day(f"{before.lower()} {tail['rest']}".strip()), tail["half"], zone)


def _read_day(text: str) -> Day | None:
    if not text:
        return None
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)(?!\d)", r"\1-\2-\3", _FILLER.sub("", text).strip())
    words = re.findall(r"\d+|[^\d\s,./_-]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text))
    digits = [word for word in words if word.isdecimal() and len(word) <= 4]
    months = [_MONTH_OF[word] for word in words if word in _MONTH_OF]
    if len(digits) + len(months) != len(words) or len(months) > 1 or len(words) not in (2, 3):
        raise ValueError(text)
    year_first, year = len(digits[0]) == 4, None
    if len(words) == 3:
        year = digits.pop(0 if year_first else -1)
        if len(year) not in (2, 4):
            raise ValueError(text)
    short = year is not None and len(year) == 2
    full = None if year is None else int(year) + short * (2000 if int(year) < 69 else 1900)
    month, day = *months, *map(int, digits)
    fixed = bool(months) or year_first or (year is None and "-" in text)
    return Day(full, month, day, not fixed, "." in text, short)


def hour_of_day(hour: int, half: str | None) -> int:
    return hour % 12 + 12 * (half == "p") if half else hour


def seconds_to(
    start: str, began: datetime, length_s: float, *, any_year: bool, early_s: float
) -> float:
    """Seconds from `began` to the first moment that `start` fits, from `-early_s` to `length_s`."""
    clock = _CLOCK.search(start)
    try:
        around = read_around_clock(
            *((start[: clock.start()], start[clock.end() :]) if clock else (start, ""))
        )
        hour, minute, second = clock.groups("0") if clock else "000"
        if not (clock or around.day) or int(hour) > (12 if around.half else 24):
            raise ValueError(start)
        if isinstance(around.zone, str):
            raise ValueError(start)
    except ValueError:
        raise ValueError(
            f"expected a start such as '2024-06-21 06:00', 'Jun 21 06:00' or '06:00', got {start!r}"
        ) from None
    if around.zone is not None and not began.tzinfo:
        raise ValueError(f"{start!r} has a time zone, but the file has none")
    if around.day and began.date() == NO_DATE:
        raise ValueError(f"{start!r} has a date, but the file has only clock times")
    zone = began.tzinfo if around.zone is None else timezone(timedelta(minutes=around.zone))
    since_midnight_s = 3600 * hour_of_day(int(hour), around.half) + 60 * int(minute) + float(second)
    ended = began + timedelta(seconds=length_s)
    days = _days(start, around.day, began, ended, any_year)
    midnights = (datetime(day.year, day.month, day.day, tzinfo=zone) for day in days)
    offsets_s = [
        (midnight - began + timedelta(0, since_midnight_s)).total_seconds()
        for midnight in midnights
    ]
    within_s = [offset_s for offset_s in offsets_s if 0 <= offset_s <= length_s]
    # A time of day before the first row may mean that day as well as the next.
    early = [each for each in (offsets_s if around.day else offsets_s[1:2]) if -early_s <= each < 0]
    if early and within_s and not around.day and began.date() != NO_DATE:
        raise ValueError(f"{start!r} may mean the day of the first row or the next; add the date")
    if within_s or early:
        return (within_s or early)[0]
    spelling = "%H:%M:%S" if began.date() == NO_DATE else "%Y-%m-%d %H:%M:%S %Z"
    spelling = spelling.replace("%S", "%S.%f" if length_s < 60 else "%S")
    first, last = (f"{moment:{spelling[3 * any_year :]}}".strip() for moment in (began, ended))
    raise ValueError(f"{start!r} is outside the file, which runs from {first} to {last}")


def _days(
    start: str, day: Day | None, began: datetime, ended: datetime, any_year: bool
) -> list[date]:
    if day is None:
        return [began.date() + timedelta(days) for days in (-1, 0, 1)]
    order: DateOrder = "day_first" if day.month > 12 or day.dotted else "month_first"
    if day.open and order == "month_first" and 12 >= day.day != day.month:
        raise ValueError(f"{start!r} may have the day or the month first; write it as 'Jun 21'")
    years = [day.year] if day.year and not any_year else range(began.year, ended.year + 1)
    days = []
    for year in years:
        with contextlib.suppress(ValueError):  # 29 February
            days.append(day._replace(year=year).on(order))
    return days
