"""The keys of channels and bands."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from mecnet import units
from mecnet.scenario.models import PathLossModel
from mecnet.scenario.plugins import Reference
from mecnet.scenario.sections import Frequency, Section, model_field
from mecnet.scenario.strict import ANY_CASE, KeyProblem, Strict
from mecnet.units import POSITIVE, Number, Whole

MAX_FADING_SUBCARRIERS, MAX_ROUTE_REACH = 4096, 1024
# Far stations matter for interference, and hardly as routes: see docs/validation.md.
LEAST_DEFAULT_REACH, DEFAULT_ROUTE_REACH = 48, 8

Subcarriers = Annotated[Whole, Field(ge=1, le=65536)]
Reach = Annotated[Whole, Field(ge=1, le=MAX_ROUTE_REACH)]
Rate = Annotated[units.BitsPerSecond, POSITIVE]


class PathLoss(Section):
    SECTION, BASE = "path_loss", PathLossModel

    model: Reference = model_field(SECTION, "power_law")
    exponent: Annotated[Number, Field(le=10)] | None = Field(
        None, description="The gain falls as distance to this power."
    )
    gain_at_1m: Annotated[units.Gain, Field(le=1)] | None = Field(
        None, description="The gain at 1 m and closer."
    )
    frequency: Annotated[units.Hertz, Field(ge=0.5e9, le=100e9)] | None = Field(
        None, description="The carrier's, from 0.5 to 100 GHz."
    )
    sight: Annotated[Literal["los", "nlos", "random"], ANY_CASE] | None = Field(
        None, description="Line of sight; by default `random`, with the standard's probability."
    )
    station_height: Annotated[units.Metres, Field(gt=1, le=150)] | None = Field(
        None, description="25 m for `uma` and 10 m for `umi`, if absent."
    )
    terminal_height: Annotated[units.Metres, Field(ge=1.5, le=22.5)] | None = Field(
        None, description="Of the sender; 1.5 m if absent."
    )
    shadowing: Annotated[units.Decibels, Field(le=30)] | None = Field(
        None, description="The deviation of log-normal shadowing."
    )


class Radio(Strict):
    path_loss: PathLoss | None = Field(None, description="For each band without its own.")
    fading: Annotated[Literal["none", "rayleigh", "rician"], ANY_CASE] = Field(
        "none", description="Per link and slot."
    )
    k_factor: Annotated[units.Gain, Field(le=1e6)] | None = Field(
        None, description="With `rician`: direct over scattered power."
    )
    doppler: units.Hertz | None = Field(
        None, description="Correlates fading in time; without it, slots are independent."
    )
    per_subcarrier: bool = Field(False, description="Each subcarrier fades on its own.")
    noise: units.WattsPerHertz = Field(10**-20.4, description="Noise density: -174 dBm/Hz.")
    interference: bool = Field(True, description="Between cells that share a band.")
    propagation: bool = Field(True, description="Count the round trip at the speed of light.")
    reach: Annotated[Whole, Field(ge=1)] | None = Field(
        None, description="Nearest stations that hear a device; if absent, as many as matter."
    )
    route_reach: Reach | None = Field(
        None,
        description=f"Those it can use: all of a given `reach`, else {DEFAULT_ROUTE_REACH}.",
    )
    relay_reach: Whole = Field(2, ge=2, le=64, description="Nearest macros for a small station.")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.fading == "rician" and self.k_factor is None:
            raise KeyProblem(["k_factor"], "required by rician fading: a ratio such as 6 dB")
        if self.fading != "rician" and self.k_factor is not None:
            raise KeyProblem(["k_factor"], "goes with `fading: rician` only")
        for key in ("doppler", "per_subcarrier"):
            if self.fading == "none" and getattr(self, key):
                raise KeyProblem([key], "needs `fading`: rayleigh or rician")
        if self.reach and self.usable > self.reach:
            raise KeyProblem(["route_reach"], f"expected at most `reach`, {self.reach}")
        if self.usable > MAX_ROUTE_REACH:
            problem = f"required with a `reach` above {MAX_ROUTE_REACH}"
            raise KeyProblem(["route_reach"], problem)
        return self

    @property
    def usable(self) -> int:
        """How many stations a device's routes can start at."""
        return self.route_reach or self.reach or DEFAULT_ROUTE_REACH

    @property
    def heard(self) -> int:
        """How many stations a device has a link to, until `with_fitting_reach` has chosen more."""
        return self.reach or max(LEAST_DEFAULT_REACH * self.interference, self.usable)


class Access(Strict):
    bandwidth: Frequency = Field(description="Of the whole band.")
    subcarriers: Subcarriers | None = Field(
        None, description="OFDMA: grant whole subcarriers. Without it, any share."
    )
    band: str | None = Field(None, description="Equal names interfere; by default, the tier's.")
    path_loss: PathLoss | None = Field(None, description="In place of `radio.path_loss`.")
    min_rate: Rate | None = Field(None, description="Count the slots whose uploads total less.")


class Backhaul(Strict):
    bandwidth: Frequency | None = Field(None, description="Of a radio backhaul.")
    subcarriers: Subcarriers | None = Field(None, description="As for `access`.")
    path_loss: PathLoss | None = Field(None, description="In place of `radio.path_loss`.")
    rate: Rate | None = Field(None, description="Of a wired backhaul, in place of the above.")

    @model_validator(mode="after")
    def _radio_or_wire(self) -> Self:
        if self.rate is None and self.bandwidth is None:
            raise ValueError("expected a `bandwidth`, or the `rate` of a wire")
        for key, value in self:
            if self.rate and value is not None and key != "rate":
                raise KeyProblem([key], "does not go with the `rate` of a wire")
        return self
