"""YAML text to a tree of nodes.

PyYAML parses; the values are built here, because its own loaders read `1e-27` as text, `no` as
false and `010` as 8, keep the last of two equal keys, and expand aliases without limit.
"""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from mecnet.errors import ScenarioError
from mecnet.scenario.nodes import Node

MAX_DEPTH = 32
MAX_VALUES = 200_000

_WORDS = {"null": None, "~": None, "true": True, "false": False}
_INTEGER = re.compile(r"[-+]?\d[\d_]{0,40}(?<!_)")
_FLOAT = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


def read_yaml(text: bytes | str, source: str, *, numbered: bool = True) -> Node:
    """Parse one document. Without `numbered`, nodes carry no line, as befits `--set`."""
    reader = _Reader(yaml.parse(text, yaml.CBaseLoader), source, numbered)
    try:
        documents = [
            reader.node(next(reader.events), depth=0)
            for event in reader.events
            if isinstance(event, yaml.DocumentStartEvent)
        ]
    except yaml.MarkedYAMLError as error:
        context = f" ({error.context})" if error.context else ""
        if "any token" in str(error.problem):
            context = " (indent with spaces, not tabs; quote text that starts with a symbol)"
        if "\xa0".encode() in (text if isinstance(text, bytes) else text.encode(errors="replace")):
            context += " (the text has no-break spaces; replace them with plain ones)"
        raise reader.error(
            error.problem_mark, f"not valid YAML: {error.problem}{context}"
        ) from None
    except yaml.reader.ReaderError as error:
        raise ScenarioError(f"{source}: not UTF-8 text: {error.reason}") from None
    documents = [document for document in documents if document.value != ""]
    if len(documents) != 1:
        found = f"{len(documents)} YAML documents" if documents else "nothing"
        raise ScenarioError(f"{source}: expected one YAML value, found {found}")
    return documents[0]


def _scalar(event: yaml.ScalarEvent) -> Any:
    text = event.value
    if event.style or event.tag:
        return text
    if _INTEGER.fullmatch(text):
        return int(text.replace("_", ""))
    if _FLOAT.fullmatch(text):
        return float(text)
    return _WORDS.get(text.lower(), text)


class _Reader:
    def __init__(self, events: Iterator[Any], source: str, numbered: bool) -> None:
        self.events = events
        self._source = source
        self._numbered = numbered
        self._anchors: dict[str, tuple[Node, int]] = {}
        self._values = 0

    def error(self, mark: Any, problem: str) -> ScenarioError:
        return ScenarioError(f"{self._at(mark, None).where}: {problem}")

    def node(self, event: Any, depth: int) -> Node:
        if depth > MAX_DEPTH:
            raise self.error(event.start_mark, f"nested deeper than {MAX_DEPTH} levels")
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self.error(
                    event.start_mark, f"no anchor &{event.anchor} ends above this line"
                )
            node, size = self._anchors[event.anchor]
            self._count(size, event)
            return node
        if event.tag and not event.tag.endswith((":str", ":int", ":float", ":map", ":seq")):
            raise self.error(event.start_mark, f"the YAML tag {event.tag} is not supported")
        before = self._values
        self._count(1, event)
        if isinstance(event, yaml.ScalarEvent):
            value = _scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self.node(item, depth + 1) for item in self._children()]
        else:
            value = self._mapping(depth)
        node = self._at(event.start_mark, value)
        if event.anchor:
            self._anchors[event.anchor] = (node, self._values - before)
        return node

    def _mapping(self, depth: int) -> dict[str, Node]:
        entries: dict[str, Node] = {}
        for key in self._children():
            if not isinstance(key, yaml.ScalarEvent):
                raise self.error(key.start_mark, "expected a plain word as a key")
            if key.value in entries:
                first = f", first on line {entries[key.value].line}" if self._numbered else ""
                raise self.error(key.start_mark, f"{key.value}: duplicate key{first}")
            value = self.node(next(self.events), depth + 1).value
            if value == "":
                raise self.error(
                    key.start_mark,
                    f"{key.value}: expected a value (write null to remove a key; "
                    "a colon needs a space after it)",
                )
            entries[key.value] = self._at(key.start_mark, value)
        if inherited := entries.pop("<<", None):
            for parent in inherited.value if isinstance(inherited.value, list) else [inherited]:
                if not isinstance(parent.value, dict):
                    raise ScenarioError(f"{inherited.where}: <<: expected a mapping to merge")
                entries = parent.value | entries
        return entries

    def _children(self) -> Iterator[Any]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield event

    def _count(self, values: int, event: Any) -> None:
        self._values += values
        if self._values > MAX_VALUES:
            raise self.error(
                event.start_mark,
                f"more than {MAX_VALUES} values with aliases expanded; "
                "long lists of positions belong in a CSV file",
            )

    def _at(self, mark: Any, value: Any) -> Node:
        return Node(value, self._source, mark.line + 1 if self._numbered else 0)
