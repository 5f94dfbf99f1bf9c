"""The keys of groups of devices and of stations."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from mecnet import units
from mecnet.datafiles.traces import MoveTrace
from mecnet.scenario.distributions import Distribution
from mecnet.scenario.energy import Battery, Harvest
from mecnet.scenario.mobility import Mobility
from mecnet.scenario.places import Place
from mecnet.scenario.radio import Access, Backhaul
from mecnet.scenario.sections import Duration, Frequency, Section
from mecnet.scenario.strict import ANY_CASE, KeyProblem, Strict
from mecnet.scenario.tasks import MAX_ARRIVALS_PER_SLOT, Tasks
from mecnet.units import POSITIVE, Number, Watts, Whole

MAX_NODES = 10_000_000
_TASK_FILE = ("tasks", "arrivals", "file")
_MAX_SPELLS_PER_SLOT = 1000  # faster processes would keep a slot from ever ending


class Cpu(Distribution[Frequency, units.Hertz]):
    """Of one node."""


class TxPower(Distribution[Watts, Watts]):
    """Of one node."""


class Server(Strict):
    cpu: Annotated[float | Cpu, Cpu.or_plain()] = Field(
        description="Cycles per second of the whole server."
    )
    kappa: Number = Field(0.0, description="A share at f Hz draws kappa f³ watts.")
    busy_power: Watts = Field(0.0, description="Drawn per task being served.")


class Helpers(Strict):
    count: Whole = Field(le=10_000, description="Per station.")
    cpu: Frequency = Field(description="Cycles per second of each.")
    link: units.BitsPerSecond = Field(gt=0, description="The D2D link to each.")
    idle_for: Duration | None = Field(None, description="Mean time idle; always, if absent.")
    engaged_for: Duration | None = Field(None, description="Mean time engaged.")

    @model_validator(mode="after")
    def _both_or_neither(self) -> Self:
        if (self.idle_for is None) != (self.engaged_for is None):
            raise ValueError("expected both idle_for and engaged_for, or neither")
        return self

    @property
    def availability(self) -> float:
        """The long-run share of time that a helper is idle."""
        if self.idle_for is None or self.engaged_for is None:
            return 1.0
        return self.idle_for / (self.idle_for + self.engaged_for)


class Outage(Strict):
    start: units.Seconds = Field(description="When they fail.")
    end: Duration | None = Field(None, description="When they recover; never, if absent.")
    stations: tuple[Whole, ...] | None = Field(
        None, description="A list of indices within the group; all, if absent."
    )

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.end is not None and self.end <= self.start:
            raise KeyProblem(["end"], "expected a time after `start`")
        return self


class Outages(Strict):
    up_for: Duration | None = Field(None, description="Mean time between a station's outages.")
    down_for: Duration | None = Field(None, description="Mean length of one.")
    schedule: tuple[Outage, ...] = Field((), description="A list of outages at set times.")

    @model_validator(mode="after")
    def _both_or_neither(self) -> Self:
        if (self.up_for is None) != (self.down_for is None):
            raise ValueError("expected both up_for and down_for, or neither")
        return self


class Group(Strict):
    """Nodes that differ only in where they stand, and in what is drawn for each."""

    count: Annotated[Whole, Field(ge=1, le=MAX_NODES)] | None = Field(
        None, description="Required unless `place` gives the positions."
    )
    place: Place = Field(description="Where they stand.")
    tx_power: Annotated[float | TxPower, TxPower.or_plain()] = Field(
        0.0, description="The most, per task; a small station relays with it."
    )
    power_budget: Annotated[Watts, POSITIVE] | None = Field(
        None, description="Limits the CPU and transmit power that tasks hold together."
    )
    battery: Battery | None = Field(None, description="Mains power if absent.")
    harvest: Harvest | None = Field(None, description="Charges the battery.")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        given, giver = self._given
        if given is None and self.count is None:
            raise KeyProblem(["count"], "required with `around` and `area`")
        if given is not None and self.count not in (None, given):
            raise KeyProblem(
                ["count"],
                f"is {self.count}, but `{giver}` gives {given} positions; "
                "change it, or remove it with null",
            )
        if self.size > MAX_NODES:
            raise KeyProblem(["place"], f"expected at most {MAX_NODES} positions")
        if self.harvest and not self.battery:
            raise KeyProblem(["harvest"], "needs a `battery` to charge")
        return self

    @property
    def size(self) -> int:
        """The number of nodes."""
        return self.count or self._given[0] or 0

    @property
    def _given(self) -> tuple[int | None, str]:
        """How many positions are given, if any, and by which key."""
        return self.place.count, "place"

    @property
    def sections(self) -> dict[tuple[str, ...], Section]:
        """Those with a `model`, by their keys."""
        return dict(_sections(self, ()))

    def check_against(self, slot_s: float, slots: int) -> None:
        """What depends on the length of slots and of the run."""
        if self.harvest:
            with KeyProblem.beneath("harvest"):
                self.harvest.check_against(slot_s, slots, self.size)

    def harvest_series(self) -> np.ndarray:
        """Which series of its power trace each node takes."""
        assert self.harvest
        return np.arange(self.size) % self.harvest.table.power_w.shape[1]


def _sections(model: Strict, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Section]]:
    for key, value in model:
        if isinstance(value, Section):
            yield (*path, key), value
        elif isinstance(value, Strict):
            yield from _sections(value, (*path, key))


class DeviceGroup(Group):
    cpu: Annotated[float | Cpu, Cpu.or_plain()] = Field(description="The highest frequency.")
    kappa: Number = Field(description="Computing at f Hz draws kappa f³ watts.")
    standby_power: Watts = Field(0.0, description="Drawn per task, from upload to result.")
    tasks: Tasks = Field(description="The workload.")
    mobility: Mobility | None = Field(None, description="They stand still if absent.")

    @model_validator(mode="before")
    @classmethod
    def _placed_by_trace(cls, data: Any) -> Any:
        """A trace gives the positions, so `place` may be left out."""
        mobility = data.get("mobility") if isinstance(data, dict) else None
        traced = isinstance(mobility, dict) and str(mobility.get("model")).lower() == "trace"
        return {**data, "place": {"area": [0, 0]}} if traced else data

    @property
    def path(self) -> MoveTrace | None:
        """The trace that it follows, if any."""
        return self.mobility.table if self.mobility else None

    @property
    def _given(self) -> tuple[int | None, str]:
        return (len(self.path.first) - 1, "mobility.file") if self.path else super()._given

    @property
    def _power_ids(self) -> tuple[str, ...]:
        return self.harvest.table.devices if self.harvest and self.harvest.table else ()

    @property
    def _task_ids(self) -> tuple[str, ...]:
        return self.tasks.trace.devices if self.tasks.trace else ()

    def _roster(self) -> dict[str, int]:
        """The device that each id means, in all of the group's files. Power alone names none."""
        if self.path and self.path.devices:
            return {name: index for index, name in enumerate(self.path.devices)}
        names = list(dict.fromkeys(self._task_ids + self._power_ids if self._task_ids else ()))
        if all(name.isdecimal() for name in names):
            names.sort(key=int)
            if all(int(name) < self.size for name in names):
                return {name: int(name) for name in names}
        if len(names) > self.size:
            files = "with `harvest.file`, has" if len(names) > len(self._task_ids) else "has"
            raise KeyProblem(
                _TASK_FILE, f"{files} {len(names)} devices, and the group only {self.size}"
            )
        return {name: index for index, name in enumerate(names)}

    def _indices(self, names: tuple[str, ...], key: tuple[str, ...]) -> list[int]:
        roster = self._roster()
        if missing := [name for name in names if name not in roster]:
            raise KeyProblem(key, f"names the device {missing[0]!r}, which `mobility.file` lacks")
        return [roster[name] for name in names]

    def lifetimes(self, slot_s: float, slots: int) -> np.ndarray:
        """Shaped (2, devices): each one's first slot, and the one after its last."""
        if not (self.mobility and (path := self.path)) or path.lasting or self.mobility.stay:
            return np.tile([[0], [slots]], self.size)
        at = (path.time_s - self.mobility.start_s) / slot_s
        ends = np.ceil(at[path.first[:-1]] - 1e-6), np.floor(at[path.first[1:] - 1] + 1e-6) + 1
        return np.clip(ends, 0, slots).astype(int)

    def traced_devices(self) -> list[int]:
        """The index in this group of each device that the task trace names."""
        return self._indices(self._task_ids, _TASK_FILE)

    def harvest_series(self) -> np.ndarray:
        if not (self._power_ids and self._roster()):
            return super().harvest_series()
        devices = self._indices(self._power_ids, ("harvest", "file"))
        if len(devices) < self.size:
            raise KeyProblem(
                ["harvest", "file"],
                f"has power for {len(devices)} of the {self.size} devices; since other files name "
                "the devices too, give each its rows, or remove the device column",
            )
        return np.argsort(devices)

    def check_against(self, slot_s: float, slots: int) -> None:
        super().check_against(slot_s, slots)
        for key, rate_hz in self.tasks.arrivals.rates_hz.items() if self.tasks.arrivals else ():
            if rate_hz * slot_s > MAX_ARRIVALS_PER_SLOT:
                problem = f"expected at most {MAX_ARRIVALS_PER_SLOT} tasks per slot"
                raise KeyProblem(["tasks", "arrivals", key], problem)
        self.traced_devices()
        if self._power_ids:
            self.harvest_series()
        if self.mobility and self.mobility.corner and not self.mobility.area:
            raise KeyProblem(["mobility", "corner"], "goes with `area`")


class StationGroup(Group):
    tier: Annotated[Literal["small", "macro"], ANY_CASE] = Field(
        description="Small stations can relay to macros."
    )
    access: Access | None = Field(None, description="The band that devices upload on.")
    backhaul: Backhaul | None = Field(None, description="The band that small stations relay on.")
    server: Server = Field(description="The processor.")
    helpers: Helpers | None = Field(None, description="Idle ones speed up the server.")
    static_power: Watts = Field(0.0, description="Drawn all the time, except in an outage.")
    outages: Outages | None = Field(None, description="When they fail.")

    @property
    def helper_count(self) -> int:
        return self.helpers.count if self.helpers else 0

    @model_validator(mode="after")
    def _fits_tier(self) -> Self:
        if self.tier == "small":
            if self.access is None:
                raise KeyProblem(["access"], "required for a small station")
            for key in ("backhaul", "helpers"):
                if getattr(self, key):
                    raise KeyProblem([key], "only a macro station can have this")
        elif self.tx_power:
            raise KeyProblem(["tx_power"], "only a small station relays")
        for number, outage in enumerate(self.outages.schedule if self.outages else ()):
            if max(outage.stations or [0]) >= self.size:
                path = ("outages", "schedule", number, "stations")
                raise KeyProblem(path, f"expected indices from 0 to {self.size - 1}")
        return self

    def check_against(self, slot_s: float, slots: int) -> None:
        super().check_against(slot_s, slots)
        cycles_s = {
            "helpers": self.helpers
            and (self.helpers.idle_for or 0) + (self.helpers.engaged_for or 0),
            "outages": self.outages and (self.outages.up_for or 0) + (self.outages.down_for or 0),
        }
        for key, cycle_s in cycles_s.items():
            if cycle_s and cycle_s < slot_s / _MAX_SPELLS_PER_SLOT:
                raise KeyProblem([key], f"expected at most {_MAX_SPELLS_PER_SLOT} spells per slot")
