"""What a run returns."""

import copy
import functools
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from mecnet.errors import UserError
from mecnet.results.summary import mean_and_interval, ratio
from mecnet.results.tables import FORMAT
from mecnet.scenario import Scenario, load
from mecnet.storing import RecordFile

if TYPE_CHECKING:
    import pandas as pd

SUMMARY = "summary.json"
SUMMARY_FILE = RecordFile(SUMMARY, "result", FORMAT, "holds no finished result")
# Each table, and the columns that order its rows.
TABLES = {
    "tasks": ["run", "arrived_s", "device", "sequence"],
    "slots": ["run", "slot"],
    "records": ["run", "slot"],
    "positions": ["run"],
    "frames": ["slot"],
    "delays": ["from_s"],
    "runs": ["run"],
}


class Result:
    """A summary, and the tables that were asked for, which are read from disk on first use."""

    def __init__(
        self,
        summary: dict[str, Any],
        per_run: dict[str, np.ndarray],
        scenario: Scenario | None,
        folder: Path | None,
        temporary: object = None,
    ) -> None:
        self.summary = summary
        self.per_run = per_run  # the summary's metrics, as arrays with an entry per run
        self.folder = folder
        self._stored_summary = copy.deepcopy(summary)
        self._temporary = temporary  # a temporary folder lasts as long as its result
        if scenario:
            self.scenario = scenario

    def __getstate__(self) -> dict[str, Any]:
        """A temporary folder does not travel, so its tables do."""
        if self._temporary is None or self.folder is None:
            return vars(self) | {"_temporary": None}
        tables = {path.stem: getattr(self, path.stem) for path in self.folder.glob("*.parquet")}
        return vars(self) | tables | {"_temporary": None, "folder": None}

    @functools.cached_property
    def scenario(self) -> Scenario:
        """With the seed, the runs and the agent that were used."""
        return load(Path(self.folder or "") / "scenario.yaml")

    @functools.cached_property
    def tasks(self) -> pd.DataFrame:
        """A row per task."""
        return self._table("tasks", "pass tasks=True")

    @functools.cached_property
    def slots(self) -> pd.DataFrame:
        """A row per run and slot."""
        return self._table("slots", "pass slots=True")

    @functools.cached_property
    def records(self) -> pd.DataFrame:
        """A row per run and call of the agent's `record`."""
        return self._table("records", "pass slots=True, with an agent that calls record()")

    @functools.cached_property
    def positions(self) -> pd.DataFrame:
        """A row per run and node."""
        return self._table("positions", "pass out=FOLDER")

    @functools.cached_property
    def frames(self) -> pd.DataFrame:
        """A row per node and sampled slot of the first run."""
        return self._table("frames", "pass out=FOLDER")

    @functools.cached_property
    def delays(self) -> pd.DataFrame:
        """A row per bin of delay, with the completed tasks of all runs."""
        return self._table("delays", "pass out=FOLDER")

    def _table(self, name: str, remedy: str) -> pd.DataFrame:
        if self.folder is None or not (self.folder / f"{name}.parquet").exists():
            raise UserError(f"this result has no {name} table; to keep one, {remedy}")
        if (self.folder / SUMMARY).exists() and SUMMARY_FILE.read(
            self.folder
        ) != self._stored_summary:
            raise UserError(f"{self.folder} has been overwritten by another result")
        return _read_table(self.folder, name)

    def __repr__(self) -> str:
        shown = ("agent", "runs", "cost_per_task", "completion_ratio", "drop_ratio", "mean_delay_s")
        return f"Result({', '.join(f'{key}={self.summary[key]!r}' for key in shown)})"


def read_result(folder: str | os.PathLike[str]) -> Result:
    """Open a folder that `mecnet run --out` or `mecnet.run(out=...)` wrote."""
    path = Path(folder).expanduser().absolute()
    summary = SUMMARY_FILE.read(path)
    per_run = {name: column.to_numpy() for name, column in _read_table(path, "runs").items()}
    result = Result(summary, per_run, None, path)
    if "completion_ratio" not in per_run:  # 0.1 did not store it
        per_run["completion_ratio"] = ratio(per_run["completed"], per_run["arrived"])
        mean, half_width = mean_and_interval(per_run["completion_ratio"])
        summary["completion_ratio"], summary["ci95"]["completion_ratio"] = mean, half_width
    return result


def _read_table(folder: Path, name: str) -> pd.DataFrame:
    import pandas as pd

    path = folder / f"{name}.parquet"
    try:
        table = pd.read_parquet(path)
    except (OSError, ValueError) as error:
        raise UserError(f"cannot read {path}: {error}") from None
    if name == "tasks":  # pandas would make them floats only where some are null
        table = table.astype({"station": float, "relay": float})
    order = [column for column in TABLES[name] if column in table]
    return table.sort_values(order, kind="stable", ignore_index=True)
