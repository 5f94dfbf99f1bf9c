"""Showing users' text as text."""

import contextlib
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from mecnet.errors import CodeChanged, printable

if TYPE_CHECKING:
    from mecnet.results.labels import Row


def warn(findings: Iterable[object]) -> None:
    for finding in findings:
        print(f"warning: {printable(finding)}", file=sys.stderr)


@contextlib.contextmanager
def plain_warnings() -> Iterator[None]:
    """Ours are shown once each, and without a line of our source."""
    said: set[str] = set()
    usual = warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *where: Any) -> None:
        if category is not CodeChanged:
            usual(message, category, *where)
        elif str(message) not in said:
            said.add(str(message))
            warn([message])

    with warnings.catch_warnings():
        warnings.showwarning = show  # type: ignore[assignment]
        yield


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], numeric: bool = True
) -> None:
    from rich.box import SIMPLE_HEAD
    from rich.console import Console
    from rich.table import Table

    table = Table(box=SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, title in enumerate(header):
        justify = "right" if numeric and index else "left"
        table.add_column(printable(title), justify=justify, overflow="fold")  # type: ignore[arg-type]
    for row in rows:
        table.add_row(*map(printable, row))
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 1000  # a file or a pipe has no edge to wrap at
    console.print(table)


def seeds_of(summary: dict[str, Any]) -> str:
    from mecnet.results.captions import seeds_text

    return seeds_text(summary["seed"], summary["runs"])


def print_means(rows: Iterable[Row], runs: int) -> None:
    from mecnet.results.captions import rounded
    from mecnet.results.labels import means_table

    def number(value: float | None, factor: float, digits: int) -> str:
        return "-" if value is None else rounded(value * factor, digits)

    print_table(*means_table(rows, runs, number))
    if runs == 1:
        print("\nAdd --runs 10 for 95 % intervals.")
