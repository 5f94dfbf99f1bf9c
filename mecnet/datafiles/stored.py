"""What a data file held, as a value; and the exact copies of it that results keep."""

import dataclasses
import re
from pathlib import Path
from typing import Any

import numpy as np

from mecnet.errors import ScenarioError

FORMAT = "1"
DATA_COPY = re.compile(r"scenario\.(place|harvest|arrivals|mobility)-\d+\.csv")


@dataclasses.dataclass(frozen=True, eq=False)
class Stored:
    """A dataclass whose arrays are read-only and compare by value."""

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and all(
            np.array_equal(mine, vars(other)[name]) for name, mine in vars(self).items()
        )

    def __reduce__(self) -> tuple[type, tuple]:
        return type(self), tuple(vars(self).values())  # an unpickled array would be writeable


def write_table(path: Path, columns: dict[str, Any], **notes: Any) -> None:
    """Numbers that read back to the same bits, or pairs of indices and labels, below `notes`."""
    import pyarrow as pa
    from pyarrow import csv

    arrays = {
        name: pa.array(column[1]).take(column[0]) if isinstance(column, tuple) else column
        for name, column in columns.items()
        if (column[1] if isinstance(column, tuple) else column is not None)
    }
    remarks = (f" {k}={str(v).replace(' ', 'T')}" for k, v in notes.items() if v is not None)
    with path.open("wb") as file:
        file.write(f"# mecnet format={FORMAT}{''.join(remarks)}\n{','.join(arrays)}\n".encode())
        csv.write_csv(pa.table(arrays), file, csv.WriteOptions(include_header=False))


def read_notes(path: Path, start: str) -> dict[str, str]:
    """The notes in the `start` of a file that `write_table` wrote; of any other file, none."""
    line = re.search(r'(?m)^"?# mecnet (format=.*)', start)
    notes = dict(re.findall(r"(\w+)=([\w.:+-]+)", line[1])) if line else {}
    if notes and notes.get("format") != FORMAT:
        raise ScenarioError(f"{path}: expected format {FORMAT}; this one needs a later mecnet")
    return notes
