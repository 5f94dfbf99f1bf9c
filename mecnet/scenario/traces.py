"""Traces of power, of tasks and of movement, from CSV files."""

import contextlib
import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mecnet.errors import ScenarioError
from mecnet.scenario.dates import DateOrder, seconds_to
from mecnet.scenario.headers import Column, Layout
from mecnet.scenario.position_files import DEGREES, METRES, point_columns, positions_in
from mecnet.scenario.stored import Labels, Stored, write_table

if TYPE_CHECKING:
    from mecnet.scenario.tables import Table

MAX_POWER_VALUES = 25_000_000
_EARLIEST_START_S = 86_400.0

_TIMES = (
    *("time", "t", "ts", "timestamp", "datetime", "timeofday", "seconds", "elapsed", "elapsedtime"),
    *("unixtime", "unixtimestamp", "epoch", "arrival", "arrivaltime"),
)
_DEVICES = ("device", "node", "user", "ue", "client", "vehicle", "taxi", "sensor", "phone", "car")
_ENDINGS = ("", "id", "name", "no", "number", "index", "idx")
_DEVICE = {
    "device": Column(tuple(word + end for word in _DEVICES for end in _ENDINGS), required=False),
    "id": Column(("id",), required=False),
}
POWER = Column(("power", "p", "watts", "harvest", "harvestedpower", "harvestpower"), "W")
_TASKS = {
    "size": Column(
        (
            "size",
            "bits",
            "bytes",
            "tasksize",
            "datasize",
            "inputsize",
            "packetsize",
            "payload",
            "payloadsize",
        ),
        "bit",
        False,
    ),
    "class": Column(("class", "taskclass", "kind", "tasktype"), required=False),
}
# Were such a column passed over, what it says would silently give way to the scenario's values.
_LOOKALIKES = {
    "size": r"size|byte|bits?(?![a-z])|payload|length|volume",
    "class": r"class|type|kind|category",
    "device": r"device|(?<![a-z])(node|user|ue|client|source|sender|src|host)(?![a-z])",
}


@dataclass(frozen=True, eq=False)
class Trace(Stored):
    """In every trace, `began` is the date of second 0, or None if the file gave only numbers."""

    time_s: np.ndarray

    def offset_s(self, start: str) -> float:
        """Where on `time_s` a start such as "2024-06-21 06:00", "Jun 21 12:00" or "06:00" lies."""
        began = getattr(self, "began", None)
        if began is None:
            raise ValueError(f"the file has no dates, so {start!r} is not in it; give seconds")
        any_year = getattr(self, "typical", False)
        # Tasks and places are known before the first row too: none, and the first.
        early_s = 0.0 if isinstance(self, PowerTrace) else _EARLIEST_START_S
        length_s = float(self.time_s.max())
        return seconds_to(start, began, length_s, any_year=any_year, early_s=early_s)


@dataclass(frozen=True, eq=False)
class PowerTrace(Trace):
    """`power_w[i, series]` holds from `time_s[i]` to `time_s[i + 1]`.

    A `typical` year stands for any year. `devices` names the series, if the file does.
    """

    power_w: np.ndarray
    began: datetime | None
    typical: bool = False
    devices: tuple[str, ...] = ()

    def write(self, path: Path) -> None:
        """Write a file that reads back to the same bits."""
        needed = np.diff(self.power_w, axis=0, prepend=np.nan) != 0
        needed[:, 0] |= ~needed.any(axis=1)
        series, row = np.nonzero(needed.T)
        count = self.power_w.shape[1]
        names = self.devices or (tuple(map(str, range(count))) if count > 1 else ())
        write_table(
            path,
            {
                "time_s": self.time_s[row],
                "device": (series, names),
                "power_w": self.power_w[row, series],
            },
            began=_spelt(self.began),
            end_s=float(self.time_s[-1]),
            year="typical" if self.typical else None,
        )


@dataclass(frozen=True, eq=False)
class TaskTrace(Trace):
    """Tasks in order of time. `device` indexes `devices` and `kind` indexes `kinds`, or is 0."""

    device: np.ndarray
    bits: np.ndarray | None
    kind: np.ndarray
    devices: tuple[str, ...]
    kinds: tuple[str, ...]
    began: datetime | None

    def write(self, path: Path) -> None:
        """Write a file that reads back to the same bits."""
        labels = {"device": (self.device, self.devices), "class": (self.kind, self.kinds)}
        sizes = {} if self.bits is None else {"size_bit": self.bits}
        write_table(path, {"time_s": self.time_s, **labels, **sizes}, began=_spelt(self.began))


@dataclass(frozen=True, eq=False)
class MoveTrace(Trace):
    """Device i's rows are `first[i]:first[i + 1]`, in order of time; `points` as in positions."""

    points: np.ndarray
    first: np.ndarray
    devices: tuple[str, ...]
    geographic: bool
    began: datetime | None

    def write(self, path: Path) -> None:
        """Write a file that reads back to the same bits."""
        device = np.repeat(np.arange(len(self.first) - 1), np.diff(self.first))
        points = point_columns(self.points, self.geographic)
        write_table(
            path,
            {"time_s": self.time_s, "device": (device, self.devices), **points},
            began=_spelt(self.began),
        )


def read_power_trace(path: Path, dates: DateOrder | None = None) -> PowerTrace:
    return power_in(read_timed(path, "time and power", {"power": POWER}), "power", "W", dates)


def read_task_trace(path: Path, dates: DateOrder | None = None) -> TaskTrace:
    from mecnet.scenario.time_columns import read_times

    table = read_timed(path, "time and, if wanted, device, size and class", _TASKS)
    for name in (name for name in _LOOKALIKES if name not in table.columns):
        for title in table.header.others:
            if re.search(_LOOKALIKES[name], title, re.IGNORECASE):
                raise ScenarioError(
                    f"{path}:{table.header.line}: the column {title!r} may be the {name}; "
                    f"if so rename it to {name}, and if not remove it"
                )
    device, devices = _devices(table)
    time_s, began = read_times(table, dates, device, once=False)
    order = np.argsort(time_s, kind="stable")
    if (np.diff(time_s) < 0).any():
        device, devices = _devices(table, order)
    kind, kinds = table.labels("class", order)
    bits = table.numbers("size", "bit") if "size" in table.columns else None
    if bits is not None:
        table.refuse(bits <= 0, "size", "expected more than 0, got {}")
        bits = bits[order]
    return TaskTrace(time_s[order], device[order], bits, kind[order], devices, kinds, began)


def read_move_trace(path: Path, dates: DateOrder | None = None) -> MoveTrace:
    from mecnet.scenario.time_columns import read_times

    table = read_timed(path, "time, x and y, or time, latitude and longitude", METRES, DEGREES)
    device, devices = _devices(table)
    if not devices and "id" in table.columns:
        raise ScenarioError(
            f"{table.where(0)}: id: differs in every row, so it may number rows or devices; "
            "remove the column, or name it device"
        )
    time_s, began = read_times(table, dates, device, once=True)
    positions = positions_in(table)
    rows = _in_order(table, device, time_s, positions.points, "position")
    first = np.searchsorted(device[rows], np.arange(device.max() + 2))
    points = positions.points[rows]
    return MoveTrace(time_s[rows], points, first, devices, positions.geographic, began)


def read_timed(path: Path, wanted: str, *layouts: Layout) -> "Table":
    """A table with a time column, a date column or both, besides those of a layout."""
    from mecnet.scenario.tables import read_table

    time, date = Column(_TIMES, "s"), Column(("date",), "s")
    timings = [{"time": time, "date": date._replace(required=False)}, {"date": date}]
    return read_table(
        path, [{**timing, **_DEVICE, **layout} for timing in timings for layout in layouts], wanted
    )


def power_in(table: "Table", name: str, unit: str, dates: DateOrder | None) -> PowerTrace:
    from mecnet.scenario.time_columns import read_times

    device, devices = _devices(table)
    time_s, began = read_times(table, dates, device, once=True)
    power_w = table.numbers(name, unit) + 0.0  # which turns -0 into 0
    table.refuse(power_w < 0, name, "expected at least 0, got {}; for dBm, say so in the header")
    rows = _in_order(table, device, time_s, power_w[:, None], name)
    device, time_s, power_w = device[rows], time_s[rows], power_w[rows]
    first = np.searchsorted(device, np.arange(device[-1] + 2))
    end_s = _ends_s(table, rows, time_s, first)
    edges_s = np.unique(np.concatenate([time_s, end_s]))
    if (len(edges_s) - 1) * len(end_s) > MAX_POWER_VALUES:
        raise ScenarioError(
            f"{table.path}: {len(end_s)} devices at {len(edges_s) - 1} different times are more "
            f"than the limit of {MAX_POWER_VALUES} values; give the devices the same times"
        )
    grid_w = np.zeros((len(edges_s) - 1, len(end_s)))
    edge = np.searchsorted(edges_s, time_s)
    for series, end in enumerate(np.searchsorted(edges_s, end_s)):
        own = slice(first[series], first[series + 1])
        held = np.diff(edge[own], append=end)
        grid_w[edge[own][0] : end, series] = np.repeat(power_w[own], held)
    return PowerTrace(edges_s, grid_w, began, table.notes.get("year") == "typical", devices)


def _devices(table: "Table", order: np.ndarray | None = None) -> Labels:
    """A bare `id` column names devices unless it differs in every row, as row numbers do."""
    if "device" not in table.columns:
        device, devices = table.labels("id", order)
        if len(devices) < len(device):
            return device, devices
    return table.labels("device", order)


def _ends_s(table: "Table", rows: np.ndarray, time_s: np.ndarray, first: np.ndarray) -> np.ndarray:
    """When each series ends: its last row holds as long as the one before it."""
    last = first[1:] - 1
    if "end_s" in table.notes:
        with contextlib.suppress(ValueError):
            if time_s.max() < (end_s := float(table.notes["end_s"])) < np.inf:
                return np.full(len(last), end_s)
        raise ScenarioError(f"{table.path}: end_s: expected a time after the last row")
    if (alone := np.diff(first) == 1).any():
        raise ScenarioError(
            f"{table.where(rows[last[alone][0]])}: the only time of its series, so how long its "
            "power holds is unknown; add a second row"
        )
    return time_s[last] + (time_s[last] - time_s[last - 1])


def _in_order(
    table: "Table", device: np.ndarray, time_s: np.ndarray, values: np.ndarray, what: str
) -> np.ndarray:
    """The rows by device and then time, without those that only repeat another."""
    rows = np.lexsort((time_s, device))
    again = (np.diff(device[rows]) == 0) & (np.diff(time_s[rows]) == 0)
    earlier, later = rows[:-1][again], rows[1:][again]
    if (differ := (values[earlier] != values[later]).any(axis=1)).any():
        several = "" if device.any() else "; if they are two devices, add a column named device"
        raise ScenarioError(
            f"{table.where(later[differ][0])}: the same time as line "
            f"{table.lines[earlier[differ][0]]}, with another {what}; remove one, or write the "
            f"times more exactly, in UTC if the clocks changed{several}"
        )
    return rows[np.append(True, ~again)]


def _spelt(began: datetime | None) -> str | None:
    return began.isoformat() if began else None
