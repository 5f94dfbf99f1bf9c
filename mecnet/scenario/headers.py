"""Finding a table's header: its separator, its columns and their units."""

import csv
import io
import itertools
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from mecnet.errors import ScenarioError
from mecnet.scenario.units import header_unit

HEADER_WITHIN_ROWS = 50
HEADER_WITHIN_CHARACTERS = 200_000
MAX_COLUMNS = 1000
SEPARATORS = ",;\t| "

_BRACKETED = re.compile(r"([^(\[]*)[(\[]([^()\[\]]*)[)\]]")
_WORD = re.compile(r"[^\s_.:#°\ufeff/-]+")
_LONGEST_TITLE = 60


class Column(NamedTuple):
    """`titles` are in lower case, without spaces. `unit` is what the values are turned into."""

    titles: tuple[str, ...]
    unit: str | None = None
    required: bool = True


Layout = Mapping[str, Column]


class Found(NamedTuple):
    """A wanted column in a file. `unit` is its header's, if that gives one."""

    position: int
    title: str
    unit: str | None
    problem: str = ""


class Header(NamedTuple):
    line: int
    separator: str
    width: int
    columns: dict[str, Found]
    others: list[str]  # the titles of the columns that are not read


def find_header(path: Path, start: str, layouts: Sequence[Layout], wanted: str) -> Header:
    """The row in `start` that names the most columns of a layout; titles may name some too."""
    declared = re.match(r'"?sep=(.)', start, re.IGNORECASE)
    separators = declared[1] if declared and re.match(r"[\t !#-,/:;^|~]", declared[1]) else ""
    best = None
    for separator in separators or SEPARATORS:
        for line, cells, remark in _first_rows(path, start, separator):
            titles = [(i, cell, ways) for i, cell in enumerate(cells) if (ways := _readings(cell))]
            for layout in layouts:
                found = _match(titles, layout)
                clear = sum(not column.problem for column in found.values())
                score = (clear, len(found), not remark)
                if found and (best is None or score > best[0]):
                    used = {column.position for column in found.values()}
                    others = [cell for index, cell in enumerate(cells) if index not in used]
                    best = score, Header(line, separator, len(cells), found, others)
        if best and best[0][0] == best[0][1] > 1:  # several columns, all of them clear
            break
    if best is None:
        wanted = wanted or ", or ".join(" and ".join(layout) for layout in layouts)
        raise ScenarioError(
            f"{path}: expected a header row with the columns {wanted}, "
            f"within the first {HEADER_WITHIN_ROWS} rows"
        )
    header = best[1]
    for column in header.columns.values():
        if column.problem:
            raise ScenarioError(f"{path}:{header.line}: {column.problem}")
    return header


def _first_rows(path: Path, start: str, separator: str) -> Iterator[tuple[int, list[str], bool]]:
    """Each row's line and cells, and whether it is a remark, as numpy.savetxt's header is."""
    lines = enumerate(io.StringIO(start), 1)
    filled = ((number, line) for number, line in lines if line.strip(SEPARATORS + '"\n'))
    for number, line in itertools.islice(filled, HEADER_WITHIN_ROWS):
        remark, line = line.startswith("# "), line.removeprefix("# ")
        if separator == " ":
            line = re.sub(r" (?=[(\[])", "", " ".join(line.split()))
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        if len(cells) <= MAX_COLUMNS:
            yield number, [cell.strip() for cell in cells], remark
        elif separator != " ":
            raise ScenarioError(f"{path}:{number}: more than the limit of {MAX_COLUMNS} columns")


def _match(
    titles: list[tuple[int, str, list[tuple[str, str]]]], layout: Layout
) -> dict[str, Found]:
    """The layout's columns, or nothing if a required one is missing."""
    found = {}
    for name, column in layout.items():
        candidates = [
            candidate
            for index, cell, ways in titles
            if (candidate := _read_title(index, cell, ways, column))
        ]
        # Beside `time`, `time_zone` is another column; alone, `time_ticks` has an unknown unit.
        clear = [candidate for candidate in candidates if not candidate.problem]
        if len(clear) > 1:
            both = " and ".join(repr(candidate.title) for candidate in clear[:2])
            problem = f"more than one column means {name}: {both}; rename or remove one"
            found[name] = clear[0]._replace(problem=problem)
        elif candidates:
            found[name] = (clear or candidates)[0]
        elif column.required:
            return {}
    return found


def _readings(cell: str) -> list[tuple[str, str]]:
    """The ways to split a cell into a title and a unit, the longest title first."""
    if not 0 < len(cell) <= _LONGEST_TITLE or cell[0].isdigit():
        return []
    cell = unicodedata.normalize("NFKC", cell)
    if bracketed := _BRACKETED.fullmatch(cell):
        return [("".join(_WORD.findall(bracketed[1])).lower(), bracketed[2].strip())]
    cell = re.sub(r"^([A-Za-z][a-z]*)(?=[A-Z][a-z]*$)", r"\1 ", cell, count=1)  # timeMs
    readings, title = [], ""
    for word in itertools.islice(_WORD.finditer(cell), 4):
        title += word[0].lower()
        readings.append((title, re.sub(r"^[\s_.:#°/-]*(?i:in[ _])?", "", cell[word.end() :])))
    return readings[::-1]


def _read_title(
    index: int, cell: str, readings: list[tuple[str, str]], column: Column
) -> Found | None:
    for title, unit in readings:
        if title not in column.titles:
            continue
        if column.unit is None:
            return Found(index, cell, None) if not unit or cell.endswith((")", "]")) else None
        try:
            return Found(
                index, cell, header_unit(unit, title, column.unit, capitals=cell.isupper())
            )
        except ValueError as error:
            return Found(index, cell, None, f"column {cell!r}: {error}")
    return None
