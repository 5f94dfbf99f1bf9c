"""CSV tables as people save them: any common separator, decimal commas, titles, empty rows."""

import csv
import io
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mecnet.errors import ScenarioError
from mecnet.scenario.files import read_bytes
from mecnet.scenario.units import LARGEST

MAX_MEGABYTES = 200
HEADER_WITHIN_ROWS = 50

Layout = Mapping[str, Sequence[str]]  # each column's name, and the headers that mean it

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_SUMMARY_ROW = re.compile(r"((grand |sub)?totals?|sum|average|mean):?", re.IGNORECASE)
_MAY_BE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True)
class Table:
    """The wanted columns as text, and the line of each row."""

    path: Path
    separator: str
    columns: dict[str, list[str]]
    lines: list[int]

    def where(self, row: int) -> str:
        return f"{self.path}:{self.lines[row]}"

    def numbers(self, name: str, *, below_1000: bool = False) -> np.ndarray:
        """A column as finite floats. `below_1000` rules out thousands separators."""
        cells = [cell.replace("−", "-") for cell in self.columns[name]]
        for row, cell in enumerate(cells):
            if not _NUMBER.fullmatch(cell):
                raise ScenarioError(
                    f"{self.where(row)}: {name}: expected a number with no unit or thousands "
                    f"separator, got {cell!r}"
                )
        if not below_1000:
            self._refuse_ambiguous(name, cells)
        values = np.array([cell.replace(",", ".") for cell in cells], dtype=float)
        if (huge := np.flatnonzero(np.abs(values) > LARGEST)).size:
            raise ScenarioError(f"{self.where(huge[0])}: {name}: expected at most {LARGEST:g}")
        return values

    def _refuse_ambiguous(self, name: str, cells: list[str]) -> None:
        """`1,250` is a decimal only if some other cell shows that commas are decimal marks."""
        # Files with semicolons come from places where a point may separate thousands.
        for mark in ",." if self.separator == ";" else ",":
            row = next((row for row, cell in enumerate(cells) if mark in cell), None)
            if row is not None and all(
                _MAY_BE_THOUSANDS.fullmatch(cell)
                for cell in itertools.chain(*self.columns.values())
                if mark in cell
            ):
                raise ScenarioError(
                    f"{self.where(row)}: {name}: {cells[row]!r} may be a decimal or have a "
                    "thousands separator; remove the separator, or write one more decimal"
                )


def read_table(path: Path, layouts: Sequence[Layout]) -> Table:
    """Read the columns of the first of `layouts` that the file's header has."""
    # Only numbers and ASCII headers are used, so other bytes need not be understood.
    text = read_bytes(path, MAX_MEGABYTES).decode("utf-8-sig", errors="replace")
    if "\0" in text:
        raise ScenarioError(f"{path}: not a UTF-8 text file; save it as CSV (UTF-8)")
    for separator in ",;\t| ":
        rows = _rows(path, text, separator)
        for line, header in itertools.islice(rows, HEADER_WITHIN_ROWS):
            if separator == " " and header[0] == "#":  # as numpy.savetxt writes it
                del header[0]
            if found := _match(header, layouts, f"{path}:{line}"):
                return _collect(Table(path, separator, {}, []), found, len(header), rows)
    wanted = ", or ".join(" and ".join(layout) for layout in layouts)
    raise ScenarioError(f"{path}: expected a header row with the columns {wanted}")


def _rows(path: Path, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield reader.line_num, cells
    except csv.Error as error:
        raise ScenarioError(f"{path}:{reader.line_num}: not valid CSV: {error}") from None


def _match(header: list[str], layouts: Sequence[Layout], where: str) -> dict[str, int] | None:
    titles = [re.sub(r"[\s_()\[\]°#\ufeff]", "", cell).lower() for cell in header]
    for layout in layouts:
        found = {
            name: [index for index, title in enumerate(titles) if title in spellings]
            for name, spellings in layout.items()
        }
        if all(found.values()):
            for name, indices in found.items():
                if len(indices) > 1:
                    raise ScenarioError(f"{where}: more than one column means {name}")
            return {name: indices[0] for name, indices in found.items()}
    return None


def _collect(
    table: Table, found: dict[str, int], width: int, rows: Iterator[tuple[int, list[str]]]
) -> Table:
    columns = [(table.columns.setdefault(name, []), index) for name, index in found.items()]
    for line, cells in rows:
        if cells[0].split(" ")[0] == "#":
            continue
        if "".join(cells[width:]).strip():
            raise ScenarioError(
                f"{table.path}:{line}: {len(cells)} cells under a header of {width}; "
                f"a cell that holds {table.separator!r} needs quotes"
            )
        if _SUMMARY_ROW.fullmatch(cells[0].strip()):
            raise ScenarioError(f"{table.path}:{line}: {cells[0]!r} is not a data row; remove it")
        table.lines.append(line)
        for column, index in columns:
            column.append(cells[index].strip() if index < len(cells) else "")
    if not table.lines:
        raise ScenarioError(f"{table.path}: no rows below the header")
    return table
