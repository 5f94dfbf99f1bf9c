"""The keys of batteries and harvesters."""

import math
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from mecnet import units
from mecnet.datafiles.source import Source
from mecnet.datafiles.traces import PowerTrace
from mecnet.scenario.distributions import Distribution, mean_of, summary_of
from mecnet.scenario.models import HarvestModel
from mecnet.scenario.plugins import Reference
from mecnet.scenario.sections import FileSection, model_field, trial_times_s
from mecnet.scenario.strict import ANY_CASE, KeyProblem, Strict
from mecnet.streams import stream
from mecnet.units import POSITIVE, Joules, Number, Watts

MAX_PACKETS_PER_SLOT = 1e9
_QUADRATURE_POINTS = 1000


class Capacity(Distribution[Annotated[Joules, POSITIVE], Joules]):
    """Of one battery."""


class Charge(Distribution[Joules, Joules]):
    """Of one battery."""


class Battery(Strict):
    capacity: Annotated[float | Capacity, Capacity.or_plain()] = Field(
        description="The most that it holds."
    )
    initial: Annotated[float | Charge, Charge.or_plain()] | None = Field(
        None, description="At the start, up to the capacity; full if absent."
    )

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if summary_of(self.initial or 0.0, "low") > (most_j := summary_of(self.capacity, "limit")):
            raise KeyProblem(["initial"], f"expected at most the capacity, {most_j:g} J")
        return self

    @property
    def initial_j(self) -> float:
        """That of a typical node."""
        return min(
            mean_of(self.capacity), math.inf if self.initial is None else mean_of(self.initial)
        )


class Harvest(FileSection):
    SECTION, BASE = "harvest", HarvestModel

    model: Reference = model_field(SECTION)
    power: Watts | None = Field(None, description="The mean; for `rf`, what the antenna receives.")
    packet: Annotated[Joules, POSITIVE] | None = Field(None, description="Of `poisson`.")
    max_power: Watts | None = Field(None, description="Caps each slot's harvest.")
    fading: Annotated[Literal["none", "rayleigh"], ANY_CASE] | None = Field(
        None, description="Of what `rf` receives; `none` if absent."
    )
    saturation: Annotated[Watts, POSITIVE] | None = Field(
        None, description="The most that `rf` gives; 24 mW if absent."
    )
    steepness: Annotated[Number, POSITIVE] | None = Field(
        None, description="Of the `rf` curve, per watt; 150 if absent."
    )
    midpoint: Watts | None = Field(None, description="Of the `rf` curve; 14 mW if absent.")
    scale: Number | None = Field(None, description="Multiplies a `trace`.")
    area: units.SquareMetres | None = Field(None, description="Of a level `solar` panel.")
    efficiency: units.Share | None = Field(None, description="Of that panel.")
    repeat: bool | None = Field(None, description="Start the file again when it ends.")

    def _read(self, source: Source) -> PowerTrace:
        from mecnet.datafiles.power import read_power_trace
        from mecnet.datafiles.weather import read_solar

        return (read_solar if self.model == "solar" else read_power_trace)(source)

    def _find_start_s(self) -> float:
        return self.table.time_s[0] if self.start is None else super()._find_start_s()

    def check_against(self, slot_s: float, slots: int, count: int) -> None:
        if self.power and self.packet and self.power * slot_s > self.packet * MAX_PACKETS_PER_SLOT:
            raise KeyProblem(
                ["packet"],
                f"expected at most {MAX_PACKETS_PER_SLOT:g} packets per slot; use `constant`",
            )
        if self.table is None:
            return
        first_s, last_s = self.table.time_s[[0, -1]]
        if not first_s <= self.start_s < last_s:
            raise KeyProblem(["start"], f"expected a time from {first_s:g} s to {last_s:g} s")
        if not self.repeat and slot_s * (slots - 1 - 1e-6) > last_s - self.start_s:
            raise KeyProblem(
                ["file"],
                f"ends {last_s - self.start_s:g} s into a run of {slot_s * slots:g} s; "
                "shorten the run, or add `repeat: true`",
            )
        if (series := self.table.power_w.shape[1]) > count:
            raise KeyProblem(["file"], f"has {series} nodes, and the group only {count}")

    def cap_j(self, slot_s: float) -> float:
        return math.inf if self.max_power is None else self.max_power * slot_s

    def rectify(self, received_w: np.ndarray) -> np.ndarray:
        """The normalized logistic curve: 0 for no input, and never more than the input."""
        steepness = self.steepness or 150.0
        midpoint_w = 0.014 if self.midpoint is None else self.midpoint
        with np.errstate(over="ignore"):
            below = np.exp(steepness * (midpoint_w - received_w))
        part = -np.expm1(-steepness * received_w) / (1 + below)
        return np.minimum((self.saturation or 0.024) * part, received_w)

    def trace_j(self, edges_s: np.ndarray) -> np.ndarray:
        """What the file gives between times of the run, shaped (intervals, series)."""
        time_s, power_w = self.table.time_s, self.table.power_w
        # A row that begins within an instant of an edge begins on it: a sliver of its power in the
        # neighbouring slot would let an empty battery start a task.
        instant_s = 1e-9 * (edges_s[1] - edges_s[0])
        laps, within_s = np.zeros(len(edges_s)), np.minimum(edges_s + self.start_s, time_s[-1])
        if self.repeat:
            since_s, period_s = edges_s + (self.start_s - time_s[0]), time_s[-1] - time_s[0]
            laps = (since_s + instant_s) // period_s
            within_s = time_s[0] + (since_s - laps * period_s)
        rows = np.searchsorted(time_s, within_s + instant_s, side="right").clip(1, len(power_w)) - 1
        into_s = within_s - time_s[rows]
        into_s[into_s < instant_s] = 0.0
        # Sums begin at the first row in use, since a year's total would drown a slot's digits.
        low, high = (rows[0], rows[-1] + 1) if laps[0] == laps[-1] else (0, len(power_w))
        row_j = power_w[low:high] * np.diff(time_s[low : high + 1])[:, None]
        before_j = np.cumsum(np.r_[np.zeros_like(row_j[:1]), row_j], axis=0)
        whole_j = np.diff(before_j[rows - low], axis=0) + np.diff(laps)[:, None] * before_j[-1]
        joules = whole_j + np.diff(power_w[rows] * into_s[:, None], axis=0)
        factors = (self.scale, self.area, self.efficiency)
        return np.maximum(joules, 0.0) * math.prod(each for each in factors if each is not None)

    def own_j(self, model: HarvestModel, times_s: np.ndarray, out: np.ndarray) -> None:
        """Fill `out` (slots, nodes) from a user's model."""
        powers_w = [np.array(model.power_w(time_s)) for time_s in times_s.tolist()]
        with self.blamed("power_w", f"a power of at least 0, or {model.count} of them"):
            for row, power_w in zip(out, powers_w, strict=True):
                row[:] = power_w
            if not (out.min() >= 0 and out.max() <= units.LARGEST):
                raise ValueError(f"got values from {out.min():g} to {out.max():g}")
        np.minimum(out * model.slot_s, self.cap_j(model.slot_s), out=out)

    def moments_j(self, slot_s: float, slots: int, count: int) -> tuple[float, float]:
        """The mean and the deviation of a node's harvest in a slot, roughly, over a run."""
        if self.is_own:
            times_s = trial_times_s(count, slot_s, slots)
            sample_j = np.empty((len(times_s), count))
            model = self.own_model(count=count, slot_s=slot_s, rng=stream(0, "trial"))
            self.own_j(model, times_s, sample_j)
        elif self.table is not None:
            points = min(slots, _QUADRATURE_POINTS)
            sample_j = self.trace_j(np.linspace(0, slots * slot_s, points + 1)) * (points / slots)
        elif self.model == "rf":
            chance = (np.arange(_QUADRATURE_POINTS) + 0.5) / _QUADRATURE_POINTS
            fading = -np.log(chance) if self.fading == "rayleigh" else np.ones(1)
            sample_j = self.rectify(fading * (self.power or 0.0)) * slot_s
        else:
            mean_j = min((self.power or 0.0) * slot_s, self.cap_j(slot_s))
            per_joule = {"poisson": self.packet, "uniform": mean_j / 3}.get(self.model) or 0.0
            return mean_j, math.sqrt(mean_j * per_joule)
        sample_j = np.minimum(sample_j, self.cap_j(slot_s))
        return float(sample_j.mean()), float(sample_j.std())
