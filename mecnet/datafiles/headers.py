"""Finding a table's separator and its header, or where its rows begin if it has none."""

import csv
import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from mecnet.datafiles.roles import Found, Layout, match
from mecnet.datafiles.source import Source
from mecnet.errors import ScenarioError, suggest

HEADER_WITHIN_ROWS, HEADER_WITHIN_CHARACTERS, MAX_COLUMNS = 50, 200_000, 1000
_SEPARATORS, _STARTS_A_NUMBER = ",;\t| ", r"[-+−]?\.?\d"

Row = tuple[int, list[str]]  # a line's number, and its cells


class Header(NamedTuple):
    line: int  # the rows are below it
    separator: str
    titles: list[str]  # empty texts, in a file without a header
    columns: dict[str, Found]

    def name(self, column: int | str) -> str:
        """How `columns` would name the column at a position, or that of a role."""
        at = self.columns[column].position if isinstance(column, str) else column
        return repr(self.titles[at][:60]) if self.titles[at] else str(at + 1)


def find_header(path: Path, text: str, layouts: Sequence[Layout], source: Source) -> Header:
    """The row that has a column for the most roles of one of the layouts."""
    lines, named = text[:HEADER_WITHIN_CHARACTERS].split("\n"), source.columns
    roles = {name: role for layout in layouts for name, role in layout.items()}
    for name in named.keys() - roles.keys():
        raise ScenarioError(f"columns: no role named {name!r} here; {suggest(name, roles)}")
    needs = [
        [name for name in roles if named.get(name) or (name in layout and layout[name].required)]
        for layout in layouts
    ]
    if named.get("time", True) is None and not (source.interval_s or named.get("date")):
        raise ScenarioError("columns: rows without a `time` need a `date`, or an `interval`")
    fitting = [n for n, layout in zip(needs, layouts, strict=True) if set(n) <= layout.keys()]
    if not fitting:
        raise ScenarioError(f"columns: {' and '.join(filter(named.get, named))} do not go together")
    plain = [names for names in fitting if "date" not in names]
    wanted = ", or ".join(map(" and ".join, plain or fitting))
    tried = []
    for separator in _SEPARATORS:
        rows = list(_first_rows(path, lines, separator, source.skip))
        for layout, needed in zip(layouts, needs, strict=True):
            for line, titles in _candidates(rows, layout, needed, source):
                found = match(titles, layout, named)
                missing = [name for name in needed if name not in found]
                clear = sum(not each.problem for each in found.values())
                score = not missing, clear, len(found), lines[line - 1][:1] != "#", len(titles)
                tried.append((score, Header(line, separator, titles, found), missing))
        if any(whole and clear == count > 1 for (whole, clear, count, *_), *_ in tried):
            break
    if not tried:
        raise ScenarioError(f"{path}: expected a header row, or values, in the columns {wanted}")
    _, header, missing = max(tried, key=lambda each: (each[0], -len(each[2])))
    where, titles = f"{path}:{header.line}", header.titles
    if missing:
        numbers = sum(bool(re.match(_STARTS_A_NUMBER, title)) for title in titles)
        untitled = not header.columns and 2 * numbers >= len(titles)
        key = ", ".join(f"{name}: {'POSITION' if untitled else 'TITLE'}" for name in missing)
        raise ScenarioError(
            f"{where}: expected a header row with the columns {wanted}. The file has "
            f"{'no titles; its first row is' if untitled else 'the titles'} {listed(titles)}. "
            f"Beside `file`, write `columns: {{{key}}}`{', counting from 1' * untitled}"
            + ", or an `interval` between rows without times"
            * ("time" in missing)
        )
    for name, own in ((name, own) for name, own in header.columns.items() if own.problem):
        key = f"`columns: {{{name}: {{column: TITLE, unit: UNIT}}}}`"
        problem = f"column {header.name(name)}: {own.problem}; write {key}"
        raise ScenarioError(f"{where}: {problem}. The file has the titles {listed(titles)}")
    return header


def listed(titles: Sequence[str]) -> str:
    return ", ".join(repr(title[:60]) for title in titles[:40])


def _first_rows(path: Path, lines: list[str], separator: str, skip: int) -> Iterator[Row]:
    filled = (row for row in enumerate(lines[skip:], skip + 1) if row[1].strip(_SEPARATORS + '"'))
    for number, line in itertools.islice(filled, HEADER_WITHIN_ROWS):
        line = line.removeprefix("# ")  # as numpy.savetxt writes a header
        line = re.sub(r" (?=[(\[])", "", " ".join(line.split())) if separator == " " else line
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        if len(cells) > MAX_COLUMNS and separator != " ":
            raise ScenarioError(f"{path}:{number}: more than the limit of {MAX_COLUMNS} columns")
        yield number, [cell.strip() for cell in cells[:MAX_COLUMNS]]


def _candidates(rows: list[Row], layout: Layout, needed: list[str], source: Source) -> list[Row]:
    """Any row may be the header. Where positions say it all, it is the one above the values."""
    if any(name not in layout or source.columns.get(name, True) is None for name in needed):
        return []
    at = {n: c.column - 1 for n, c in source.columns.items() if c and isinstance(c.column, int)}
    if not at or at.keys() < set(needed):
        return rows
    starts = {at[n]: ".*\\d" if layout[n].unit == "s" else _STARTS_A_NUMBER for n in at}
    values = [at[name] for name in at if layout[name].unit]
    for (above, titles), (line, cells) in itertools.pairwise([(0, []), *rows]):
        if len(cells) > max(at.values()) and any(re.match(starts[i], cells[i]) for i in values):
            numbers = [cells[i] for i in values if starts[i] == _STARTS_A_NUMBER]
            if re.search('[;\t|"]', "".join(cells[i] for i in at.values())) or " " in "".join(
                numbers
            ):
                break  # the separator is another one
            return [(above, titles) if len(titles) >= len(cells) else (line - 1, [""] * len(cells))]
    return []
