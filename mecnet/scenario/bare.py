"""Loading a topology that lacks what only a run needs, in order to draw it."""

from collections.abc import Iterable

from mecnet.scenario.loader import ScenarioLike, load_with, read_tree
from mecnet.scenario.nodes import Node, merge
from mecnet.scenario.schema import Scenario
from mecnet.scenario.strict import FrozenDict, validate

# Stand-ins, which make the file valid and change no position or link.
_RUN = {"slot": 1e-3, "slots": 1, "cost": {"drop": 0}}
_RADIO = {"radio": {"path_loss": {"exponent": 2, "gain_at_1m": 1}}}
_DEVICE = {
    "cpu": 1,
    "kappa": 0,
    "tx_power": 1,
    "tasks": {"probability": 0, "size": 1, "cycles_per_bit": 1},
}


def load_layout(
    scenario: ScenarioLike, overrides: Iterable[tuple[str, Node]] = (), seed: int | None = None
) -> Scenario:
    """A whole scenario as it is, or a bare topology as a scenario that is not fit to run.

    A bare topology may have no devices, or devices with no more than a count and a place.
    """
    overrides = [*overrides, *([] if seed is None else [("seed", Node.of(seed, "seed"))])]
    if isinstance(scenario, Scenario):
        return load_with(scenario, overrides)
    root = read_tree(scenario, overrides)
    empty = not _entries(root, "stations") and not _entries(root, "devices")
    if empty or {*_RUN, "devices"} <= root.value.keys():
        return validate(Scenario, root)
    return _completed(root)


def _completed(root: Node) -> Scenario:
    missing: dict[str, object] = {key: _RUN[key] for key in _RUN if key not in root.value}
    if "slots" in missing:
        root.value.pop("warmup", None)
    if "path_loss" not in _entries(root, "radio"):
        missing |= _RADIO
    groups = _entries(root, "devices")
    unloaded = [name for name in groups if "tasks" not in _entries(root, "devices", name)]
    root = merge(Node.of(missing, root.source), root)
    if root.value.get("devices", Node(None, "")).value:
        for name in unloaded:  # in place, which keeps the groups in their order
            groups[name] = merge(Node.of(_DEVICE, root.source), groups[name])
        return validate(Scenario, root)
    nobody = {"devices": {"nobody": _DEVICE | {"place": {"at": [[0, 0]]}}}}
    scenario = validate(Scenario, merge(root, Node.of(nobody, root.source)))
    return scenario.model_copy(update={"devices": FrozenDict()})


def _entries(node: Node, *path: str) -> dict[str, Node]:
    """The mapping at `path`; none if something else is there, which validation will report."""
    for key in path:
        node = _entries(node).get(key, Node(None, ""))
    return node.value if isinstance(node.value, dict) else {}
