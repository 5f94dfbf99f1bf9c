"""Scenarios that earlier versions wrote, and that need help to mean what they meant."""

from pathlib import Path

from mecnet.scenario.nodes import Node, override
from mecnet.scenario.radio import LEAST_DEFAULT_REACH
from mecnet.scenario.schema import Scenario

_OF_THE_NETWORK = ("radio", "stations", "devices", "placement_seed")


def is_first_release_run(root: Node) -> bool:
    """Whether this is the scenario in the folder of a run of 0.1."""
    source = Path(root.source)
    return (
        "provenance" not in root.value
        and source.name == "scenario.yaml"
        and source.with_name("runs.parquet").exists()
        and not source.with_name("study.json").exists()
    )


def with_lasting_devices(root: Node) -> Node:
    """In 0.1, a traced device existed before its first row and after its last."""
    groups = root.find(["devices"]).plain()
    for name, group in groups.items() if isinstance(groups, dict) else ():
        mobility = group.get("mobility") if isinstance(group, dict) else None
        if isinstance(mobility, dict) and "file" in mobility and "stay" not in mobility:
            root = override(root, ["devices", name, "mobility", "stay"], Node(True, root.source))
    return root


def with_first_reach(scenario: Scenario) -> Scenario:
    """0.1 had a fixed default reach, which holds while its network stands."""
    if any(key.startswith(_OF_THE_NETWORK) for key in scenario.overrides):
        return scenario
    return scenario.with_default_reach(LEAST_DEFAULT_REACH)
