"""Showing users' text as text."""

import sys
from collections.abc import Iterable, Sequence


def printable(text: object) -> str:
    """Spell out control characters, which a terminal would obey."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text))


def warn(findings: Iterable[object]) -> None:
    for finding in findings:
        print(f"warning: {printable(finding)}", file=sys.stderr)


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
