"""`mecnet report`."""

from pathlib import Path
from typing import Annotated

import typer

import mecnet
from mecnet.errors import printable


def command(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="The --out of run, compare, sweep or train.")
    ],
    out: Annotated[
        Path | None, typer.Option("--out", "-o", metavar="FILE", help="DIR/report.html by default.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace FILE.")] = False,
) -> None:
    """Make one page, which works offline, of a run, a comparison, a sweep or a training."""
    print(f"Written to {printable(mecnet.report(folder, out, overwrite=overwrite))}")
