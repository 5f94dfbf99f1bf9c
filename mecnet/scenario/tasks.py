"""The keys of a group's workload."""

from pathlib import Path
from typing import Annotated, Self

import numpy as np
from pydantic import AfterValidator, Field, model_validator

from mecnet.errors import suggest
from mecnet.scenario import units
from mecnet.scenario.models import ArrivalModel
from mecnet.scenario.places import Distribution
from mecnet.scenario.plugins import Reference
from mecnet.scenario.sections import Duration, FileSection, model_field
from mecnet.scenario.strict import FrozenDict, KeyProblem, Strict
from mecnet.scenario.traces import TaskTrace, read_task_trace
from mecnet.scenario.units import POSITIVE, Number, Whole

MAX_ARRIVALS_PER_SLOT = 10_000  # of one device


class Size(Distribution[Annotated[units.Bits, POSITIVE]]):
    """Bits in a task."""


class Arrivals(FileSection):
    SECTION, BASE = "arrivals", ArrivalModel

    model: Reference = model_field(SECTION)
    rate: units.Hertz | None = Field(None, description="Tasks per second and device, when calm.")
    burst_rate: units.Hertz | None = Field(None, description="In a burst.")
    calm_for: Duration | None = Field(None, description="Mean time between a device's bursts.")
    burst_for: Duration | None = Field(None, description="Mean length of a burst.")

    def _read(self, path: Path) -> TaskTrace:
        return read_task_trace(path, self.dates)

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
    cycles_per_bit: units.CyclesPerBit | None = Field(None, description="Work per bit.")
    deadline: Duration | None = Field(None, description="From arrival.")
    weight: Number | None = Field(None, description="Multiplies the cost of delay.")


class Tasks(Strict):
    probability: units.Share | None = Field(None, description="Of an arrival, per device and slot.")
    arrivals: Arrivals | None = Field(None, description="In place of `probability`.")
    size: Size | None = Field(None, description="Bits to upload, unless a trace or class says.")
    cycles_per_bit: units.CyclesPerBit | None = Field(None, description="Work per bit.")
    deadline: Duration | None = Field(None, description="From arrival; none if absent.")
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
            for key in ("cycles_per_bit", *(() if trace and trace.bits is not None else ["size"])):
                if getattr(own, key) is None:
                    raise KeyProblem(
                        ["classes", name, key] if name else [key], "required key is missing"
                    )
        if not sum(own.share for own in self.resolved.values()):
            raise KeyProblem(["classes"], "expected a share above 0")
        for name in trace.kinds if trace and self.classes else ():
            if name not in self.resolved:
                hint = suggest(name, self.resolved)
                raise KeyProblem(["arrivals", "file"], f"no class named {name!r}; {hint}")
        return self

    @property
    def trace(self) -> TaskTrace | None:
        return self.arrivals.table if self.arrivals else None

    @property
    def resolved(self) -> dict[str, TaskClass]:
        """The classes with all their values. Without `classes`, there is one, named ""."""
        keys = ("size", "cycles_per_bit", "deadline", "weight")
        return {
            name: own.model_copy(
                update={key: getattr(self, key) for key in keys if getattr(own, key) is None}
            )
            for name, own in (self.classes or {"": TaskClass.model_construct()}).items()
        }
