"""The text below a header, split into cells by pandas."""

import csv
import io
import itertools
import re
from collections.abc import Collection
from pathlib import Path

import pandas as pd
import pyarrow as pa

from mecnet.datafiles.headers import Header
from mecnet.errors import ScenarioError

TEXT = pd.ArrowDtype(pa.string())
_TOTALS = r"(?i)^((grand |sub)?totals?|sum|average|mean):?$"
_AS_TEXT = {"dtype": object, "na_filter": False, "skip_blank_lines": False, "index_col": False}


class Rows:
    """One file. Its rows are numbered from 0 below the header, the empty ones too."""

    def __init__(self, path: Path, header: Header, text: str) -> None:
        text = "".join(text.split("\n", header.line)[header.line :])
        remark = rf'(?m)^"?#(?:[ \t{re.escape(header.separator)}].*)?$'
        self.path, self.header = path, header
        self._text = re.sub(remark, "", text) if "#" in text else text

    def where(self, row: int) -> str:
        """Counted only for a message, since a cell may span lines."""
        lines = (line[:9999] for line in io.StringIO(self._text))
        reader = csv.reader(lines, delimiter=self.header.separator, skipinitialspace=True)
        next(itertools.islice(reader, row, row), None)
        return f"{self.path}:{self.header.line + reader.line_num + 1}"

    def cells(self, positions: Collection[int], most_rows: int | None = None) -> pd.DataFrame:
        """Columns by position, without the rows that are empty or repeat the header."""
        titles, separator = self.header.titles, self.header.separator
        beyond = len(titles)  # a cell there shows that the separator is also within cells
        text = io.StringIO(separator.join(map(str, range(beyond + 1))) + "\n" + self._text)
        wanted = {"usecols": sorted({0, *positions, beyond}), "nrows": most_rows, **_AS_TEXT}
        try:
            cells = pd.read_csv(
                text, sep=separator.replace(" ", r"\s+"), skipinitialspace=True, **wanted
            )
        except pd.errors.ParserError as error:
            row = re.search(r"row (\d+)", str(error))
            where = self.where(int(row[1]) - 1) if row else self.path
            raise ScenarioError(f"{where}: not valid CSV; is a quote left open?") from None
        cells = cells.rename(columns=int).astype(TEXT).apply(lambda column: column.str.strip())
        again = (cells == [[*titles, ""][at] for at in cells]).all(axis=1)
        cells = cells[~((cells == "").all(axis=1) | again)]
        for row in cells.index[cells[0].str.match(_TOTALS)][:1]:
            raise ScenarioError(
                f"{self.where(row)}: {cells[0][row]!r} is not a data row; remove it"
            )
        for row in cells.index[cells[beyond] != ""][:1]:
            problem = f"more cells than the header's {beyond}; one with {separator!r} needs quotes"
            raise ScenarioError(f"{self.where(row)}: {problem}")
        return cells
