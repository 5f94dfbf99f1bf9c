"""Which class a training folder's weights belong to. The folder is data, and chooses no code."""

import sys
from collections.abc import Iterator
from pathlib import Path

from mecnet.control.learner import Learner
from mecnet.errors import AgentError
from mecnet.scenario.plugins import file_of, is_plugin


def loaded_learner(reference: str, folder: Path) -> type[Learner] | str:
    """The class, if the user has loaded it; for a file that they named, its reference again."""
    source, _, name = reference.rpartition(":")
    file = file_of(reference)
    for kind in reversed(list(_subclasses(Learner))):  # the newest, where a notebook redefined it
        module = sys.modules.get(kind.__module__)
        own_file = getattr(module, "__file__", None)
        same_file = file and own_file and Path(own_file).resolve() == file.resolve()
        if kind.__qualname__ == name and (same_file or kind.__module__ == source):
            return reference if is_plugin(kind.__module__) else kind
    raise AgentError(
        f"{folder} was trained with {reference}, which is not an installed agent; "
        f"if you trust that code, name it too: {reference}@{folder}"
    )


def _subclasses(kind: type[Learner]) -> Iterator[type[Learner]]:
    for child in kind.__subclasses__():
        yield child
        yield from _subclasses(child)
