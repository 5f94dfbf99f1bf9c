"""Showing users' text as text."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any

from mecnet.errors import printable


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


def seeds_of(summary: dict[str, Any]) -> str:
    first, runs = summary["seed"], summary["runs"]
    return f"seed {first}" if runs == 1 else f"seeds {first} to {first + runs - 1}"


def print_means(rows: Iterable[tuple[str, dict[str, Any], str, float]], runs: int) -> None:
    """Each row is a label, a summary, its key, and the factor to the label's unit."""
    cells = (
        (label, _number(summary[key], factor, 4), _number(summary["ci95"][key], factor, 2))
        for label, summary, key, factor in rows
    )
    columns = 2 if runs == 1 else 3
    print_table(("per run", "mean", "± 95 %")[:columns], (row[:columns] for row in cells))
    if runs == 1:
        print("\nAdd --runs 10 for 95 % intervals.")


def _number(value: float | None, factor: float, digits: int) -> str:
    if value is None:
        return "-"
    value *= factor
    return f"{value:.0f}" if 10 ** (digits - 1) <= abs(value) < 1e12 else f"{value:.{digits}g}"
