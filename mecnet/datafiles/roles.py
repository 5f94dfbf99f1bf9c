"""Which column plays which role, and in which unit: by its title, or as the scenario says."""

import contextlib
import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mecnet.datafiles.source import Column
from mecnet.units import Quantity

_SPELLINGS = {"deg": r"°[ne]?|deg(rees?)?|dd|wgs ?84", "W/m2": r"w[/_ ]?m\^?-?2"}
# What titles say in place of a unit of time: a zone, or how dates are spelt.
_OF_DATES = r"utc|gmt|local|iso ?(8601)?|unix|epoch|(?=.*(yy|h:m))[ymdhst:/. -]+"
_UNIT_LIKE = r"(?i)[kmu]wh?|wh|[kmg]i?(b|bits?|bytes?|cycles?)|bytes?|[mun]s|km|ft|feet"
_WORD = re.compile(r"[^\s_.:#°\ufeff/-]+")
_CAMEL_UNIT = r"(?<=[a-z])(?=[A-Z][a-z]+$|[A-Z]B$)|(?<=[a-z]{3})(?=[A-Z]$)"  # as in timeMs


class Role(NamedTuple):
    titles: str  # a pattern for their words, in lower case and without spaces
    unit: str | None = None  # that of its values; None for labels
    required: bool = True


class Found(NamedTuple):
    position: int
    unit: str | None = None  # that its title or the scenario gives
    problem: str = ""


Layout = Mapping[str, Role]


def match(titles: Sequence[str], layout: Layout, columns: Mapping) -> dict[str, Found]:
    """The roles that these titles have a column for."""
    chosen = {name: _chosen(titles, own, layout[name]) for name, own in columns.items() if own}
    found = {name: own for name, own in chosen.items() if own}
    taken = {each.position for each in found.values()}
    free = [(at, _readings(title)) for at, title in enumerate(titles) if at not in taken]
    for name, role in ((name, layout[name]) for name in layout if name not in columns):
        units = ((at, [u for w, u in ways if re.fullmatch(role.titles, w)]) for at, ways in free)
        own = [_with_unit(at, titles[at], written[0], role) for at, written in units if written]
        # Beside `time`, `time_zone` is another column; alone, `time_ticks` has an unknown unit.
        clear = [each for each in own if not each.problem]
        if len(clear) > 1 and name != "id":
            found[name] = clear[0]._replace(problem=f"more than one column means {name}")
        elif len(clear) == 1 or (own and role.unit is not None):
            found[name] = (clear or own)[0]
    clearly = {each.position for each in found.values() if not each.problem}
    return {name: f for name, f in found.items() if not (f.problem and f.position in clearly)}


def _chosen(titles: Sequence[str], column: Column, role: Role) -> Found | None:
    plain = ["".join(str(title).split()).casefold() for title in (*titles, column.column)]
    at = column.column - 1 if isinstance(column.column, int) else plain.index(plain[-1])
    if at >= len(titles):
        return None
    if isinstance(column.column, str) and plain[:-1].count(plain[-1]) > 1:
        return Found(at, problem="two columns have that title; give its position")
    if role.unit is None or (column.unit and _is_unit(column.unit, role.unit)):
        return Found(at, column.unit)
    # Its last word may be a unit, as in `latency_ms`. What is in brackets must be one.
    written = [column.unit] if column.unit else [u for _, u in _readings(titles[at]) if u]
    ways = (_with_unit(at, titles[at], unit, role) for unit in written)
    meant = (w for w in ways if "unknown" not in w.problem or column.unit or titles[at][-1] in ")]")
    words = _WORD.findall(re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", titles[at]))
    if not (own := next(meant, None)) and any(re.fullmatch(_UNIT_LIKE, word) for word in words):
        return Found(at, problem="its title seems to hold a unit")
    return own or _with_unit(at, titles[at], "", role)


def _readings(title: str) -> list[tuple[str, str]]:
    """The ways to split a title into words and a unit, the most words first."""
    title = "" if len(title) > 60 or title[:1].isdigit() else unicodedata.normalize("NFKC", title)
    if bracketed := re.fullmatch(r"([^(\[]*)[(\[]([^()\[\]]*)[)\]]", title):
        return [("".join(_WORD.findall(bracketed[1])).lower(), bracketed[2].strip())]
    title, ways, words = re.sub(_CAMEL_UNIT, " ", title), [], ""
    for word in _WORD.finditer(title):
        words += word[0].lower()
        ways.append((words, re.sub(r"^[\s_.:#°/-]*(?i:in[ _])?", "", title[word.end() :])))
    return ways[::-1]


def _with_unit(at: int, title: str, written: str, role: Role) -> Found:
    """A title's unit, in any letter case, as pint spells it."""
    if (target := role.unit) is None:
        return Found(at, problem="" if not written or title[-1:] in ")]" else "no label")
    written = written or title.lower() * (title.lower() in ("bits", "bytes", "seconds", "watts"))
    unit = re.sub(r"^(unix|epoch)[ _,]+|[ _,]+(utc|since.*1970.*)$", "", written.lower())
    if not unit or (target == "s" and re.fullmatch(_OF_DATES, unit)):
        return Found(at)
    if unit == target.lower() or re.fullmatch(_SPELLINGS.get(target, ""), unit):
        return Found(at, target)
    if target == "W":
        if written == "Mw" or (written == "MW" and title.isupper()):
            return Found(at, problem="the letter case leaves milli or mega open")
        unit = written if written == "MW" else re.sub("w$", "W", unit.replace("db", "dB"))
    elif "cycle" in target:  # nobody counts millicycles
        unit = re.sub("^[mg](?=cycle)", lambda own: own[0].upper(), unit.replace("_per_", "/"))
    elif target == "bit" and (size := re.fullmatch(r"([kmgt]?)(i?)(b|bits?|bytes?)", unit)):
        if written.endswith("b"):
            return Found(at, problem="b may mean bits or bytes")
        prefix = "k" if size[1] + size[2] == "k" else size[1].upper() + size[2]
        unit = prefix + ("B" if size[3] == "b" else size[3])
    return Found(
        at, unit, "" if _is_unit(unit, target) else f"unknown unit {written!r} for {target}"
    )


def _is_unit(unit: str, target: str) -> bool:
    with contextlib.suppress(ValueError):
        is_word = unit[:1].isalpha() and target not in _SPELLINGS
        return is_word and bool(Quantity(target, "")(f"1 {unit}"))
    return False
