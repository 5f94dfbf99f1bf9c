"""What a scenario says of a data file."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from mecnet.errors import ScenarioError

MAX_FILES = 10_000


class Column(NamedTuple):
    column: str | int  # a title, or a position from 1
    unit: str | None = None


class Source(NamedTuple):
    paths: Sequence[Path]
    columns: Mapping[str, Column | None] = {}  # by role; None if the file has no such column
    dates: str | None = None  # day_first or month_first
    interval_s: float | None = None
    skip: int = 0


def expand(names: Sequence[str]) -> list[Path]:
    """Files, the files in folders, and those that patterns match; with p2 before p10."""
    paths: list[Path] = []
    for path in map(Path, names):
        found = [path]
        if path.is_dir() or (set("*?[") & set(str(path)) and not path.exists()):
            folder = next(each for each in (path, *path.parents) if each.is_dir())
            matched = folder.glob("*" if folder == path else str(path.relative_to(folder)))
            files = (f for f in matched if f.is_file() and f.name[0] != "." and f.stat().st_size)
            found = sorted(files, key=lambda f: re.sub(r"\d+", lambda n: n[0].zfill(20), str(f)))
        if not found:
            raise ScenarioError(f"no files at {path}")
        paths += found
    if len(paths) > MAX_FILES:
        raise ScenarioError(f"{len(paths)} files are more than the limit of {MAX_FILES}")
    return list(dict.fromkeys(paths))
