"""The text below a header, split into columns of cells."""

import csv
import io
import re
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from mecnet.errors import ScenarioError
from mecnet.scenario.arrow import joined, matches, split_lines, to_arrow, to_numpy
from mecnet.scenario.headers import Header

_SUMMARY = r"((grand |sub)?totals?|sum|average|mean):?"
_MAX_MISSING_CELLS = 10**8


def read_rows(path: Path, text: str, header: Header) -> tuple[dict[str, pa.Array], np.ndarray]:
    """The cells of the header's columns, and the line of each row."""
    mark = f"\\x{ord(header.separator):02x}"
    lines = split_lines(text)[header.line - 1 :]
    if header.separator == " ":
        lines = _single_spaced(lines, text)
    if '"' in text:
        if ' "' in text:
            lines = pc.replace_substring_regex(lines, f'(^|{mark}) +"([^"])', r'\1"\2')
        if not matches(lines, '^[^"]*("[^"]*"[^"]*)*$').all():
            lines = _one_line_each(path, lines, header)
    empty_or_remark = rf'^[\s\x{{a0}}"{mark}]*$|^"?#[\s{mark}]|^```\w*\s*$'
    title_again = to_numpy(pc.starts_with(lines, lines[0].as_py()), np.uint8).view(bool)
    kept = np.flatnonzero(~(matches(lines, empty_or_remark) | title_again))
    if not kept.size:
        raise ScenarioError(f"{path}: no rows below the header")
    lines, numbers = lines.take(to_arrow(kept)), kept + header.line
    if (summary := matches(lines, rf'(?i)^[\s"]*{_SUMMARY}[\s"]*({mark}|$)')).any():
        row = summary.argmax()
        word = lines[row].as_py().split(header.separator)[0].strip('" \n')
        raise ScenarioError(f"{path}:{numbers[row]}: {word!r} is not a data row; remove it")
    try:
        return _split(lines, header), numbers
    except pa.ArrowInvalid:
        lines = _evened(path, lines, numbers, header, mark)
    try:
        return _split(lines, header), numbers
    except pa.ArrowInvalid as error:
        raise ScenarioError(f"{path}: not valid CSV: {str(error)[:200]!r}") from None


def _split(lines: pa.Array, header: Header) -> dict[str, pa.Array]:
    wanted = {name: str(column.position) for name, column in header.columns.items()}
    table = pyarrow.csv.read_csv(
        pa.BufferReader(joined(lines)),
        # Without threads, the process can still fork safely.
        pyarrow.csv.ReadOptions(
            column_names=list(map(str, range(header.width))), use_threads=False
        ),
        pyarrow.csv.ParseOptions(delimiter=header.separator),
        pyarrow.csv.ConvertOptions(
            include_columns=list(set(wanted.values())),
            column_types=dict.fromkeys(wanted.values(), pa.string()),
        ),
    )
    if len(table) != len(lines):
        raise pa.ArrowInvalid("a quote is not closed")
    return {
        name: pc.utf8_trim_whitespace(table[position].combine_chunks())
        for name, position in wanted.items()
    }


def _single_spaced(lines: pa.Array, text: str) -> pa.Array:
    if "  " in text or "\t" in text:
        lines = pc.replace_substring_regex(lines, r"[ \t]{2,}|\t", " ")
    return pc.replace_substring(pc.utf8_ltrim(lines, " "), " \n", "\n")


def _one_line_each(path: Path, lines: pa.Array, header: Header) -> pa.Array:
    """Put each row on its first line. A quote left open would swallow the rows below it."""
    text = io.StringIO(re.sub(r"(?m)^# .*", "#", joined(lines).to_pybytes().decode()))
    reader = csv.reader(text, delimiter=header.separator, strict=True)
    result = io.StringIO()
    writer = csv.writer(result, delimiter=header.separator, lineterminator="\n")
    done = 0
    try:
        for cells in reader:
            writer.writerow([cell.replace("\n", " ") for cell in cells])
            result.write("\n" * (reader.line_num - done - 1))
            done = reader.line_num
    except csv.Error as error:
        raise ScenarioError(
            f"{path}:{header.line + done}: not valid CSV ({error}); is a quote left open?"
        ) from None
    return split_lines(result.getvalue())


def _evened(
    path: Path, lines: pa.Array, numbers: np.ndarray, header: Header, mark: str
) -> pa.Array:
    """Give each row as many cells as the header, by adding or dropping empty ones at its end."""
    lines = pc.utf8_rtrim(lines, header.separator + " \n")
    unquoted = pc.replace_substring_regex(lines, f'(^|{mark})"(?:[^"]|"")*"', r"\1")
    cells = to_numpy(pc.count_substring(unquoted, header.separator), np.int64) + 1
    if (long := cells > header.width).any():
        row = long.argmax()
        raise ScenarioError(
            f"{path}:{numbers[row]}: {cells[row]} cells under a header of {header.width}; "
            f"a cell that holds {header.separator!r} needs quotes"
        )
    if (header.width - cells).sum() > _MAX_MISSING_CELLS:
        row = cells.argmin()
        raise ScenarioError(
            f"{path}:{numbers[row]}: {cells[row]} cells under a header of {header.width}"
        )
    padding = pc.binary_repeat(header.separator, to_arrow(header.width - cells))
    return pc.binary_join_element_wise(lines, padding, "\n", "")
