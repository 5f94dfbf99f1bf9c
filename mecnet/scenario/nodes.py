"""A tree of scenario values that remembers where each one was written."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from mecnet.errors import ScenarioError, nearest
from mecnet.scenario.kinds import PLACE_KINDS, superseded

Key = str | int


class Node(NamedTuple):
    """A scalar, a list of nodes or a dict of nodes. `line` is 0 outside a file."""

    value: Any
    source: str
    line: int = 0

    @classmethod
    def of(cls, value: Any, source: str) -> Node:
        """Wrap plain Python data."""
        if isinstance(value, np.ndarray | np.generic):
            value = value.tolist()
        if isinstance(value, Mapping):
            value = {str(key): cls.of(item, source) for key, item in value.items()}
        elif isinstance(value, list | tuple):
            value = [cls.of(item, source) for item in value]
        return cls(value, source)

    @property
    def where(self) -> str:
        return f"{self.source}:{self.line}" if self.line else self.source

    def plain(self) -> Any:
        """The data alone."""
        if isinstance(self.value, dict):
            return {key: node.plain() for key, node in self.value.items()}
        if isinstance(self.value, list):
            return [node.plain() for node in self.value]
        return self.value

    def find(self, path: Sequence[Key]) -> Node:
        """The node at `path`, or the deepest one on the way that exists."""
        node = self
        for key in path:
            if not isinstance(node.value, dict | list):
                break
            try:
                node = node.value[key]  # type: ignore[index]
            except LookupError, TypeError:
                break
        return node


def merge(base: Node | None, over: Node, key: str = "") -> Node:
    """`over` on top of `base`: mappings merge key by key, and anything else is replaced."""
    if base is None or not isinstance(base.value, dict) or not isinstance(over.value, dict):
        return over
    if key == "place":  # half of one placement and half of another is never meant
        return over
    merged = {name: merge(base.value.get(name), node, name) for name, node in over.value.items()}
    return over._replace(value=_updated(base.value, merged, key))


def override(base: Node | None, path: list[str], new: Node, key: str = "") -> Node:
    """`base` with `new` merged in at the dotted key that was split into `path`."""
    if not path:
        return merge(base, new, key)
    if base is not None and isinstance(base.value, list):
        if not path[0].isdecimal() or int(path[0]) >= len(base.value):
            raise ScenarioError(
                f"{new.where}: expected an index below {len(base.value)}, got {path[0]!r}"
            )
        items = list(base.value)
        items[int(path[0])] = override(items[int(path[0])], path[1:], new)
        return base._replace(value=items)
    another_kind = key == "place" and path[0] in PLACE_KINDS
    if (
        base is None
        or not isinstance(base.value, dict)
        or (another_kind and path[0] not in base.value)
    ):
        base = new._replace(value={})
    # A group's name may itself hold dots.
    parts = next((n for n in range(len(path), 1, -1) if ".".join(path[:n]) in base.value), 1)
    name = ".".join(path[:parts])
    if (
        key == "classes"
        and name not in base.value
        and path[parts:]
        and (match := nearest(name, base.value))
    ):
        # Every key of a class is optional, so nothing else would catch this.
        raise ScenarioError(f"{new.where}: no class named {name!r}; did you mean {match!r}?")
    child = override(base.value.get(name), path[parts:], new, name)
    return base._replace(value=_updated(base.value, {name: child}, key))


def _updated(old: dict[str, Node], new: dict[str, Node], section: str) -> dict[str, Node]:
    """Null removes a key. One that removes nothing stays, so that a misspelling is caught."""
    if section == "columns":  # there, null says that the file has no such column
        return old | new
    removed = {key for key, node in new.items() if node.value is None and key in old}
    removed |= superseded(section, old, new) - new.keys()
    return {key: node for key, node in (old | new).items() if key not in removed}
