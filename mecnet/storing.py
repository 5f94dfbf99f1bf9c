"""Files that appear whole or not at all, and folders that one command writes to at a time."""

import contextlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from mecnet.errors import UserError, WriteError

PARTIAL = ".partial-"  # before the name of whatever is still being written
_LOCK = PARTIAL + "lock"
_LITTER = (PARTIAL, ".DS_Store")


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    """Around a write: a failure names the file, as it would have been called in the end."""
    try:
        yield
    except WriteError:
        raise
    except OSError as error:
        final = Path(*(part for part in path.parts if not part.startswith(PARTIAL)))
        cause = os.strerror(error.errno) if error.errno else error
        raise WriteError(f"cannot write {final}: {cause}") from None


def write_atomically(path: Path, data: bytes) -> None:
    """A kill at any moment leaves the old file or the new one."""
    partial = path.with_name(PARTIAL + uuid.uuid4().hex)
    with writing(path):
        try:
            partial.write_bytes(data)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


@contextlib.contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Make `folder`, and keep other commands out of it. The lock ends with its process."""
    import filelock

    created, lock = not os.path.lexists(folder), filelock.FileLock(folder / _LOCK, timeout=0)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout:
        raise UserError(f"another command is writing to {folder}; choose another folder") from None
    except OSError as error:
        raise WriteError(f"cannot use {folder} as a folder: {error.strerror}") from None
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            (folder / _LOCK).unlink()
        lock.release()
        if created:
            with contextlib.suppress(OSError):
                folder.rmdir()  # only if nothing was written


def remove_partial(folder: Path) -> None:
    """What a killed command left behind. Only for a folder that is `claimed`."""
    for path in folder.glob(f"{PARTIAL}*"):
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        elif path.name != _LOCK:
            path.unlink(missing_ok=True)


def is_taken(folder: Path) -> bool:
    return any(not path.name.startswith(_LITTER) for path in folder.iterdir())


class RecordFile(NamedTuple):
    name: str
    kind: str  # of folder
    version: int
    absence: str  # what to say of a folder without it
    mistake: type[UserError] = UserError

    def read(self, folder: Path) -> dict[str, Any]:
        try:
            record = json.loads((folder / self.name).read_bytes())
        except (OSError, ValueError) as error:
            raise self.mistake(f"{folder} {self.absence}: {self.name}: {error}") from None
        version = record.get("format") if isinstance(record, dict) else None
        if version != self.version:
            raise self.mistake(
                f"{folder} has {self.kind} format {version!r}; this mecnet reads {self.version}"
            )
        return record

    def write(self, folder: Path, record: dict[str, Any]) -> None:
        text = json.dumps(record, indent=2, allow_nan=False)
        write_atomically(folder / self.name, f"{text}\n".encode())
