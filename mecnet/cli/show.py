"""`mecnet show`."""

from pathlib import Path
from typing import Annotated

import typer

import mecnet
from mecnet.cli import options
from mecnet.errors import printable


def command(
    scenario: options.ScenarioName,
    out: Annotated[
        Path,
        typer.Option("--out", "-o", metavar="FILE", help="A .png, .svg, .pdf, .html or .graphml."),
    ],
    overrides: options.Overrides = None,
    seed: options.Seed = None,
    title: Annotated[
        str | None, typer.Option(metavar="TEXT", help="By default, the scenario's name.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace FILE.")] = False,
) -> None:
    """Draw a map of a scenario or of a bare topology."""
    from mecnet.scenario.bare import load_layout
    from mecnet.scenario.loader import parse_override

    layout = load_layout(scenario, map(parse_override, overrides or ()), seed)
    title = Path(scenario).stem if title is None else title
    mecnet.show(layout, out, title=title, overwrite=overwrite)
    print(f"Written to {printable(out)}")
