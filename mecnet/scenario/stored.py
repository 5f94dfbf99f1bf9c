"""What a data file held, as a value; and the exact copies of it that results keep."""

import dataclasses
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from mecnet.errors import ScenarioError

FORMAT = "1"

Labels = tuple[np.ndarray, tuple[str, ...]]  # each row's index into the names, and the names


@dataclasses.dataclass(frozen=True, eq=False)
class Stored:
    """A dataclass whose arrays are read-only and compare by value."""

    def __post_init__(self) -> None:
        for value in self._values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and all(
            np.array_equal(mine, theirs) if isinstance(mine, np.ndarray) else mine == theirs
            for mine, theirs in zip(self._values(), other._values(), strict=True)
        )

    def __reduce__(self) -> tuple[type, tuple]:
        return type(self), self._values()  # an unpickled array would be writeable

    def _values(self) -> tuple:
        return tuple(getattr(self, field.name) for field in dataclasses.fields(self))


def write_table(path: Path, columns: Mapping[str, np.ndarray | Labels], **notes: Any) -> None:
    """Write numbers that read back to the same bits, below a line of `notes`."""
    import pyarrow as pa
    import pyarrow.csv

    from mecnet.scenario.arrow import to_arrow

    arrays = {}
    for name, column in columns.items():
        if isinstance(column, np.ndarray):
            arrays[name] = to_arrow(column)
        elif column[1]:
            arrays[name] = pa.array(column[1]).take(to_arrow(column[0]))
    remarks = "".join(f" {key}={value}" for key, value in notes.items() if value is not None)
    with path.open("wb") as file:
        file.write(f"# mecnet format={FORMAT}{remarks}\n{','.join(arrays)}\n".encode())
        table = pa.Table.from_arrays(list(arrays.values()), list(arrays))
        pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(include_header=False))


def read_notes(path: Path, start: str) -> dict[str, str]:
    """The notes in the `start` of a file that `write_table` wrote; of any other file, none."""
    line = re.search(r'(?m)^"?# mecnet (format=.*)', start)
    notes = dict(re.findall(r"(\w+)=([\w.:+-]+)", line[1])) if line else {}
    if notes and notes.get("format") != FORMAT:
        raise ScenarioError(
            f"{path}: expected format {FORMAT}; a file from a later mecnet needs an upgrade"
        )
    return notes
