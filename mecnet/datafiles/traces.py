"""What data files hold."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np

from mecnet.datafiles.stored import Stored, write_table

# What a task trace may say of each task, with its unit.
TASK_VALUES = {"size": "bit", "cycles": "cycle", "cycles_per_bit": "cycle/bit"}
TASK_VALUES |= {"deadline": "s", "weight": ""}


@dataclass(frozen=True, eq=False)
class PositionFile(Stored):
    points: np.ndarray  # (n, 2): x and y in metres, or latitude and longitude
    geographic: bool

    def write(self, path: Path) -> None:
        write_table(path, _point_columns(self.points, self.geographic))


@dataclass(frozen=True, eq=False)
class Trace(Stored):
    time_s: np.ndarray
    began: datetime | None  # the date of second 0, if the file gave dates
    devices: tuple[str, ...]  # the file's ids


@dataclass(frozen=True, eq=False)
class PowerTrace(Trace):
    power_w: np.ndarray  # [i, series] holds from `time_s[i]` to the next
    typical: bool = False  # a year that stands for any year

    def write(self, path: Path) -> None:
        needed = np.diff(self.power_w, axis=0, prepend=np.nan) != 0
        needed[:, 0] |= ~needed.any(axis=1)
        (series, row), count = np.nonzero(needed.T), self.power_w.shape[1]
        device = series, self.devices or (tuple(map(str, range(count))) if count > 1 else ())
        rows = {"time_s": self.time_s[row], "device": device, "power_w": self.power_w[row, series]}
        year = "typical" if self.typical else None
        write_table(path, rows, began=self.began, end_s=float(self.time_s[-1]), year=year)


@dataclass(frozen=True, eq=False)
class TaskTrace(Trace):
    """Tasks in order of time. `device` indexes `devices` and `kind` indexes `kinds`, or is 0."""

    device: np.ndarray
    kind: np.ndarray
    kinds: tuple[str, ...]
    size: np.ndarray | None = None
    cycles: np.ndarray | None = None
    cycles_per_bit: np.ndarray | None = None
    deadline: np.ndarray | None = None
    weight: np.ndarray | None = None

    def write(self, path: Path) -> None:
        labels = {"device": (self.device, self.devices), "class": (self.kind, self.kinds)}
        values = {role: getattr(self, role) for role in TASK_VALUES}
        write_table(path, {"time_s": self.time_s, **labels, **values}, began=self.began)


@dataclass(frozen=True, eq=False)
class MoveTrace(Trace):
    points: np.ndarray  # as in positions; by device, and then in order of time
    first: np.ndarray  # device i's rows are `first[i]:first[i + 1]`
    geographic: bool
    lasting: bool = False  # the format has its devices exist for ever

    def write(self, path: Path) -> None:
        device = np.repeat(np.arange(len(self.first) - 1), np.diff(self.first)), self.devices
        points = _point_columns(self.points, self.geographic)
        rows = {"time_s": self.time_s, "device": device, **points}
        write_table(path, rows, began=self.began, devices="lasting" if self.lasting else None)


def _point_columns(points: np.ndarray, geographic: bool) -> dict[str, np.ndarray]:
    return dict(zip(("latitude", "longitude") if geographic else "xy", points.T, strict=True))
