"""Files that appear whole or not at all, and the JSON record that marks a kind of folder."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from mecnet.errors import UserError

PARTIAL = ".partial-"  # before the name of whatever is still being written


def write_atomically(path: Path, data: bytes) -> None:
    """A kill at any moment leaves the old file or the new one."""
    partial = path.with_name(PARTIAL + path.name)
    partial.write_bytes(data)
    partial.replace(path)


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
