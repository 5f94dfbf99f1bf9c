"""Making a scenario ready to be sent to workers, with its data and its users' code."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mecnet.errors import ScenarioError
from mecnet.scenario import Scenario
from mecnet.scenario.own_code import check_own_code, own_code_digests
from mecnet.scenario.plugins import file_of, find_member
from mecnet.study.parcels import Parcel, apart, pack

NOT_OF_THE_WORLD = ("agent", "agents", "seed", "runs", "provenance")


def check_code(scenario: Scenario) -> dict[str, str]:
    """Returns the digests of that code."""
    with apart([file for file in scenario.code_files if file.is_file()]):
        check_own_code(scenario)
        return own_code_digests(scenario)


def pack_scenario(scenario: Scenario, files: Sequence[Path]) -> Parcel:
    """The world alone: agents and seeds travel apart. Its data files are in it since loading.

    A user's model or process may read `files`.
    """
    world = Scenario.model_validate({k: v for k, v in scenario if k not in NOT_OF_THE_WORLD})
    members = {
        name: find_member(name, "member", callable, ScenarioError)
        for name in world.own_code
        if not file_of(name)
    }
    parcel = pack(_World(world, members), [*world.code_files, *(files if world.own_code else ())])
    return parcel._replace(has_users_code=bool(world.own_code))


class _World:
    """Unpickles as the scenario, having brought along what it names as `module:Name`."""

    def __init__(self, scenario: Scenario, members: dict[str, Any]) -> None:
        self._arguments = scenario, members

    def __reduce__(self) -> tuple[Any, ...]:
        return _arrive, self._arguments


def _arrive(scenario: Scenario, members: dict[str, Any]) -> Scenario:
    for reference, member in members.items():
        module, _, name = reference.partition(":")
        if module == "__main__":  # the sender's script or notebook
            setattr(sys.modules[module], name, member)
    return scenario
