"""The columns of the result tables, and Parquet files that grow as a run goes on."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from mecnet.kernels.state import (
    BY_AGENT,
    DROP_REASONS,
    IN_FLIGHT,
    NOWHERE,
    RELAY,
    SERVE,
    SITES,
    STAGES,
    UPLOAD,
)
from mecnet.topology import Network

FORMAT = 1

Columns = Mapping[str, Any]

# Columns held as codes into these labels. A negative code, like a negative station, is null.
LABELS = {"outcome": ("in_flight", "completed", "dropped"), "reason": DROP_REASONS, "site": SITES}


def task_columns(tasks: np.ndarray, run: np.ndarray, network: Network) -> Columns:
    """From TASK rows, and the run that each belongs to."""
    slot_s = network.scenario.slot
    arrived_s = tasks["arrived_slot"] * slot_s
    delay_s = np.where(tasks["fate"] == IN_FLIGHT, np.nan, tasks["delay_s"])
    station, share = tasks["station"], tasks["share"]
    return {
        "run": run.astype(np.int32),
        "device": tasks["device"],
        "arrived_s": arrived_s,
        **_workload_columns(tasks, network),
        "started_s": np.where(tasks["started_slot"] < 0, np.nan, tasks["started_slot"] * slot_s),
        "finished_s": arrived_s + delay_s,
        "bits": tasks["bits"],
        "outcome": np.minimum(tasks["fate"], BY_AGENT),
        "reason": tasks["fate"] - BY_AGENT,
        "site": tasks["site"],
        "station": station[:, SERVE],
        "relay": np.where(station[:, RELAY] == NOWHERE, NOWHERE, station[:, UPLOAD]),
        "delay_s": delay_s,
        "device_energy_j": tasks["device_j"],
        "station_energy_j": tasks["station_j"],
        "cost": tasks["cost"],
        "band_share": share[:, UPLOAD],
        "backhaul_share": share[:, RELAY],
        "server_share": share[:, SERVE],
        **{name: tasks[name] for name in ("cpu_hz", "tx_power_w", "relay_power_w")},
        **{f"{stage}_s": tasks["stage_s"][:, index] for index, stage in enumerate(STAGES)},
    }


def _workload_columns(tasks: np.ndarray, network: Network) -> Columns:
    """Only what the scenario's workloads leave open."""
    groups, columns = network.scenario.devices.values(), {}
    if any(group.tasks.arrivals for group in groups):
        columns["sequence"] = tasks["sequence"]
    if any(group.tasks.classes for group in groups):
        classes = network.task_classes
        columns["task_class"] = classes.name[classes.first[tasks["device"]] + tasks["task_class"]]
    return columns


def slot_columns(slots: np.ndarray, numbers: np.ndarray, slot_s: float) -> Columns:
    """From SLOT rows shaped (runs, slots), and the slots' numbers."""
    slot = np.tile(numbers, len(slots))
    return {
        "run": np.repeat(np.arange(len(slots), dtype=np.int32), len(numbers)),
        "slot": slot,
        "time_s": slot * slot_s,
        **{name: slots[name].ravel() for name in slots.dtype.names or ()},
    }


def position_columns(network: Network) -> Columns:
    scenario = network.scenario
    positions_m = np.concatenate([network.device_position_m, network.station_position_m], axis=1)
    groups = [*scenario.devices.items(), *scenario.stations.items()]
    sizes = [group.size for _, group in groups]
    tiers = [getattr(group, "tier", "device") for _, group in groups]
    devices, runs = network.device_position_m.shape[1], len(positions_m)
    per_run = {
        "tier": np.repeat(np.array(tiers, dtype=object), sizes),
        "group": np.repeat(np.array([name for name, _ in groups], dtype=object), sizes),
        "index": np.r_[:devices, : sum(sizes) - devices],
    }
    return {
        "run": np.repeat(np.arange(runs, dtype=np.int32), sum(sizes)),
        **{name: np.tile(column, runs) for name, column in per_run.items()},
        "x_m": positions_m[..., 0].ravel(),
        "y_m": positions_m[..., 1].ravel(),
    }


class TableFile:
    """A Parquet file that is written a piece at a time."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._writer: Any = None

    def append(self, columns: Columns) -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq

        arrays = {name: _arrow(name, values) for name, values in columns.items()}
        table = pa.table(arrays, metadata={"mecnet_format": str(FORMAT)})
        if self._writer is None:
            # Building dictionaries of measurements, which seldom repeat, would double the time.
            repeating = [field.name for field in table.schema if field.type != pa.float64()]
            self._writer = pq.ParquetWriter(self._path, table.schema, use_dictionary=repeating)
        self._writer.write_table(table)

    def close(self) -> None:
        if self._writer is not None:
            self._writer.close()


def _arrow(name: str, values: np.ndarray) -> Any:
    import pyarrow as pa

    if values.dtype.kind != "i":
        return pa.array(values, pa.string() if values.dtype == object else None, from_pandas=True)
    codes = pa.array(values, mask=values < 0)
    return pa.DictionaryArray.from_arrays(codes, LABELS[name]) if name in LABELS else codes


def write_table(path: Path, columns: Columns) -> None:
    file = TableFile(path)
    file.append(columns)
    file.close()
