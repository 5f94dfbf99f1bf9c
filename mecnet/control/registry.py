"""Finding an agent by name, file or entry point, and giving it its settings."""

import functools
import importlib.metadata
import json
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from mecnet.control import checkpoints
from mecnet.control.agent import Agent
from mecnet.control.device_agent import DeviceAgent, Team, author
from mecnet.control.learner import Learner
from mecnet.control.trained import loaded_learner
from mecnet.errors import AgentError, suggest
from mecnet.scenario import Scenario, load
from mecnet.scenario.nodes import Node
from mecnet.scenario.plugins import Settings, find_member, signature_of, split_weights
from mecnet.scenario.provenance import warn_of_changes
from mecnet.scenario.strict import validate
from mecnet.scenario.writer import SCENARIO
from mecnet.sources import code_digest, digest_of

ENTRY_POINTS = "mecnet.agents"
UNRECORDED = "unrecorded"

AgentClass = type[Agent] | type[DeviceAgent]
AgentLike = str | Path | Agent | DeviceAgent | AgentClass


def registered() -> dict[str, importlib.metadata.EntryPoint]:
    """Every installed agent, by name."""
    points = _entry_points(*sys.path)
    return {point.name: point for point in sorted(points, key=lambda point: point.name)}


@functools.lru_cache(maxsize=4)
def _entry_points(*path: str) -> importlib.metadata.EntryPoints:
    """Reading every package's metadata takes longer than a short run."""
    return importlib.metadata.entry_points(group=ENTRY_POINTS)


def make_agent(agent: AgentLike, scenario: Scenario | None = None) -> Agent:
    """An `Agent` from an instance, a class or a name.

    A name is a registered one, `file.py:Class`, `module:Class`, a folder from `train`,
    `file.py:Class@folder` for the weights of your own learner, or a label under the `agents:` of
    `scenario`. Settings found there apply to names only.
    """
    if isinstance(agent, Path) and agent.is_dir():
        return _trained(None, agent.absolute(), scenario)
    if isinstance(agent, str | Path) and (training := _training(str(agent), scenario)):
        return _trained(*training, scenario)
    if isinstance(agent, str | Path):
        kind, settings = _resolve(str(agent), scenario)
        agent = _instantiate(kind, settings)
    elif isinstance(agent, type):
        agent = _instantiate(_agent_class(agent, agent.__name__), {})
    if not isinstance(agent, Agent | DeviceAgent):
        raise AgentError(f"expected an Agent, a DeviceAgent or a name, got {agent!r:.60}")
    _check_methods(agent)
    return Team(agent) if isinstance(agent, DeviceAgent) else agent


def make_learner(agent: AgentLike, scenario: Scenario) -> Learner:
    learner = make_agent(agent, scenario)
    if not isinstance(learner, Learner):
        raise AgentError(
            f"{type(author(learner)).__name__} cannot be trained: it is not a mecnet.Learner"
        )
    if learner.checkpoint:
        raise AgentError(f"{agent} is trained already; to go on, name its learner and resume")
    return learner


def _training(label: str, scenario: Scenario | None) -> tuple[str | None, Path] | None:
    """The learner, if the user named one, and the folder; None if this means no training."""
    entry = scenario.agents.get(label, {}) if scenario else {}
    named, name = split_weights(str(entry.get("use", label)))
    folder = Path(name).expanduser()
    if not named and (not os.path.isdir(folder) or name in registered()):  # noqa: PTH112 (long names)
        return None
    if entry.keys() - {"use"}:
        raise AgentError(f"agents.{label}: a trained agent keeps the settings it was trained with")
    return named, folder.absolute()


def _trained(named: str | None, folder: Path, scenario: Scenario | None) -> Learner:
    record = checkpoints.read_record(folder)
    entry = dict(record["agent"])
    recorded = entry.pop("use")
    wanted = named or (loaded_learner(recorded, folder) if ":" in recorded else recorded)
    kind = _find(wanted, {}) if isinstance(wanted, str) else wanted
    if not issubclass(kind, Learner):
        raise AgentError(f"{folder}: {kind.__name__} is not a mecnet.Learner")
    if scenario is None and (scenario := load(folder / SCENARIO)).own_code:
        raise AgentError(
            f"the scenario in {folder} would run {scenario.own_code[0]}; "
            "name a scenario yourself: make_agent(folder, scenario)"
        )
    learner = _instantiate(kind, entry)
    assert isinstance(learner, Learner)
    warn_of_changes(record.get("code", {}), learner_digest(learner), f"{folder} was trained")
    learner.restore(scenario, checkpoints.read_weights(folder / checkpoints.BEST), folder)
    learner.checkpoint = folder
    return learner


def learner_digest(learner: Learner) -> dict[str, str]:
    digest = code_digest(type(learner))
    return {"learner": digest} if digest else {}


def agent_digest(agent: Agent) -> str | None:
    """Of the user's code and of trained weights; None if it has neither."""
    own = author(agent)
    parts = [digest.encode()] if (digest := code_digest(type(own))) else []
    if isinstance(own, Learner) and own.checkpoint:
        parts.append(weights_digest(own).encode())
    return digest_of(parts)[:16] if parts else None


def weights_digest(learner: Learner) -> str:
    return digest_of(np.asarray(each).tobytes() for _, each in sorted(learner.weights().items()))


def wrapped_by(agent: Agent) -> list[Agent]:
    """The agents that it holds, alone or in a list or a mapping, and those that they hold."""
    found = {id(agent): agent}
    waiting = [agent]
    while waiting:
        for value in vars(author(waiting.pop())).values():
            held = list(value.values()) if isinstance(value, dict) else value
            for each in held if isinstance(held, list | tuple) else [held]:
                if isinstance(each, Agent) and id(each) not in found:
                    waiting.append(found.setdefault(id(each), each))
    return list(found.values())[1:]


def _check_methods(agent: Agent | DeviceAgent) -> None:
    deciding = {"decide": ["device"]} if isinstance(agent, DeviceAgent) else {"act": ["obs"]}
    for name, arguments in (deciding | {"reset": [], "observe": ["outcome"]}).items():
        try:
            signature_of(getattr(agent, name)).bind(*arguments)
        except TypeError:
            wanted = f"def {name}({', '.join(['self', *arguments])})"
            raise AgentError(f"{type(agent).__name__}.{name} must be `{wanted}`") from None


def check_settings(scenario: Scenario) -> None:
    """Validate all of `agents:`, since a misspelt name there would lose its settings unnoticed."""
    for label in scenario.agents:
        if not _training(label, scenario):
            _resolve(label, scenario)


def describe(agent: Agent, from_instance: bool) -> dict[str, Any]:
    """An entry for `agents:` that makes this agent again, or that says what it lacks for that."""
    own = author(agent)
    kind = type(own)
    reference = f"{kind.__module__}:{kind.__qualname__}"
    names = {point.value: name for name, point in registered().items()}
    file = getattr(sys.modules.get(kind.__module__), "__file__", None)
    if reference not in names and file and "." not in kind.__module__:
        reference = f"{Path(file).absolute()}:{kind.__qualname__}"
    if isinstance(own, Learner) and own.checkpoint:
        return {"use": f"{reference}@" * (reference not in names) + str(own.checkpoint)}
    entry: dict[str, Any] = {"use": names.get(reference, reference)}
    parameters = signature_of(kind).parameters.values() if from_instance else ()
    unrecorded = [each.name for each in parameters if each.kind != each.VAR_KEYWORD]
    for name in type(own.settings).model_fields:
        given, value = name in own.settings.model_fields_set, getattr(own.settings, name)
        if not given and isinstance(value, str | Path) and Path(value).is_absolute():
            continue  # the default will be worked out again, wherever the code is then
        try:
            value = own.settings.model_dump(include={name})
            entry |= json.loads(json.dumps(value, allow_nan=False, default=os.fspath))
        except TypeError, ValueError:
            unrecorded += [name] * given
    return entry | ({UNRECORDED: unrecorded} if unrecorded else {})


def _resolve(label: str, scenario: Scenario | None) -> tuple[AgentClass, dict[str, Any]]:
    labels = scenario.agents if scenario else {}
    written = scenario.written if scenario else Node({}, "")
    entry = labels.get(label, {})
    if label in labels:
        key = ["agents", label, *(["use"] if "use" in entry else [])]
        blame = f"{written.find(key).where}: {'.'.join(key)}: "
    else:
        named = written.find(["agent"])
        blame = f"{named.where}: agent: " if named.value == label else ""
    try:
        if UNRECORDED in entry:
            raise AgentError(
                f"this agent was made with arguments that were not recorded: {entry[UNRECORDED]}; "
                f"to use its defaults remove `{UNRECORDED}`, and to record them make them Settings"
            )
        kind = _find(str(entry.get("use", label)), {} if label in labels else labels)
    except AgentError as error:
        raise AgentError(f"{blame}{error}") from None
    node = written.find(["agents", label])
    if not isinstance(node.value, dict) or node.value.keys() != entry.keys():
        node = Node.of(entry, f"agent {label}")
    node = node._replace(value={key: item for key, item in node.value.items() if key != "use"})
    validate(kind.Settings, node, ["agents", label])
    return kind, node.plain()


def _instantiate(kind: AgentClass, settings: dict[str, Any]) -> Agent | DeviceAgent:
    try:
        signature_of(kind).bind(**settings)
    except TypeError as error:
        raise AgentError(
            f"cannot make {kind.__name__}: {error}; an __init__ of its own should take "
            "**settings and pass them to super().__init__"
        ) from None
    agent = kind(**settings)
    if settings.keys() - agent.settings.model_fields_set:  # its __init__ did not pass them on
        vars(agent)["settings"] = kind.Settings.model_validate(settings)
    return agent


def _find(name: str, labels: Mapping[str, Any]) -> AgentClass:
    if not name.rpartition(":")[0]:
        points = registered()
        if name in points:
            return _agent_class(points[name].load(), name)
        if name.endswith(".py"):
            raise AgentError(f"name the class too: {name}:ClassName")
        raise AgentError(f"no agent named {name!r}; {suggest(name, {**points, **labels})}")
    return _agent_class(find_member(name, "class", _is_agent_class, AgentError), name)


def _is_agent_class(value: Any) -> bool:
    return isinstance(value, type) and issubclass(value, Agent | DeviceAgent)


def _agent_class(value: Any, name: str) -> AgentClass:
    if not _is_agent_class(value):
        raise AgentError(f"{name} is not a subclass of mecnet.Agent or mecnet.DeviceAgent")
    if not (isinstance(value.Settings, type) and issubclass(value.Settings, Settings)):
        raise AgentError(f"the Settings of {name} must be `class Settings(mecnet.Settings)`")
    return value
