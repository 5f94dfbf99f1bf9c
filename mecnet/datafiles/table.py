"""The columns of one or several files by role, as numbers in SI units or as labels."""

import dataclasses
import re
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NoReturn

import numpy as np
import pandas as pd

from mecnet.datafiles.files import read_texts
from mecnet.datafiles.headers import HEADER_WITHIN_CHARACTERS, find_header, listed
from mecnet.datafiles.roles import Layout
from mecnet.datafiles.rows import TEXT, Rows
from mecnet.datafiles.source import Source
from mecnet.datafiles.stored import DATA_COPY, read_notes
from mecnet.errors import ScenarioError
from mecnet.units import LARGEST, convert

MAX_MEGABYTES, MAX_LINES = 200, 10_000_000
NUMBER = r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?"
_MAY_BE_THOUSANDS = r"[-+−]?[1-9]\d?\d?[%s]\d\d\d"
_WHOLE_ID = re.compile(r"(-?\d{1,40})(?:[.,]0+)?|(\d\.\d{15,}e\+[01]\d)")  # 7, 7.0, or numpy's 7

Texts = Iterable[tuple[Path, str]]
Labels = tuple[np.ndarray, tuple[str, ...]]  # each row's index into the names, and the names


def matches(cells: pd.Series, pattern: str) -> np.ndarray:
    return cells.str.match(f"^(?:{pattern})$").to_numpy(bool)


@dataclasses.dataclass
class Table:
    source: Source
    files: Sequence[Rows]
    cells: pd.DataFrame  # text by role, indexed by file and row
    notes: dict[str, str]  # of a copy that we wrote

    def __post_init__(self) -> None:
        self.header = self.files[0].header
        if self.cells.empty:
            raise ScenarioError(f"{self.files[0].path}: no rows below the header")

    def __contains__(self, role: str) -> bool:
        return role in self.cells

    def where(self, row: int | np.integer) -> str:
        return self.files[self.cells.index[row][0]].where(self.cells.index[row][1])

    def line(self, row: int | np.integer) -> str:
        return self.where(row) if self.files[1:] else f"line {self.where(row).rpartition(':')[2]}"

    def refuse(self, wrong: np.ndarray, role: str, problem: str) -> None:
        """Raise for the first `wrong` row, if any. `{}` in `problem` stands for its cell."""
        if wrong.any():
            cell = repr(self.cells[role].iloc[row := wrong.argmax()][:60])
            raise ScenarioError(f"{self.where(row)}: {role}: {problem.replace('{}', cell)}")

    def is_ambiguous(self, problem: str, row: int | None = None) -> NoReturn:
        header, titles = f"{self.files[0].path}:{self.header.line or 1}", self.header.titles
        has = f". The file has the titles {listed(titles)}" * any(titles)
        raise ScenarioError(f"{header if row is None else self.where(row)}: {problem}{has}")

    def numbers(self, role: str, unit: str) -> np.ndarray:
        """As finite floats in `unit`."""
        cells = self.cells[role]
        if not matches(cells, NUMBER).all():
            cells = _ungrouped(cells.str.replace("−", "-"))
            self.refuse(~matches(cells, NUMBER), role, "expected a number with no unit, got {}")
        for mark in "" if unit == "deg" or self.notes else ",.":  # degrees never reach a thousand
            doubtful = matches(cells, _MAY_BE_THOUSANDS % mark)
            # Semicolons and decimal commas come from places where a point may separate thousands.
            if doubtful.any() and (mark == "," or self.header.separator == ";" or self._has(",")):
                problem = "{} may be a decimal or thousands; remove the separator, or add a decimal"
                self.refuse(doubtful & (not self._has(mark)), role, problem)
        values = cells.str.replace(",", ".", regex=False).astype("float64[pyarrow]").to_numpy(float)
        values = convert(values.clip(-1e99, 1e99), self.header.columns[role].unit or unit, unit)
        self.refuse(np.abs(values) > LARGEST, role, f"expected at most {LARGEST:g}, got {{}}")
        return values

    def _has(self, mark: str) -> bool:
        """Whether some cell shows that this is the decimal mark."""
        decimal, doubtful = rf"[-+−]?\d*[{mark}]\d+([eE][-+]?\d+)?", _MAY_BE_THOUSANDS % mark
        columns = (cells[:rows] for rows in (1000, None) for _, cells in self.cells.items())
        marked = (cells[cells.str.contains(mark, regex=False)] for cells in columns)
        return any((matches(cells, decimal) > matches(cells, doubtful)).any() for cells in marked)

    def labels(self, role: str, order: np.ndarray | slice = slice(None)) -> Labels:
        """Whole numbers are sorted; other texts come as they first appear in this row `order`."""
        if role not in self:
            return np.zeros(len(self.cells), np.int64), ()
        index, texts = pd.factorize(self.cells[role])
        self.refuse((texts == "")[index], role, "expected a name or a number, got {}")
        rounded = matches(texts.to_series(), r"\d[.,]\d{1,8}E\+\d\d")[index]
        self.refuse(rounded, role, "a spreadsheet has rounded {}; format the column as text")
        whole = [_WHOLE_ID.fullmatch(text) for text in texts.tolist()]
        own = [w[1] or str(int(float(w[2]))) for w in whole if w and not float(w[2] or 0) % 1]
        if len(own) == len(texts):
            names = sorted(set(own), key=lambda text: (int(text), text))
            return pd.Index(names).get_indexer(own)[index], tuple(names)
        plain = [unicodedata.normalize("NFKC", t).casefold().rstrip(".") for t in texts.tolist()]
        for number in np.flatnonzero(pd.Index(plain).duplicated())[:1]:
            problem = f"{{}} is nearly {texts[plain.index(plain[number])]!r}; spell them alike"
            self.refuse(index == number, role, f"{problem}, or clearly apart")
        appearing = pd.unique(index[order])
        return np.argsort(appearing)[index], tuple(texts[appearing].tolist())


def texts_of(source: Source) -> list[tuple[Path, str]]:
    room = 5 if DATA_COPY.fullmatch(source.paths[0].name) else 1  # a copy spells out every digit
    return read_texts(source.paths, MAX_MEGABYTES * room, MAX_LINES * room)


def read_table(source: Source, layouts: Sequence[Layout], texts: Texts) -> Table:
    """In the layout that fits best. Without a `device` column, each of several files is one."""
    files, frames, notes = [], [], {}
    for path, text in texts:
        notes = read_notes(path, text[:HEADER_WITHIN_CHARACTERS])
        files.append(rows := Rows(path, find_header(path, text, layouts, source), text))
        first, own = ({k: v.unit for k, v in f.header.columns.items()} for f in (files[0], rows))
        if own != first:
            raise ScenarioError(f"{path}: expected the same columns and units as {files[0].path}")
        at = {role: found.position for role, found in rows.header.columns.items()}
        frames.append(rows.cells(at.values())[list(at.values())].set_axis(list(at), axis=1))
    cells = pd.concat(frames, keys=range(len(frames)))
    has_ids = "id" in cells and any(frame["id"].duplicated().any() for frame in frames)
    if len(source.paths) > 1 and "device" not in {*cells, *source.columns} and not has_ids:
        names = [file.path.stem for file in files]
        names = names if len(set(names)) == len(names) else list(map(str, range(len(names))))
        cells["device"] = pd.array(names, TEXT).take(cells.index.get_level_values(0))
    return Table(source, files, cells, notes)


def _ungrouped(cells: pd.Series) -> pd.Series:
    """Remove what can only be thousands separators, as in 1,250,000 and 1.250,5."""
    for mark, other in (("[ \xa0\u202f]", "[.,]"), (",", r"\."), (r"\.", ",")):
        grouped = matches(cells, rf"[-+]?[1-9]\d{{0,2}}({mark}\d{{3}})+({other}\d+)?")
        if (grouped > matches(cells, NUMBER)).any() and (grouped == cells.str.contains(mark)).all():
            cells = cells.str.replace(mark, "", regex=True)
    return cells
