"""Paths as they are stored: never absolute, so that a folder can be moved and shared."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

_ROOT = re.compile(r"(?<![\w.~/\\)}\]])(?:[A-Za-z]:)?[/\\](?=[^/\\\s])")
_SEPARATOR = re.compile(r"[/\\]")


def relative_path(path: str, folder: Path) -> str:
    """From `folder`, if `path` is absolute. It starts with a dot, lest it be taken for a name."""
    if not Path(path).is_absolute():
        return path
    real = Path(path).parent.resolve() / Path(path).name
    try:
        relative = Path(os.path.relpath(real, folder.resolve())).as_posix()
    except ValueError:  # on another drive
        return path
    return relative if relative.startswith("../") else f"./{relative}"


def absolute_path(path: str | os.PathLike[str], folder: Path) -> str:
    whole = (folder / Path(path).expanduser()).absolute()
    return str(whole.parent.resolve() / whole.name if ".." in whole.parts else whole)


def with_relative_paths(value: Any, folder: Path) -> Any:
    """JSON-like data, with every absolute path within its texts made relative to `folder`."""
    if isinstance(value, dict):
        return dict(with_relative_paths(list(value.items()), folder))
    if isinstance(value, list | tuple):
        return [with_relative_paths(item, folder) for item in value]
    if isinstance(value, str):
        return _replace_folders(value, lambda found: relative_path(found, folder) + "/")
    return value


def without_folders(text: str) -> str:
    """With every absolute path cut down to its file's name."""
    return _replace_folders(text, lambda _: "")


def _replace_folders(text: str, replacement: Callable[[str], str]) -> str:
    """A path may hold spaces, so its folder is the longest one that exists."""
    done, start = "", 0
    while root := _ROOT.search(text, start):
        end = root.end()
        for separator in _SEPARATOR.finditer(text, end):
            if not os.path.isdir(text[root.start() : separator.start()]):  # noqa: PTH112
                break
            end = separator.end()
        found = text[root.start() : end]
        done += text[start : root.start()] + (replacement(found) if end > root.end() else found)
        start = end
    return done + text[start:]
