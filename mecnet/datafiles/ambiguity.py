"""Whether a column that is not used could play a role that has none, by what it holds."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from mecnet.datafiles.table import NUMBER, Table, matches

_ROWS_SEEN, _FEW_ROWS = 100_000, 20
_APART = 3  # how many times a device's usual step it takes to tell two devices apart


def spare_columns(table: Table) -> Iterator[tuple[str, pd.Series]]:
    """The name and the first cells of each column that is not used. A copy of ours has none."""
    used = {found.position for found in table.header.columns.values()}
    if spare := [
        at for at in range(len(table.header.titles)) if at not in used and not table.notes
    ]:
        cells = table.files[0].cells(spare)[:_ROWS_SEEN]
        cells = cells.loc[cells.index.intersection(table.cells.index.get_level_values(1))]
        yield from ((table.header.name(at), cells[at]) for at in spare if (cells[at] != "").any())


def is_numeric(cells: pd.Series) -> bool:
    """Quantities, perhaps with gaps. Numbers that count the rows are none."""
    if len(cells) > 1 and matches(cells, r"\d{1,18}").all():
        numbers = cells.astype("int64[pyarrow]").to_numpy(int)
        if len(numbers) > _FEW_ROWS:  # then no quantity is such a run by chance, in any order
            return bool((np.diff(np.sort(numbers)) != 1).any())
        return bool(numbers[0] > 1 or (np.diff(numbers) != 1).any())
    filled = cells[~matches(cells, r"(?i)|nan?|n/a|null|none|-")]
    return bool(len(filled) and matches(filled, NUMBER).all())


def has_repeated_labels(cells: pd.Series) -> bool:
    """Names or whole numbers, which recur. A column with gaps names no row's device or class."""
    other = matches(cells, r"|[-+−]?\d*[.,]\d*[1-9]\d*([eE].*)?|\d+[-/:]\d+[-/:]\d.*|\d+:\d\d")
    return not other.any() and cells.nunique() < len(cells)


def may_name_series(name: str, cells: pd.Series, time_s: np.ndarray, values: np.ndarray) -> bool:
    """Whether the rows could be several devices', by this column.

    Whole numbers may as well be a speed or a height, and names that last long a status. So these
    count only if they take turns, or if from one to the next the rows leap in value, time or speed.
    """
    (label, names), seen_s = pd.factorize(cells), time_s[: len(cells)]
    of_a_date = re.fullmatch(r"(?i)'(year|month|day|hour|minute|second)'", name)
    if not label.any() or not has_repeated_labels(cells) or of_a_date:
        return False
    if (np.bincount(label)[label] > 1).mean() < 0.75:
        return False
    if len(label) > _FEW_ROWS + len(names) and (label[len(names) :] == label[: -len(names)]).all():
        return True
    lasting = len(label) > _FEW_ROWS and (np.diff(label[np.argsort(seen_s)]) != 0).mean() < 0.1
    if not (lasting or matches(cells, NUMBER).all()):
        return True

    def steps(order: np.ndarray, between: bool) -> np.ndarray:
        chosen = (np.diff(label[order]) != 0) == between
        length = np.linalg.norm(np.diff(values[order], axis=0), axis=1)[chosen]
        seconds = np.diff(time_s[order])[chosen]
        return np.array([length, seconds, length / np.maximum(seconds, 1e-9)])

    across = np.median(steps(np.argsort(seen_s), True), axis=1)
    usual = np.quantile(steps(np.lexsort((seen_s, label)), False), 0.9, axis=1)
    return bool(((across > _APART * usual) & ((usual > 0) | (seen_s.size > _FEW_ROWS))).any())


def may_be(name: str, roles: Sequence[str]) -> str:
    """The message for a spare column that could play any of `roles`."""
    return (
        f"the column {name} may be the {' or the '.join(roles)}; beside `file`, say which, as in "
        f"`columns: {{{roles[0]}: {name}}}`, or write `columns: {{{': null, '.join(roles)}: null}}`"
    )
