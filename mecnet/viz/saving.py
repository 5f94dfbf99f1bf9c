"""Writing a map or a page where the user asked."""

import os
from pathlib import Path

from mecnet.errors import UserError
from mecnet.storing import write_atomically, writing


def free_path(out: str | os.PathLike[str], suffixes: tuple[str, ...], overwrite: bool) -> Path:
    """Check `out` before any time is spent on its content."""
    path = Path(out).expanduser().absolute()
    if path.suffix.lower() not in suffixes:
        raise UserError(f"{out}: expected a file name that ends in {', '.join(suffixes)}")
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on overlong names)
        raise UserError(f"{out} is a folder; expected a file name")
    if os.path.lexists(path) and not overwrite:
        raise UserError(f"{out} exists; choose another file, or ask to overwrite")
    return path


def save(path: Path, data: bytes) -> Path:
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, data)
    return path
