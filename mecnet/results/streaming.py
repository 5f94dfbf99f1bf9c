"""Parquet files that grow as a run goes on."""

import contextlib
import tempfile
import threading
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

from mecnet.errors import UserError
from mecnet.results.tables import FORMAT, LABELS, MAY_BE_NULL, Columns
from mecnet.storing import writing


class TableFile:
    """Written a piece at a time, from any thread. By default, any column may have nulls."""

    def __init__(self, path: Path, nullable: Collection[str] | None = None) -> None:
        self._path, self._nullable = path, nullable
        self._writer: Any = None
        self._lock = threading.Lock()

    def append(self, columns: Columns) -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq

        nullable = columns if self._nullable is None else self._nullable
        arrays = {name: _arrow(name, values, name in nullable) for name, values in columns.items()}
        fields = [pa.field(name, array.type, name in nullable) for name, array in arrays.items()]
        table = pa.table(arrays, pa.schema(fields, {"mecnet_format": str(FORMAT)}))
        with self._lock, writing(self._path):
            if self._writer is None:
                # Dictionaries of numbers, and statistics, would each add a fifth to the time.
                texts = [f.name for f in fields if not pa.types.is_primitive(f.type)]
                self._writer = pq.ParquetWriter(
                    self._path,
                    table.schema,
                    use_dictionary=texts,
                    write_statistics=False,
                    write_batch_size=1 << 16,
                )
            self._writer.write_table(table)

    def close(self) -> None:
        with self._lock, writing(self._path):
            if self._writer is not None:
                self._writer.close()


def _arrow(name: str, values: np.ndarray, nullable: bool) -> Any:
    import pyarrow as pa

    if values.dtype.kind != "i":
        return pa.array(
            values, pa.string() if values.dtype == object else None, from_pandas=nullable
        )
    codes = pa.array(values, mask=values < 0 if nullable else None)
    return pa.DictionaryArray.from_arrays(codes, LABELS[name]) if name in LABELS else codes


def write_table(path: Path, columns: Columns) -> None:
    file = TableFile(path)
    file.append(columns)
    file.close()


class StreamedTables:
    """The files of the tables that were asked for: in `folder`, or else in a temporary one."""

    def __init__(self, folder: Path | None, tasks: bool, slots: bool) -> None:
        for name, wanted in (("tasks", tasks), ("slots", slots)):
            if not isinstance(wanted, bool):
                raise UserError(
                    f"{name}: expected True or False, for keeping that table, got {wanted!r}; "
                    "to change a scenario, use mecnet.load(scenario, {key: value})"
                )
        self.temporary = None
        if folder is None and (tasks or slots):
            self.temporary = tempfile.TemporaryDirectory(prefix="mecnet-")
            folder = Path(self.temporary.name)
        self.folder = folder
        self.files: dict[str, TableFile] = {}
        for name, wanted in (("tasks", tasks), ("slots", slots), ("records", slots)):
            if folder and wanted:
                nullable = MAY_BE_NULL if name == "tasks" else None
                self.files[name] = TableFile(folder / f"{name}.parquet", nullable)

    def close(self) -> None:
        with contextlib.ExitStack() as stack:  # all of them, even if one fails
            for file in self.files.values():
                stack.callback(file.close)
