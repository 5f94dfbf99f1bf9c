"""`mecnet train`."""

import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import mecnet
from mecnet.cli import options
from mecnet.cli.terminal import print_table, warn
from mecnet.errors import printable


def command(
    scenario: options.ScenarioName,
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="The folder for checkpoints and the curve.")
    ],
    agent: options.AgentName = None,
    minutes: Annotated[
        float | None, typer.Option(metavar="M", help="Wall time; 3 by default.")
    ] = None,
    slots: Annotated[int | None, typer.Option(metavar="N", help="Slots over all runs.")] = None,
    overrides: options.Overrides = None,
    seed: options.Seed = None,
    device: Annotated[str, typer.Option(metavar="D", help="For torch: cpu, cuda, ...")] = "cpu",
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on from DIR's last checkpoint.")
    ] = False,
) -> None:
    """Train a learner, and keep its best weights."""
    loaded = options.load_scenario(scenario, overrides, seed)
    from rich.progress import Progress

    from mecnet.engine.progress import compile_notice, stderr_options

    with compile_notice(), Progress(**stderr_options()) as bar:
        warn(mecnet.check(loaded))
        task = bar.add_task("Training", total=1)

        def report(spent: float, latest: dict[str, Any]) -> None:
            bar.update(task, completed=spent, description=f"Cost per task {_cost(latest)}")

        budget: dict[str, Any] = {"minutes": minutes, "slots": slots, "resume": resume}
        try:
            training = mecnet.train(
                loaded, agent or loaded.agent, out=out, device=device, report=report, **budget
            )
        except KeyboardInterrupt:
            print("Stopped. Add --resume to go on from the last checkpoint.", file=sys.stderr)
            raise
    rows = [
        (
            f"{point['seconds']:.0f}",
            f"{point['slots']:,}",
            _cost(point),
            _completed(point),
            "kept" * (point is training.best),
        )
        for point in training.record["curve"]
    ]
    print_table(("seconds", "slots", "validation cost per task", "completed (%)", ""), rows)
    folder = os.path.join(os.curdir, out)  # noqa: PTH118 (with ./, lest it be taken for a name)
    if ":" in (learner := training.record["agent"]["use"]):
        folder = f"{agent if agent and ':' in agent else learner}@{out}"
    print(f"\nTo run it, use --agent {printable(folder)}")


def _cost(point: dict[str, Any]) -> str:
    return "-" if point["cost_per_task"] is None else f"{point['cost_per_task']:.4g}"


def _completed(point: dict[str, Any]) -> str:
    return "-" if (share := point.get("completion_ratio")) is None else f"{100 * share:.1f}"
