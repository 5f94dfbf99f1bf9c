"""The arguments that every command with a scenario takes."""

from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from mecnet.scenario import Scenario

ScenarioName = Annotated[
    str, typer.Argument(metavar="SCENARIO", help="A YAML file, or a name from `mecnet list`.")
]
AgentName = Annotated[
    str | None,
    typer.Option(
        "--agent",
        metavar="A",
        help="A name from `mecnet list`, file.py:Class, module:Class, or a label under `agents:`.",
    ),
]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a key: devices.phone.count=50."),
]
Seed = Annotated[int | None, typer.Option("--seed", metavar="S", help="The first run's seed.")]
Runs = Annotated[int | None, typer.Option("--runs", metavar="R", help="Run seeds S to S+R-1.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]


def load_scenario(
    name: str, overrides: list[str] | None, seed: int | None, runs: int | None = None
) -> "Scenario":
    from mecnet.scenario.loader import load_with, parse_override
    from mecnet.scenario.nodes import Node

    nodes = [parse_override(assignment) for assignment in overrides or ()]
    for key, value in (("seed", seed), ("runs", runs)):
        if value is not None:
            nodes.append((key, Node(value, f"--{key} {value}")))
    return load_with(name, nodes)
