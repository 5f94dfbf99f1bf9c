"""Whether a column that is not used could play a role that has none, by what it holds."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from mecnet.datafiles.table import NUMBER, Table, matches

_ROWS_SEEN = 100_000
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
        return bool((np.diff(np.sort(cells.astype("int64[pyarrow]").to_numpy(int))) != 1).any())
    filled = cells[~matches(cells, r"(?i)|nan?|n/a|null|none|-")]
    return bool(len(filled) and matches(filled, NUMBER).all())


def has_repeated_labels(cells: pd.Series) -> bool:
    """Names or whole numbers, which recur. A column with gaps names no row's device or class."""
    other = matches(cells, r"|[-+−]?\d*[.,]\d*[1-9]\d*([eE].*)?|\d+[-/:]\d+[-/:]\d.*|\d+:\d\d")
    return not other.any() and cells.nunique() < len(cells)


def may_name_series(name: str, cells: pd.Series, time_s: np.ndarray, values: np.ndarray) -> bool:
    """Whether the rows could be several devices', by this column.

    Whole numbers may as well be a speed or a height. So they count only if the rows make far more
    sense apart: from one label to the next, they leap in value, in time or in speed.
    """
    label, of_a_date = pd.factorize(cells)[0], re.fullmatch(r"(?i)'(year|month|day|hour)'", name)
    if not label.any() or not has_repeated_labels(cells) or of_a_date:
        return False
    if not is_numeric(cells) or (np.bincount(label) > 1).mean() < 0.75:
        return not is_numeric(cells) and bool((np.bincount(label)[label] > 1).mean() > 0.5)

    def steps(order: np.ndarray, between: bool) -> np.ndarray:
        chosen = (np.diff(label[order]) != 0) == between
        length = np.linalg.norm(np.diff(values[order], axis=0), axis=1)[chosen]
        seconds = np.diff(time_s[order])[chosen]
        return np.array([length, seconds, length / np.maximum(seconds, 1e-9)])

    seen_s = time_s[: len(label)]
    across = np.median(steps(np.argsort(seen_s), True), axis=1)
    usual = np.quantile(steps(np.lexsort((seen_s, label)), False), 0.9, axis=1)
    return bool(((across > _APART * usual) & ((usual > 0) | (seen_s.size > 20))).any())


def may_be(name: str, roles: Sequence[str]) -> str:
    """The message for a spare column that could play any of `roles`."""
    return (
        f"the column {name} may be the {' or the '.join(roles)}; beside `file`, say which, as in "
        f"`columns: {{{roles[0]}: {name}}}`, or write `columns: {{{': null, '.join(roles)}: null}}`"
    )
