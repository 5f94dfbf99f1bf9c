"""What a study asks for, from a YAML file or a dict."""

import contextlib
import itertools
import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, Field

from mecnet import units
from mecnet.datafiles.files import read_bytes
from mecnet.errors import ScenarioError, suggest
from mecnet.results.intervals import BOUND
from mecnet.results.study import Axis
from mecnet.scenario import Scenario, bundled
from mecnet.scenario.loader import MAX_MEGABYTES, load_with
from mecnet.scenario.nodes import Node
from mecnet.scenario.schema import Runs, Seed
from mecnet.scenario.strict import Strict, validate
from mecnet.scenario.yaml_reader import read_yaml
from mecnet.study.axes import AxisKeys, Text, describe_axis

FORMAT = 1
MAX_POINTS = 20_000
DEFAULT_RUNS = 10
DEFAULT_TRAINING_SLOTS = 200_000

Count = Annotated[units.Whole, units.POSITIVE]
Texts = Annotated[tuple[Text, ...], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]
StudyLike = str | os.PathLike[str] | Mapping[str, Any]


class TrainingKeys(Strict):
    slots: Count | None = None
    minutes: Annotated[units.Number, units.POSITIVE] | None = None
    seeds: Annotated[Count, Field(le=1000)] = 3
    per_point: bool = True


class StudyKeys(Strict):
    format: units.Whole = Field(FORMAT, ge=1, le=FORMAT)
    title: Text | None = None
    scenario: Any
    set: dict[str, Any] = Field(default_factory=dict)
    agents: Any
    baseline: Text | None = None
    axes: dict[str, AxisKeys] = Field(default_factory=dict)
    seed: Seed | None = None
    runs: Runs | None = None
    training: TrainingKeys = TrainingKeys()
    bound: bool = False
    metrics: Annotated[Texts, Field(min_length=1)] = (
        *("cost_per_task", "drop_ratio", "mean_delay_s", "energy_j"),
    )
    files: Texts = ()


class Point(NamedTuple):
    values: tuple[Any, ...]  # one for each axis
    scenario: Scenario


class Design:
    """A study with every point's scenario loaded, so that mistakes show before anything runs."""

    def __init__(self, written: Node, kind: str, name: str, folder: Path) -> None:
        self.written, self.kind, self.name, self.folder = written, kind, name, folder.absolute()
        self.keys = keys = validate(StudyKeys, written)
        self.agents, entries = self._agents()
        self.baseline = keys.baseline or next(iter(self.agents))
        if self.baseline not in self.agents:
            problem = f"not among the agents; {suggest(self.baseline, self.agents)}"
            raise self.error(["baseline"], problem)
        self.files = [self.folder / Path(file).expanduser() for file in keys.files]
        for file in self.files:
            if not file.is_file():
                raise self.error(["files"], f"no such file: {file}")
        self.training = keys.training
        if not (keys.training.slots or keys.training.minutes):
            self.training = keys.training.model_copy(update={"slots": DEFAULT_TRAINING_SLOTS})
        with contextlib.chdir(self.folder):  # paths in a file are relative to it
            self.base = self._base(entries)
            self.axes, self.points = self._points()
        self.seed = self.base.seed if keys.seed is None else keys.seed
        self.runs = keys.runs or (
            self.base.runs if "runs" in self.base.written.value else DEFAULT_RUNS
        )

    def error(self, path: list[Any], problem: str) -> ScenarioError:
        place = (self.written.find(path).where, ".".join(map(str, path)), problem)
        return ScenarioError(": ".join(filter(None, place)))

    def _agents(self) -> tuple[dict[str, Any], list[tuple[str, Node]]]:
        """Each label's agent, and the settings that go under the scenario's `agents:`."""
        node = self.written.find(["agents"])
        if isinstance(node.value, dict):
            given = list(node.value.items())
        else:
            items = node.value if isinstance(node.value, list) else [node]
            if isinstance(node.value, str):
                items = [node._replace(value=name.strip()) for name in node.value.split(",")]
            given = [(_label(item.value), item) for item in items]
        agents, entries = {}, []
        for label, item in given:
            if label in agents or label == BOUND:
                raise self.error(["agents"], f"{label!r} is taken; give each a label of its own")
            if not label or isinstance(item.value, list | bool | int | float):
                raise self.error(["agents"], "expected a list of names, or labels with settings")
            agents[label] = label if isinstance(item.value, dict | None) else item.value
            if isinstance(item.value, str | os.PathLike) and label != os.fspath(item.value):
                item = item._replace(value={"use": item._replace(value=os.fspath(item.value))})
                agents[label] = label
            if isinstance(item.value, dict) and item.value:
                entries.append(("agents", item._replace(value={label: item})))
        if not agents:
            raise self.error(["agents"], "expected at least one agent")
        return agents, entries

    def _base(self, entries: list[tuple[str, Node]]) -> Scenario:
        scenario = self.keys.scenario
        if not isinstance(scenario, Scenario | str | os.PathLike | Mapping):
            raise self.error(["scenario"], "expected a path, a bundled name or a mapping of keys")
        overrides = [(key, self.written.find(["set", key])) for key in self.keys.set]
        return load_with(scenario, overrides + entries)

    def _points(self) -> tuple[list[Axis], list[Point]]:
        given = self.keys.axes
        if (count := math.prod(len(axis.values) for axis in given.values())) > MAX_POINTS:
            raise self.error(["axes"], f"{count:,} points exceed the limit of {MAX_POINTS:,}")
        varied = [key for name, axis in given.items() for key in (name, *axis.along)]
        for key in varied:
            if key in ("seed", "runs", "agent") or varied.count(key) > 1:
                raise self.error(["axes", key], "the study varies this already")
        steps = [self._steps(key, axis) for key, axis in given.items()]
        scenarios = [
            load_with(self.base, itertools.chain(*overrides))
            for overrides in itertools.product(*steps)
        ]
        axes = [describe_axis(key, axis, scenarios[0]) for key, axis in given.items()]
        for axis in axes:
            if len(set(axis.values)) < len(axis.values):
                raise self.error(["axes", axis.key], "a value is there twice")
        places = itertools.product(*(axis.values for axis in axes))
        return axes, list(map(Point, places, scenarios, strict=True))

    def _steps(self, key: str, axis: AxisKeys) -> list[list[tuple[str, Node]]]:
        """The overrides for each of an axis's values."""
        node = self.written.find(["axes", key])
        lists = {key: node.find(["values"])} | {k: node.find(["with", k]) for k in axis.along}
        return [[(k, each.value[i]) for k, each in lists.items()] for i in range(len(axis.values))]


def _label(agent: Any) -> str:
    if isinstance(agent, str | os.PathLike):
        return os.fspath(agent)
    if isinstance(agent, dict | None):
        return ""
    return (
        agent.__name__
        if isinstance(agent, type)
        else type(getattr(agent, "prototype", agent)).__name__
    )


def bundled_studies() -> dict[str, Path]:
    folder = next(iter(bundled("scenarios").values())).parent / "studies"
    return {path.stem: path for path in sorted(folder.glob("*.yaml"), key=lambda path: path.stem)}


def read_design(study: StudyLike, changes: Mapping[str, Node]) -> Design:
    """`changes` replace the study's top-level keys, but add to its `set` and `training`."""
    if isinstance(study, Mapping):
        written, name, folder = Node.of(study, "study"), "sweep", Path()
    else:
        path, known = Path(study).expanduser(), bundled_studies()
        if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on overlong names)
            if str(study) not in known:
                hint = suggest(str(study), known)
                raise ScenarioError(f"no file or bundled study named {str(study)!r}; {hint}")
            path = known[str(study)]
        written = read_yaml(read_bytes(path, MAX_MEGABYTES), str(path))
        name, folder = path.stem, path.parent
    if not isinstance(written.value, dict) or written.value.keys() & {"slot", "devices", "extends"}:
        raise ScenarioError(
            f"{written.where}: expected a study, with `scenario`, `agents` and `axes`"
        )
    keys = dict(written.value)
    for key, node in changes.items():
        added = key in ("set", "training") and isinstance(keys.get(key, node).value, dict)
        keys[key] = node._replace(value=keys.get(key, node).value | node.value) if added else node
    return Design(written._replace(value=keys), "sweep", name, folder)
