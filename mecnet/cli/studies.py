"""What `mecnet compare` and `mecnet sweep` share."""

import contextlib
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mecnet.cli.terminal import print_table
from mecnet.errors import AgentError, printable

if TYPE_CHECKING:
    from mecnet.study import Findings

Workers = Annotated[
    int | None, typer.Option(metavar="W", help="Local processes; one per core by default.")
]
Cluster = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace the results of another study in DIR.")
]
Reuse = Annotated[
    bool, typer.Option("--reuse", help="Keep finished cells even where your own code ran in them.")
]
TrainingSlots = Annotated[
    int | None, typer.Option(metavar="N", help="The budget of each training; 200000 by default.")
]
TrainingSeeds = Annotated[
    int | None, typer.Option(metavar="K", help="Trainings of each learner; 3 by default.")
]

_MOST_ROWS = 60


def training_keys(slots: int | None, seeds: int | None) -> dict[str, int]:
    return {key: value for key, value in (("slots", slots), ("seeds", seeds)) if value is not None}


@contextlib.contextmanager
def conducting(out: Path | None) -> Iterator[None]:
    """Keeps standard output for the results. `finish` reports failed cells."""
    from mecnet.study import CellsFailed

    with warnings.catch_warnings(), contextlib.redirect_stdout(sys.stderr):
        warnings.simplefilter("ignore", CellsFailed)
        try:
            yield
        except KeyboardInterrupt:
            if out:
                print(
                    "Stopped. Repeat the command to go on from the finished cells; "
                    "add --reuse to keep those that ran your own code."
                )
            raise


def print_findings(findings: Findings) -> None:
    header, rows = findings.text_table(timed=not findings.axes)
    print(f"{printable(findings.title)}. {findings.method}\n")
    print_table(header, rows[:_MOST_ROWS])
    if len(rows) > _MOST_ROWS:
        print(f"... and {len(rows) - _MOST_ROWS} more rows")
    for note in findings.notes:
        print(f"\n{printable(note)}")
    if findings.folder:
        print(f"\nCells: {findings.ran} run, {findings.reused} reused.")
        print(f"Tables and figures are in {printable(findings.folder)}")


def finish(findings: Findings) -> None:
    from mecnet.study.studies import failures_in_words

    if findings.failures:
        where = f"; tracebacks are in {findings.folder / 'study.json'}" if findings.folder else ""
        count = len(findings.failures)
        raise AgentError(f"failed cells: {count}{where}\n{failures_in_words(findings.failures)}")
