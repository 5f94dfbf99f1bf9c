"""The keys of a group's workload."""

from typing import Annotated, Self

import numpy as np
from pydantic import AfterValidator, Field, PrivateAttr, model_validator

from mecnet import units
from mecnet.datafiles.source import Source
from mecnet.datafiles.traces import TaskTrace
from mecnet.errors import suggest
from mecnet.scenario.distributions import Distribution
from mecnet.scenario.models import ArrivalModel
from mecnet.scenario.plugins import Reference
from mecnet.scenario.sections import Duration, FileSection, model_field
from mecnet.scenario.strict import FrozenDict, KeyProblem, Strict
from mecnet.units import POSITIVE, Number, Whole

MAX_ARRIVALS_PER_SLOT = 10_000  # of one device


# What a class or a trace may say of a task.
TASK_KEYS = ("size", "cycles_per_bit", "deadline", "weight")


class Size(Distribution[Annotated[units.Bits, POSITIVE], units.Bits]):
    """Bits in a task."""


class Intensity(Distribution[units.CyclesPerBit, units.CyclesPerBitOrZero]):
    """Cycles per bit of a task."""


class Deadline(Distribution[Duration, units.Seconds]):
    """Of a task, from its arrival."""


class Phase(Distribution[units.Seconds, units.Seconds]):
    """The time of a device's first task."""


DrawnIntensity = Annotated[float | Intensity, Intensity.or_plain()]
DrawnDeadline = Annotated[float | Deadline, Deadline.or_plain()]


class Arrivals(FileSection):
    SECTION, BASE = "arrivals", ArrivalModel

    model: Reference = model_field(SECTION)
    rate: units.Hertz | None = Field(None, description="Tasks per second and device, when calm.")
    burst_rate: units.Hertz | None = Field(None, description="In a burst.")
    calm_for: Duration | None = Field(None, description="Mean time between a device's bursts.")
    burst_for: Duration | None = Field(None, description="Mean length of a burst.")
    period: Duration | None = Field(None, description="Between `periodic` tasks; or give `rate`.")
    phase: Phase | None = Field(None, description="Of a device's first such task; 0 if absent.")

    _class_doubt: str = PrivateAttr("")

    def _read(self, source: Source) -> TaskTrace:
        from mecnet.datafiles.tasks import read_task_trace

        trace, self._class_doubt = read_task_trace(source)
        return trace

    @model_validator(mode="after")
    def _has_a_period(self) -> Self:
        if self.model == "periodic" and (self.period is None) == (self.rate is None):
            raise ValueError("expected either `period` or `rate`")
        return self

    @property
    def rates_hz(self) -> dict[str, float]:
        """Tasks per second and device, by the key that gives them."""
        if self.period:
            return {"period": 1 / self.period}
        return {"rate": self.rate or 0.0, "burst_rate": self.burst_rate or 0.0}

    @property
    def burst_share(self) -> float:
        """Of the time, in the long run."""
        return (
            self.burst_for / (self.calm_for + self.burst_for)
            if self.burst_for and self.calm_for
            else 0.0
        )

    def own_counts(self, model: ArrivalModel, times_s: np.ndarray, out: np.ndarray) -> None:
        """Fill `out` (slots, devices) from a user's model."""
        counts = [np.array(model.arrivals(time_s)) for time_s in times_s.tolist()]
        expected = f"a whole number from 0 to {MAX_ARRIVALS_PER_SLOT}, or {model.count} of them"
        with self.blamed("arrivals", expected):
            for row, count in zip(out, counts, strict=True):
                row[:] = count
            if (wrong := out != np.clip(np.rint(out), 0, MAX_ARRIVALS_PER_SLOT)).any():
                raise ValueError(f"got {out[wrong][0]:g}")


class TaskClass(Strict):
    """What is left out is as under `tasks`."""

    share: Number = Field(1.0, description="Of the arrivals, relative to the other classes'.")
    size: Size | None = Field(None, description="If absent, as under `tasks`; so too the others.")
    cycles_per_bit: DrawnIntensity | None = Field(None, description="Work per bit.")
    deadline: DrawnDeadline | None = Field(None, description="From arrival.")
    weight: Number | None = Field(None, description="Multiplies the cost of delay.")
    drop: Number | None = Field(None, description="With the next, replaces the penalty in `cost`.")
    drop_per_bit: Number | None = Field(None, description="Per dropped bit.")


class Tasks(Strict):
    probability: units.Share | None = Field(None, description="Of an arrival, per device and slot.")
    arrivals: Arrivals | None = Field(None, description="In place of `probability`.")
    size: Size | None = Field(None, description="Bits to upload, unless a trace or class says.")
    cycles_per_bit: DrawnIntensity | None = Field(None, description="Work per bit.")
    deadline: DrawnDeadline | None = Field(None, description="From arrival; none if absent.")
    weight: Number = Field(1.0, description="Multiplies the cost of delay.")
    classes: Annotated[dict[str, TaskClass], AfterValidator(FrozenDict)] | None = Field(
        None, description="Kinds of task, by name."
    )
    queue: Whole = Field(64, ge=1, le=10**7, description="Most tasks waiting, the new one too.")

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.probability is None and self.arrivals is None:
            raise KeyProblem(["probability"], "required key is missing, unless `arrivals` is given")
        if self.probability is not None and self.arrivals is not None:
            raise KeyProblem(["probability"], "does not go with `arrivals`")
        trace = self.trace
        for name, own in self.resolved.items():
            for key in ("cycles_per_bit", "size"):
                if getattr(own, key) is None and key not in self.traced_keys:
                    raise KeyProblem(
                        ["classes", name, key] if name else [key], "required key is missing"
                    )
        if not sum(own.share for own in self.resolved.values()):
            raise KeyProblem(["classes"], "expected a share above 0")
        if self.classes and self.arrivals and self.arrivals._class_doubt:
            raise KeyProblem(["arrivals", "file"], self.arrivals._class_doubt)
        for name in trace.kinds if trace and self.classes else ():
            if name not in self.resolved:
                hint = suggest(name, self.resolved)
                raise KeyProblem(["arrivals", "file"], f"no class named {name!r}; {hint}")
        return self

    @property
    def trace(self) -> TaskTrace | None:
        return self.arrivals.table if self.arrivals else None

    @property
    def traced_keys(self) -> set[str]:
        """Those of `TASK_KEYS` for which each row of a trace has its own value."""
        keys = {key: key for key in TASK_KEYS} | {"cycles": "cycles_per_bit"}
        return {keys[role] for role in keys if getattr(self.trace, role, None) is not None}

    @property
    def varying_keys(self) -> set[str]:
        """Those of `TASK_KEYS`, but for the size, that differ within a class."""
        values = (pair for own in self.resolved.values() for pair in own)
        drawn = {key for key, value in values if isinstance(value, Distribution)}
        return (drawn | self.traced_keys) - {"size"}

    @property
    def resolved(self) -> dict[str, TaskClass]:
        """The classes with all their values. Without `classes`, there is one, named ""."""
        return {
            name: own.model_copy(
                update={key: getattr(self, key) for key in TASK_KEYS if getattr(own, key) is None}
            )
            for name, own in (self.classes or {"": TaskClass.model_construct()}).items()
        }
