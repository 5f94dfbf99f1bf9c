"""`mecnet run`."""

import contextlib
import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import mecnet
from mecnet.cli import options
from mecnet.cli.terminal import print_means, seeds_of, warn
from mecnet.errors import printable


def command(
    scenario: options.ScenarioName,
    agent: options.AgentName = None,
    overrides: options.Overrides = None,
    seed: options.Seed = None,
    runs: options.Runs = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Write a result folder.")] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the result files in DIR.")
    ] = False,
    no_tasks: Annotated[
        bool, typer.Option("--no-tasks", help="Leave the task log out of DIR.")
    ] = False,
    workers: Annotated[
        int | None, typer.Option(metavar="W", min=1, help="Most threads; all cores by default.")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Run a scenario and summarize it."""
    loaded = options.load_scenario(scenario, overrides, seed, runs)
    from mecnet.engine.progress import compile_notice

    # An agent's own print() must not end up inside the JSON.
    with compile_notice(), contextlib.redirect_stdout(sys.stderr if as_json else sys.stdout):
        mecnet.make_agent(agent or loaded.agent, loaded)
        warn(mecnet.check(loaded))
        tasks = out is not None and not no_tasks
        result = mecnet.run(
            loaded, agent, tasks=tasks, out=out, overwrite=overwrite, progress=True, workers=workers
        )
    if as_json:
        print(json.dumps(result.summary, allow_nan=False))
        return
    _print_summary(scenario, result.summary)
    if out:
        print(f"\nWritten to {printable(out)}")


def _print_summary(scenario: str, summary: dict[str, Any]) -> None:
    from mecnet.results.labels import summary_rows

    title = f"{summary['agent']} on {scenario}: {summary['slots']} slots, {seeds_of(summary)}"
    print(f"{printable(title)} ({summary['elapsed_s']:.2f} s)\n")
    print_means(summary_rows(summary), summary["runs"])
