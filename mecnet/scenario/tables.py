"""The reader of every CSV table, as people save them: any separator, decimal commas, titles."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mecnet.errors import ScenarioError
from mecnet.scenario.arrow import distinct, matches, to_arrow, to_numpy
from mecnet.scenario.files import check_limits, read_text
from mecnet.scenario.headers import HEADER_WITHIN_CHARACTERS, Header, Layout, find_header
from mecnet.scenario.rows import read_rows
from mecnet.scenario.stored import Labels, read_notes
from mecnet.scenario.units import LARGEST, convert

MAX_MEGABYTES = 200
MAX_LINES = 10_000_000
_ROOM_FOR_COPIES = 5  # they spell out every digit

_NUMBER = r"^[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?$"
_MAY_BE_THOUSANDS = r"^[-+−]?[1-9]\d{0,2}[MARK]\d{3}$"
_SPACE = r"[ '’\x{a0}\x{202f}\x{2009}]"
_WHOLE_ID = re.compile(r"(-?\d{1,40})(?:[.,]0+)?|(\d\.\d{15,}e\+[01]\d)")


@dataclass(frozen=True)
class Table:
    """The wanted columns as text, the line of each row, and the notes of a copy that we wrote."""

    path: Path
    header: Header
    columns: dict[str, pa.Array]
    lines: np.ndarray
    notes: dict[str, str]

    def where(self, row: int | np.integer) -> str:
        return f"{self.path}:{self.lines[row]}"

    def refuse(self, wrong: np.ndarray, name: str, problem: str) -> None:
        """Raise for the first `wrong` row, if any. `{}` in `problem` stands for its cell."""
        if wrong.any():
            row = wrong.argmax()
            cell = repr(self.columns[name][row].as_py()[:60])
            raise ScenarioError(f"{self.where(row)}: {name}: {problem.replace('{}', cell)}")

    def numbers(self, name: str, unit: str) -> np.ndarray:
        """A column as finite floats in `unit`."""
        cells = self.columns[name]
        values = _plain_numbers(cells)
        if values is None:
            if not matches(cells, _NUMBER).all():
                cells = _ungrouped(pc.replace_substring(cells, "−", "-"))
                self.refuse(
                    ~matches(cells, _NUMBER), name, "expected a number with no unit, got {}"
                )
            values = to_numpy(pc.replace_substring(cells, ",", "."), np.float64)
        # Degrees never reach a thousand, so 37,815 and 37.815 are both plain decimals.
        if unit != "deg" and not self.notes:
            self._refuse_ambiguous(name, cells)
        self.refuse(np.abs(values) > LARGEST, name, f"expected at most {LARGEST:g}, got {{}}")
        values = convert(values, self.header.columns[name].unit or unit, unit)
        self.refuse(np.abs(values) > LARGEST, name, f"{{}} is more than {LARGEST:g} {unit}")
        return values

    def labels(self, name: str, order: np.ndarray | None = None) -> Labels:
        """Each row's index into a column's different texts, and those texts.

        Whole numbers are sorted; other texts come as they first appear, going through the rows
        in `order`. Without the column, there are no texts and every index is 0.
        """
        if name not in self.columns:
            return np.zeros(len(self.lines), np.int64), ()
        cells = self.columns[name]
        texts, index = distinct(cells)
        self.refuse(matches(texts, "^$")[index], name, "expected a name or a number, got {}")
        rounded = matches(texts, r"^\d[.,]\d{1,8}E\+\d\d$")[index]
        self.refuse(rounded, name, "a spreadsheet has rounded {}; format the column as text")
        if order is not None:
            texts = pc.unique(cells.take(to_arrow(order)))
            index = to_numpy(pc.index_in(cells, value_set=texts), np.int64)
        names = texts.to_pylist()
        if whole := _as_whole_numbers(names):
            names = sorted(set(whole), key=lambda text: (int(text), text))
            rank = {text: number for number, text in enumerate(names)}
            index = np.array([rank[text] for text in whole])[index]
        else:
            self._refuse_lookalikes(name, names, index)
        return index, tuple(names)

    def _refuse_lookalikes(self, name: str, names: list[str], index: np.ndarray) -> None:
        seen: dict[str, str] = {}
        for number, text in enumerate(names):
            other = seen.setdefault(
                unicodedata.normalize("NFKC", text).casefold().rstrip("."), text
            )
            if other != text:
                problem = f"{{}} is nearly {other!r}; spell them alike, or clearly apart"
                self.refuse(index == number, name, problem)

    def _refuse_ambiguous(self, name: str, cells: pa.Array) -> None:
        """`1,250` is a decimal only if some other cell shows that commas are decimal marks."""
        for mark in ",.":
            doubtful = matches(cells, _MAY_BE_THOUSANDS.replace("MARK", mark))
            if not doubtful.any() or self._is_decimal(mark, name):
                continue
            # Semicolons and decimal commas come from places where a point may separate thousands.
            if mark == "," or self.header.separator == ";" or self._is_decimal(",", name):
                self.refuse(
                    doubtful,
                    name,
                    "{} may be a decimal or have a thousands separator; remove the separator, "
                    "or write one more decimal",
                )

    def _is_decimal(self, mark: str, first: str) -> bool:
        """Whether any cell has `mark` where it cannot separate thousands."""
        return any(
            (
                matches(self.columns[name], rf"^[-+−]?\d*[{mark}]\d+([eE][-+]?\d+)?$")
                & ~matches(self.columns[name], _MAY_BE_THOUSANDS.replace("MARK", mark))
            ).any()
            for name in dict.fromkeys([first, *self.columns])
        )


def read_table(path: Path, layouts: Sequence[Layout], wanted: str = "") -> Table:
    """Read the columns of the layout that fits the header best; `wanted` words the layouts."""
    start = read_text(path, HEADER_WITHIN_CHARACTERS)
    notes = read_notes(path, start)
    room = _ROOM_FOR_COPIES if notes else 1
    check_limits(path, MAX_MEGABYTES * room, MAX_LINES * room)
    header = find_header(path, start, layouts, wanted)
    return Table(path, header, *read_rows(path, read_text(path), header), notes)


def _plain_numbers(cells: pa.Array) -> np.ndarray | None:
    try:
        to_numpy(cells[:100], np.float64)  # a cast that fails is slow, and does not stop early
        values = to_numpy(cells, np.float64)
    except pa.ArrowInvalid:
        return None
    return values if np.isfinite(values).all() else None


def _ungrouped(cells: pa.Array) -> pa.Array:
    """Remove what can only be thousands separators, as in 1,250,000 and 1.250,5."""
    for mark, other in ((_SPACE, "[.,]"), (",", r"\."), (r"\.", ",")):
        grouped = matches(cells, rf"^[-+]?[1-9]\d{{0,2}}({mark}\d{{3}})+({other}\d+)?$")
        certain = grouped & ~matches(cells, _NUMBER)
        if certain.any() and (grouped == matches(cells, mark)).all():
            cells = pc.replace_substring_regex(cells, mark, "")
    return cells


def _as_whole_numbers(names: list[str]) -> list[str] | None:
    """`7` for `7`, `7.0` and numpy's `7.000000000000000000e+00`, if all names are such."""
    whole = []
    for name in names:
        match = _WHOLE_ID.fullmatch(name)
        if not match or (match[2] and not float(name).is_integer()):
            return None
        whole.append(match[1] or str(int(float(name))))
    return whole
