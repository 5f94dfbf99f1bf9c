"""Making each of a study's agents ready to be sent to workers."""

import copy
import functools
import json
import os
import pickle
import sys
from pathlib import Path
from typing import Any, NamedTuple

from mecnet.control import Agent, Learner, make_agent
from mecnet.control.device_agent import author
from mecnet.control.registry import (
    agent_digest,
    check_settings,
    describe,
    registered,
    weights_digest,
)
from mecnet.errors import AgentError
from mecnet.origins import OWN_PACKAGES, is_library
from mecnet.portable import absolute_path
from mecnet.scenario import Scenario
from mecnet.scenario.plugins import file_of, map_paths, split_weights
from mecnet.sources import package_digest
from mecnet.study.cells import Recipe
from mecnet.study.design import Design
from mecnet.study.parcels import Parcel, apart, pack


class Entrant(NamedTuple):
    parcel: Parcel  # of a `Recipe`
    learns: bool  # whether it must be trained first
    is_path: bool  # whether its label is a file or a folder
    description: dict[str, Any]  # its entry for `agents:`, with every setting
    digest: str | None  # see `agent_digest`
    identity: Any  # what tells an instance, or trained weights, from others of its class

    @classmethod
    def of(cls, agent: Agent, parcel: Parcel, is_path: bool, identity: Any = None) -> Entrant:
        learns = isinstance(agent, Learner) and not agent.ready
        description = describe(agent, from_instance=identity is not None)
        if isinstance(agent, Learner) and agent.checkpoint:
            identity = weights_digest(agent)
        return cls(parcel, learns, is_path, description, agent_digest(agent), identity)


class Entrants:
    """Loads and checks an agent once for each of its different settings."""

    def __init__(self, design: Design) -> None:
        self._design, self._registered = design, registered()
        self._made: dict[tuple[str, str], Entrant] = {}
        self._checked: set[str] = set()

    def at(self, label: str, scenario: Scenario) -> Entrant:
        agents = self._design.agents
        for other, entry in scenario.agents.items():  # a misspelt label would lose its settings
            if other not in agents and (text := repr((other, entry))) not in self._checked:
                self._checked.add(text)
                with apart(_source_of(str(entry.get("use", other)))):
                    check_settings(scenario.model_copy(update={"agents": {other: entry}}))
        key = label, json.dumps(scenario.agents, default=repr)
        if key not in self._made:
            make = self._named if isinstance(agents[label], str | os.PathLike) else self._given
            self._made[key] = make(label, scenario)
        return self._made[key]

    def _named(self, label: str, scenario: Scenario) -> Entrant:
        entry = dict(scenario.agents.get(label, {}))
        use, name = str(entry.get("use", label)), label
        is_path = not entry and label not in self._registered and label not in scenario.agents
        if is_path:
            beside = functools.partial(absolute_path, folder=self._design.folder)
            is_folder = os.path.isdir(beside(label))  # noqa: PTH112 (overlong names)
            use = name = beside(label) if is_folder else map_paths(label, beside)
        with apart(_source_of(use)):
            agent = make_agent(name, scenario)
            if isinstance(agent, Learner) and agent.checkpoint:
                parcel = self._pack(label, agent, Recipe(agent, {}), scenario)
                return Entrant.of(agent, parcel, is_path)
            if _is_parallel(agent) and "workers" not in entry:
                entry["workers"] = 1
                agent.settings = agent.settings.model_copy(update={"workers": 1})
            # A class that can be imported brings its module along, wherever that is.
            kind = None if _source_of(use) else type(author(agent))
            recipe = Recipe("agent", {"agent": entry | {"use": use}}, kind)
            parcel = self._pack(label, agent, recipe, scenario, *_source_of(use))
            return Entrant.of(agent, parcel, is_path)

    def _given(self, label: str, scenario: Scenario) -> Entrant:
        given, settings = self._design.agents[label], scenario.agents.get(label, {})
        if settings and not isinstance(given, type):
            raise AgentError(
                f"agents.{label}: settings apply to a class or a name, not an instance"
            )
        agent = make_agent(given(**settings) if settings else given, scenario)
        learns = isinstance(agent, Learner) and not agent.ready
        own = copy.copy(author(agent))
        for left_over in ("network", "rngs", "_recorder"):  # from an earlier run
            vars(own).pop(left_over, None)
        if learns and _is_parallel(agent) and "workers" not in own.settings.model_fields_set:
            own.settings = own.settings.model_copy(update={"workers": 1})
        parcel = self._pack(label, agent, Recipe(own, {}), scenario)
        identity = None if isinstance(given, type) else vars(own)
        return Entrant.of(make_agent(own), parcel, False, identity)

    def _pack(
        self, label: str, agent: Agent, recipe: Recipe, scenario: Scenario, *files: Path
    ) -> Parcel:
        kinds = type(author(agent)).__mro__
        packages = {kind.__module__.partition(".")[0] for kind in kinds} - {
            "builtins",
            *OWN_PACKAGES,
        }
        if packages:  # a user's agent may read files, or wrap an agent that has settings here
            wrapped = {
                name: entry
                for name, entry in scenario.agents.items()
                if name not in self._design.agents
                or (name != label and entry.get("use", name) in self._registered)
            }
            uses = (str(entry.get("use", name)) for name, entry in wrapped.items())
            files = (*files, *self._design.files, *(f for use in uses for f in _source_of(use)))
            recipe = recipe._replace(entries=wrapped | recipe.entries)
        try:
            parcel = pack(recipe, files)
        except (pickle.PicklingError, TypeError, RecursionError) as error:
            raise AgentError(
                f"agent {label} cannot be sent to a worker process: {error}; "
                "make such things in reset()"
            ) from None
        installed = sorted(name for name in packages if _is_installed(name))
        return parcel._replace(key=parcel.key + package_digest(*installed))


def _is_parallel(agent: Agent) -> bool:
    """Workers that race each other never train the same weights twice."""
    return isinstance(agent, Learner) and "workers" in type(agent.settings).model_fields


def _is_installed(package: str) -> bool:
    return is_library(getattr(sys.modules.get(package), "__file__", None) or "")


def _source_of(use: str) -> list[Path]:
    file = file_of(split_weights(use)[0] or use)
    return [file] if file and file.is_file() else []
