"""The text below a header, split into cells by Arrow."""

import csv
import io
import itertools
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from mecnet.datafiles.headers import Header
from mecnet.errors import ScenarioError

TEXT = pd.ArrowDtype(pa.string())
_TOTALS = r"(?i)^((grand |sub)?totals?|sum|average|mean):?$"
_END = "\0"  # a last row, which a quote that is left open would swallow


class Rows:
    """One file. Its rows are numbered from 0 below the header, the empty ones too."""

    def __init__(self, path: Path, header: Header, text: str) -> None:
        text, mark = "".join(text.split("\n", header.line)[header.line :]), header.separator
        if "#" in text:
            text = re.sub(rf'(?m)^"?#(?:[ \t{re.escape(mark)}].*)?$', "", text)
        if mark == " ":
            text = "\n".join(" ".join(line.split()) for line in text.split("\n"))
        elif ' "' in text:
            text = re.sub(rf'(?m)(^|{re.escape(mark)}) +"(?!")', r'\1"', text)
        self.path, self.header, self._text = path, header, text

    def where(self, row: int) -> str:
        """Counted only for a message, since a cell may span lines."""
        reader = self._reader(line[:9999] for line in io.StringIO(self._text))
        next(itertools.islice(reader, row, row), None)
        return f"{self.path}:{self.header.line + reader.line_num + 1}"

    def cells(self, positions: Collection[int]) -> pd.DataFrame:
        """Columns by position, without the rows that are empty or repeat the header."""
        titles = self.header.titles
        cells = self._split({0, *positions}).apply(lambda column: column.str.strip())
        empty = np.all([(cells[at] == "").to_numpy(bool) for at in cells], axis=0)
        again = np.all(
            [(cells[at] == "".join(titles[at : at + 1])).to_numpy(bool) for at in cells], 0
        )
        cells = cells[~(empty | again)] if (empty | again).any() else cells
        for row in cells.index[cells[0].str.match(_TOTALS)][:1]:
            raise ScenarioError(
                f"{self.where(row)}: {cells[0][row]!r} is not a data row; remove it"
            )
        for row in cells.index[(cells.loc[:, len(titles) :] != "").any(axis=1)][:1]:
            separator = self.header.separator
            problem = (
                f"more cells than the header's {len(titles)}; {separator!r} in one needs quotes"
            )
            raise ScenarioError(f"{self.where(row)}: {problem}")
        return cells

    def _reader(self, lines: Iterable[str]) -> Any:
        return csv.reader(lines, delimiter=self.header.separator)

    def _split(self, positions: set[int]) -> pd.DataFrame:
        """With the cells beyond the header too. Arrow leaves rows of another width to us."""
        first = next(self._reader([self._text[:9999].lstrip("\n").partition("\n")[0]]))
        width, beyond, odd = max(len(first), max(positions) + 1, 2), len(self.header.titles), {}
        wanted = sorted(positions.union(range(beyond, width)))

        def take(row: Any) -> str:
            odd[row.number - 1] = row.text
            return "skip"

        text, names = f"{self._text}\n{_END}".encode(), list(map(str, range(width)))
        cells = pyarrow.csv.read_csv(
            pa.BufferReader(text),
            # Without threads, the process can still fork safely.
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=len(text) + 1, column_names=names
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self.header.separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=take,
            ),
            pyarrow.csv.ConvertOptions(
                include_columns=[names[at] for at in wanted],
                column_types=dict.fromkeys(names, pa.string()),
            ),
        ).to_pandas(types_mapper=pd.ArrowDtype)
        last = len(cells) + len(odd) - 1
        if odd.pop(last, None) != _END:
            raise ScenarioError(f"{self.where(last)}: not valid CSV; is a quote left open?")
        cells = cells.set_axis(wanted, axis=1).set_axis(np.delete(np.arange(last), list(odd)))
        if not odd:
            return cells
        rows = (
            [*row[:beyond], *[""] * (beyond - len(row)), "".join(row[beyond:])]
            for row in self._reader(odd.values())
        )
        evened = pd.DataFrame(rows, list(odd))[[*positions, beyond]].astype(TEXT)
        return pd.concat([cells, evened]).fillna("").sort_index().sort_index(axis=1)
