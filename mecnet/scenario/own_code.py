"""Checking the classes and functions that a scenario names, which means running their files."""

import contextlib
import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from mecnet.errors import ScenarioError
from mecnet.scenario.nodes import Key, Node
from mecnet.scenario.plugins import find_member, signature_of
from mecnet.scenario.schema import OwnProcess, Scenario
from mecnet.scenario.strict import validate
from mecnet.sources import code_digest


def check_own_code(scenario: Scenario) -> None:
    """Raise a `ScenarioError` with file and line for a model or a process that cannot be used."""
    for key, section in scenario.sections.items():
        if section.is_own:
            with _blaming(scenario, (*key, "model")):
                kind = section.own_class()
            node = scenario.written.find([*key, "settings"])
            if node.plain() != section.settings:
                node = Node.of(section.settings or {}, node.where)
            validate(kind.Settings, node, (*key, "settings"))
    for number, process in enumerate(scenario.processes):
        with _blaming(scenario, ("processes", number)):
            own_process(process)


def own_code_digests(scenario: Scenario) -> dict[str, str]:
    """Of the user's models and processes, by their keys."""
    code: dict[str, Any] = {
        ".".join(k): each.own_class() for k, each in scenario.sections.items() if each.is_own
    }
    code |= {f"processes.{n}": own_process(each) for n, each in enumerate(scenario.processes)}
    return {key: digest for key in code if (digest := code_digest(code[key]))}


def own_process(process: OwnProcess) -> Callable[..., Any]:
    function = find_member(process.use, "function", inspect.isgeneratorfunction, ScenarioError)
    if not inspect.isgeneratorfunction(function):
        raise ScenarioError(f"{process.use} must be a function that yields SimPy events")
    try:
        signature_of(function).bind("sim", **process.settings or {})
    except TypeError as error:
        raise ScenarioError(f"{process.use} must take `sim` and its settings: {error}") from None
    return function


@contextlib.contextmanager
def _blaming(scenario: Scenario, key: Sequence[Key]) -> Iterator[None]:
    try:
        yield
    except ScenarioError as error:
        where = scenario.written.find(key).where
        raise ScenarioError(f"{where}: {'.'.join(map(str, key))}: {error}") from None
