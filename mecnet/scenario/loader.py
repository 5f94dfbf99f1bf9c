"""Finding a scenario, and applying `extends` and overrides to it."""

import functools
import importlib.resources
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from mecnet.datafiles.files import read_bytes
from mecnet.errors import ScenarioError, nearest
from mecnet.portable import absolute_path
from mecnet.scenario.kinds import MODELS
from mecnet.scenario.migrations import is_first_release_run, with_first_reach, with_lasting_devices
from mecnet.scenario.nodes import Node, merge, override
from mecnet.scenario.plugins import map_paths
from mecnet.scenario.schema import FORMAT, Scenario
from mecnet.scenario.strict import validate
from mecnet.scenario.yaml_reader import read_yaml

MAX_MEGABYTES = 8
MAX_FILES = 100

ScenarioLike = Scenario | str | os.PathLike[str] | Mapping[str, Any]


def bundled(kind: str) -> dict[str, Path]:
    """The bundled `"scenarios"` or `"topologies"`, by name."""
    folder = Path(str(importlib.resources.files(f"mecnet_{kind}")))
    return {path.stem: path for path in sorted(folder.glob("*.yaml"), key=lambda path: path.stem)}


def load(scenario: ScenarioLike, overrides: Mapping[str, Any] | None = None) -> Scenario:
    """Load a path, a bundled name, a dict or another `Scenario`.

    `overrides` maps dotted keys to values: `{"devices.phone.count": 20}`. Raises
    `ScenarioError`, naming the file, line and key of each problem.
    """
    nodes = [(key, Node.of(value, f"override {key}")) for key, value in (overrides or {}).items()]
    return load_with(scenario, nodes)


def parse_override(assignment: str) -> tuple[str, Node]:
    """Split the `KEY=VALUE` of `--set`, whose value is YAML."""
    key, equals, value = assignment.partition("=")
    if not equals or not key.strip():
        raise ScenarioError(f"--set {assignment}: expected KEY=VALUE, such as slots=500")
    return key.strip(), read_yaml(value, f"--set {assignment}", numbered=False)


def load_with(scenario: ScenarioLike, overrides: Iterable[tuple[str, Node]]) -> Scenario:
    """`load`, with overrides that know where they came from."""
    overrides = list(overrides)
    if isinstance(scenario, Scenario) and not overrides:
        return scenario
    root = read_tree(scenario, overrides)
    is_first = is_first_release_run(root)
    loaded = validate(Scenario, root := with_lasting_devices(root) if is_first else root)
    loaded._written = root
    earlier = scenario.overrides if isinstance(scenario, Scenario) else {}
    loaded._overrides = earlier | {key: node.plain() for key, node in overrides}
    return with_first_reach(loaded) if is_first else loaded


def read_tree(scenario: ScenarioLike, overrides: Iterable[tuple[str, Node]]) -> Node:
    """The merged values, with absolute paths, before any validation."""
    if isinstance(scenario, Scenario):
        root = scenario.written
        if not root.value:
            root = Node.of(scenario.model_dump(exclude_none=True), "scenario")
    elif isinstance(scenario, Mapping):
        root = _Extender().expand(Node.of(scenario, "scenario"), Path())
    else:
        root = _Extender().read(_locate(os.fspath(scenario), Path(), ""), "")
    for key, node in overrides:
        root = override(root, key.split("."), node)
    return _anchor_paths(root, Path())


def _locate(name: str, folder: Path, blame: str, but_not: Path | None = None) -> Path:
    path = folder / Path(name).expanduser()
    known = bundled("topologies") | bundled("scenarios")
    if name in known and not (os.path.isfile(path) and path != but_not):  # noqa: PTH113
        return known[name]
    if os.path.exists(path):  # noqa: PTH110 (Path.exists raises on overlong names)
        return path
    match = nearest(name, [*known, *(file.name for file in folder.glob("*.y*ml"))])
    hint = f"did you mean {match!r}?" if match else f"bundled: {', '.join(known)}"
    raise ScenarioError(f"{blame}no file or bundled scenario named {name!r}; {hint}")


class _Extender:
    """Reads a file and all that it extends."""

    def __init__(self) -> None:
        self._open: list[Path] = []
        self._files = 0

    def read(self, path: Path, blame: str) -> Node:
        if path.resolve() in self._open:
            chain = " → ".join(file.name for file in (*self._open, path))
            raise ScenarioError(f"{blame}a cycle: {chain}")
        self._files += 1
        if self._files > MAX_FILES:
            raise ScenarioError(f"{blame}more than {MAX_FILES} files")
        self._open.append(path.resolve())
        root = self.expand(read_yaml(read_bytes(path, MAX_MEGABYTES), str(path)), path.parent)
        self._open.pop()
        return root

    def expand(self, root: Node, folder: Path) -> Node:
        if not isinstance(root.value, dict):
            raise ScenarioError(f"{root.where}: expected a mapping of keys, such as `slot: 4 ms`")
        version = root.value.get("format")
        if version and version.value not in (FORMAT, str(FORMAT)):
            raise ScenarioError(
                f"{version.where}: format: expected {FORMAT}, got {version.plain()!r}; "
                "a file from a later mecnet needs an upgrade of mecnet"
            )
        own = dict(root.value)
        extends = own.pop("extends", Node([], root.source))
        blame = f"{extends.where}: extends: "
        base = None
        for parent in extends.value if isinstance(extends.value, list) else [extends]:
            if not isinstance(parent.value, str):
                raise ScenarioError(f"{blame}expected a path or a bundled name, or a list of them")
            path = _locate(parent.value, folder, blame, but_not=Path(root.source))
            base = merge(base, self.read(path, blame))
        return merge(base, _anchor_paths(root._replace(value=own), folder))


def _anchor_paths(node: Node, folder: Path, path: tuple[str, ...] = ()) -> Node:
    """Make paths absolute, since they are relative to the file that holds them."""
    anchor = functools.partial(absolute_path, folder=folder)
    match path, node.value:
        case _, dict(entries):
            anchored = {k: _anchor_paths(v, folder, (*path, k)) for k, v in entries.items()}
            return node._replace(value=anchored)
        case ("processes",), list(items):
            # In the long form, so that an override can reach the settings of any process.
            whole = (
                each if isinstance(each.value, dict) else each._replace(value={"use": each})
                for each in items
            )
            return node._replace(value=[_anchor_paths(item, folder, path) for item in whole])
        case ("stations" | "devices", *_, "file"), list(items):
            return node._replace(value=[_anchor_paths(item, folder, path) for item in items])
        case ("stations" | "devices", *_, section, "file"), str() | os.PathLike():
            if section == "place" or section in MODELS:
                return node._replace(value=anchor(node.value))
        case ("agent",) | ("agents", _, "use") | ("processes", "use"), str(name):
            return node._replace(value=map_paths(name, anchor))
        case (*_, section, "model"), str(name) if section in MODELS and ".py:" in name:
            return node._replace(value=map_paths(name, anchor))
    return node
