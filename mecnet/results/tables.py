"""The columns of the result tables."""

from collections.abc import Mapping, Sequence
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
# The other columns of the task table have no nulls, which makes them quicker to write.
MAY_BE_NULL = ("started_s", "finished_s", "delay_s", "reason", "site", "station", "relay")
_TASK_FIELDS = (
    *("fate", "site", "device", "station", "share", "bits", "arrived_slot", "task_class"),
    *("sequence", "started_slot", "cpu_hz", "tx_power_w", "relay_power_w", "stage_s", "delay_s"),
    *("device_j", "station_j", "cost"),
)
_MAY_VARY = {"cycles_per_bit": "cycles_per_bit", "deadline": "deadline_s", "weight": "weight"}
_ROWS_IN_CACHE = 4096


def task_columns(rows: np.ndarray, run: np.ndarray, network: Network) -> Columns:
    """From TASK rows, and the run that each belongs to."""
    slot_s, tasks = network.scenario.slot, _by_field(rows)
    arrived_s = tasks["arrived_slot"] * slot_s
    delay_s = np.where(tasks["fate"] == IN_FLIGHT, np.nan, tasks["delay_s"])
    station, share = tasks["station"], tasks["share"]
    return {
        "run": run.astype(np.int32),
        "device": tasks["device"],
        "arrived_s": arrived_s,
        **_workload_columns(rows, tasks, network),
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


def _by_field(rows: np.ndarray) -> Columns:
    """Copied a few rows at a time: a pass over all for each field would wait for main memory."""
    fields = {name: np.empty_like(rows[name], order="F") for name in _TASK_FIELDS}
    pairs = [(column, rows[name]) for name, column in fields.items()]
    for first in range(0, len(rows), _ROWS_IN_CACHE):
        for column, field in pairs:
            column[first : first + _ROWS_IN_CACHE] = field[first : first + _ROWS_IN_CACHE]
    return fields


def _workload_columns(rows: np.ndarray, tasks: Columns, network: Network) -> Columns:
    """Only what the scenario's workloads leave open."""
    groups, columns = network.scenario.devices.values(), {}
    if any(group.tasks.arrivals for group in groups):
        columns["sequence"] = tasks["sequence"]
    if any(group.tasks.classes for group in groups):
        classes = network.task_classes
        columns["task_class"] = classes.name[classes.first[tasks["device"]] + tasks["task_class"]]
    for key, field in _MAY_VARY.items():
        if key in network.varying_keys:
            columns[field] = rows[field].copy()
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


def position_columns(networks: Sequence[Network]) -> Columns:
    """From the consecutive parts of a batch."""
    network, scenario = networks[0], networks[0].scenario
    positions_m = np.concatenate(
        [np.concatenate([n.device_position_m, n.station_position_m], axis=1) for n in networks]
    )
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
