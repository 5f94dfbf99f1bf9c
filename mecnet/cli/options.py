"""The arguments that every command with a scenario takes."""

from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from mecnet.scenario import Scenario
    from mecnet.scenario.nodes import Node

ScenarioName = Annotated[
    str, typer.Argument(metavar="SCENARIO", help="A YAML file, or a name from `mecnet list`.")
]
AgentName = Annotated[
    str | None,
    typer.Option(
        "--agent",
        metavar="A",
        help="A name from `mecnet list`, file.py:Class, module:Class, a label under `agents:`, "
        "a trained folder, or file.py:Class@FOLDER.",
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
) -> Scenario:
    from mecnet.scenario.loader import load_with, parse_override

    nodes = [parse_override(assignment) for assignment in overrides or ()]
    return load_with(name, [*nodes, *seed_nodes(seed, runs).items()])


def seed_nodes(seed: int | None, runs: int | None) -> dict[str, Node]:
    """Those that were given, each naming its option as its source."""
    from mecnet.scenario.nodes import Node

    given = {"seed": seed, "runs": runs}.items()
    return {key: Node(value, f"--{key} {value}") for key, value in given if value is not None}
