"""The `mecnet` command. Each command imports the simulator only when it runs."""

import gc
import signal
import sys
from typing import Annotated

import typer

import mecnet
from mecnet.cli import bound, check, compare, listing, new, report, run, show, sweep, train
from mecnet.cli.mistakes import explain
from mecnet.cli.terminal import plain_warnings

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("run")(run.command)
app.command("train")(train.command)
app.command("compare")(compare.command)
app.command("sweep")(sweep.command)
app.command("bound")(bound.command)
app.command("show")(show.command)
app.command("report")(report.command)
app.command("check")(check.command)
app.command("list")(listing.command)
app.add_typer(new.app, name="new")


def _version(asked: bool) -> None:
    if asked:
        print(f"mecnet {mecnet.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Emulate mobile edge computing, with radio and batteries."""


def main(arguments: list[str] | None = None) -> None:
    # Exit in an orderly way when a job scheduler says so, which removes unfinished results.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    gc.set_threshold(100_000)  # importing and compiling make many objects, and little garbage
    try:
        with plain_warnings():
            app(arguments, prog_name="mecnet")
    except Exception as error:
        if (message := explain(error)) is None:
            raise
        print(message, file=sys.stderr)
        raise SystemExit(2) from None
