"""Every key of a scenario file, with its unit, range and default. Values are held in SI units."""

import graphlib
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, PrivateAttr, model_validator

from mecnet.errors import suggest
from mecnet.scenario import units
from mecnet.scenario.nodes import Node
from mecnet.scenario.places import Distribution, Place
from mecnet.scenario.strict import ANY_CASE, FrozenDict, KeyProblem, Strict, validate
from mecnet.scenario.units import POSITIVE, Joules, Number, Watts, Whole

FORMAT = 1
MAX_NODES = 10_000_000
MAX_PACKETS_PER_SLOT = 1e9

Tier = Annotated[Literal["device", "small", "macro"], ANY_CASE]
Duration = Annotated[units.Seconds, POSITIVE]
Frequency = Annotated[units.Hertz, POSITIVE]
Seed = Annotated[Whole, Field(lt=2**62)]
Runs = Annotated[Whole, Field(ge=1, le=10**6)]
_FROZEN = AfterValidator(FrozenDict)


class Size(Distribution[Annotated[units.Bits, POSITIVE]]):
    """Bits in a task."""


class PathLoss(Strict):
    model: Annotated[Literal["power_law"], ANY_CASE] = Field(
        "power_law", description="The law of the mean gain."
    )
    exponent: Number = Field(le=10, description="The gain falls as distance to this power.")
    gain_at_1m: units.Gain = Field(le=1, description="The gain at 1 m and closer.")


class Radio(Strict):
    path_loss: PathLoss | None = Field(None, description="Required if there are stations.")
    fading: Annotated[Literal["none", "rayleigh"], ANY_CASE] = Field(
        "none", description="Redrawn per link and slot."
    )
    noise: units.WattsPerHertz = Field(10**-20.4, description="Noise density: -174 dBm/Hz.")
    interference: bool = Field(True, description="Between cells that share a band.")
    propagation: bool = Field(True, description="Count the round trip at the speed of light.")
    reach: Whole = Field(8, ge=1, le=1024, description="Nearest stations that a device can use.")
    relay_reach: Whole = Field(2, ge=2, le=64, description="Nearest macros for a small station.")


class Band(Strict):
    bandwidth: Frequency = Field(description="Of the whole band.")
    subcarriers: Annotated[Whole, Field(ge=1, le=65536)] | None = Field(
        None, description="OFDMA: grant whole subcarriers. Without it, any share."
    )


class Access(Band):
    band: str | None = Field(None, description="Equal names interfere; by default, the tier's.")


class Server(Strict):
    cpu: Frequency = Field(description="Cycles per second of the whole server.")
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


class Battery(Strict):
    capacity: Joules = Field(gt=0, description="The most that it holds.")
    initial: Joules | None = Field(None, description="At the start; full if absent.")

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.initial_j > self.capacity:
            raise KeyProblem(["initial"], f"expected at most the capacity, {self.capacity:g} J")
        return self

    @property
    def initial_j(self) -> float:
        return self.capacity if self.initial is None else self.initial


class Harvest(Strict):
    model: Annotated[Literal["poisson", "uniform", "constant"], ANY_CASE] = Field(
        description="How energy arrives."
    )
    power: Watts = Field(description="The mean, before any cap.")
    packet: Annotated[Joules, POSITIVE] | None = Field(None, description="Used by `poisson` only.")
    max_power: Watts | None = Field(None, description="Caps each slot's harvest.")

    @model_validator(mode="after")
    def _has_packet(self) -> Self:
        if self.model == "poisson" and self.packet is None:
            raise KeyProblem(["packet"], "required by the poisson model: an energy such as 50 uJ")
        return self


class Tasks(Strict):
    probability: units.Share = Field(description="Of an arrival, per device and slot.")
    size: Size = Field(description="Bits to upload.")
    cycles_per_bit: units.CyclesPerBit = Field(description="Work per bit.")
    deadline: Duration | None = Field(None, description="From arrival; none if absent.")
    weight: Number = Field(1.0, description="Multiplies the cost of delay.")
    queue: Whole = Field(64, ge=1, le=10**7, description="Most tasks waiting, the new one too.")


class Group(Strict):
    """Nodes that differ only in where they stand."""

    count: Annotated[Whole, Field(ge=1, le=MAX_NODES)] | None = Field(
        None, description="Required unless `place` gives the positions."
    )
    place: Place = Field(description="Where they stand.")
    tx_power: Watts = Field(0.0, description="The most, per task; a small station relays with it.")
    power_budget: Annotated[Watts, POSITIVE] | None = Field(
        None, description="Limits the CPU and transmit power that tasks hold together."
    )
    battery: Battery | None = Field(None, description="Mains power if absent.")
    harvest: Harvest | None = Field(None, description="Charges the battery.")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        given = self.place.count
        if given is None and self.count is None:
            raise KeyProblem(["count"], "required with `around` and `area`")
        if given is not None and self.count not in (None, given):
            raise KeyProblem(
                ["count"],
                f"is {self.count}, but `place` gives {given} positions; "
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
        return self.count or self.place.count or 0


class DeviceGroup(Group):
    cpu: Frequency = Field(description="The highest frequency.")
    kappa: Number = Field(description="Computing at f Hz draws kappa f³ watts.")
    standby_power: Watts = Field(0.0, description="Drawn per task, from upload to result.")
    tasks: Tasks = Field(description="The workload.")

    @property
    def cycles_per_slot(self) -> float:
        """The mean work that arrives at the whole group."""
        return self.size * self.tasks.probability * self.tasks.size.mean * self.tasks.cycles_per_bit


class StationGroup(Group):
    tier: Annotated[Literal["small", "macro"], ANY_CASE] = Field(
        description="Small stations can relay to macros."
    )
    access: Access | None = Field(None, description="The band that devices upload on.")
    backhaul: Band | None = Field(None, description="The band that small stations relay on.")
    server: Server = Field(description="The processor.")
    helpers: Helpers | None = Field(None, description="Idle ones speed up the server.")
    static_power: Watts = Field(0.0, description="Drawn all the time.")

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
        return self


class Cost(Strict):
    energy: Number = Field(1.0, description="Per joule drawn by the nodes in `energy_of`.")
    grid: Number = Field(0.0, description="Extra per joule that their batteries cannot cover.")
    delay: Number = Field(1.0, description="Per second that a task spends in the system.")
    drop: Number | None = Field(None, description="Per dropped task.")
    drop_per_bit: Number | None = Field(None, description="Per dropped bit. Give this or `drop`.")
    energy_of: tuple[Tier, ...] = Field(
        ("device", "small", "macro"), description="Whose energy counts."
    )

    @model_validator(mode="after")
    def _prices_drops(self) -> Self:
        if self.drop is None and self.drop_per_bit is None:
            raise ValueError("expected `drop` or `drop_per_bit`, or dropping everything is best")
        return self

    def of_drop(self, bits: float) -> float:
        return (self.drop or 0.0) + (self.drop_per_bit or 0.0) * bits


class Origin(Strict):
    latitude: Annotated[float, Field(ge=-90, le=90, description="Degrees north.")]
    longitude: Annotated[float, Field(ge=-180, le=180, description="Degrees east.")]


class Scenario(Strict):
    """A network, its workload and its costs. Build one with `mecnet.load`."""

    format: Whole = Field(FORMAT, ge=1, le=FORMAT, description="The version of the file format.")
    slot: Duration = Field(description="Time between decisions.")
    slots: Whole = Field(ge=1, le=10**11, description="Length of a run, with the warm-up.")
    warmup: Whole = Field(0, description="Slots at the start that results leave out.")
    seed: Seed = Field(0, description="Of the first run.")
    runs: Runs = Field(1, description="Runs, on consecutive seeds.")
    placement_seed: Seed | None = Field(None, description="Holds positions fixed across runs.")
    origin: Origin | None = Field(
        None, description="The place of `[0, 0]`; else the middle of the first file in degrees."
    )
    radio: Radio = Field(Radio.model_validate({}), description="The channel.")
    stations: Annotated[dict[str, StationGroup], _FROZEN] = Field(
        default_factory=FrozenDict, description="Groups of stations, by name."
    )
    devices: Annotated[dict[str, DeviceGroup], _FROZEN] = Field(
        description="Groups of devices, by name."
    )
    cost: Cost = Field(description="What agents minimize.")
    metrics: tuple[Annotated[Literal["apc"], ANY_CASE], ...] = Field(
        (), description="A list of metrics that cost time, and so are computed only if listed."
    )
    agent: str = Field("greedy", description="The agent to run, unless another is asked for.")
    agents: Annotated[dict[str, Annotated[dict[str, Any], _FROZEN]], _FROZEN] = Field(
        default_factory=FrozenDict, description="Settings by agent name, or by label with `use`."
    )

    _written: Node = PrivateAttr(Node({}, "scenario"))

    @property
    def written(self) -> Node:
        """The merged values as they were written, for messages that name a file and line."""
        return self._written

    def replace(self, **values: Any) -> Self:
        """A validated copy with other top-level `values`. It reads no file again."""
        copy = validate(type(self), Node.of(dict(self) | values, ""))
        if self._written.value:
            entries = Node.of(values, "scenario").value
            copy._written = self._written._replace(value=self._written.value | entries)
        return copy

    def mean_harvest_j(self, group: Group) -> float:
        """Per node and slot; somewhat too high if the harvest is capped."""
        if group.harvest is None:
            return 0.0
        cap_w = group.harvest.max_power
        return self.slot * (
            group.harvest.power if cap_w is None else min(group.harvest.power, cap_w)
        )

    def income_j(self, group: Group) -> float:
        """Per node and slot: the mean harvest, and the first charge spread over the run."""
        first_j = group.battery.initial_j if group.battery else 0.0
        return self.mean_harvest_j(group) + first_j / self.slots

    def with_runs(self, seed: int | None, runs: int | None) -> Self:
        """A copy with another first seed or number of runs, where given."""
        given = {"seed": seed, "runs": runs}
        return self.replace(**{key: value for key, value in given.items() if value is not None})

    def __eq__(self, other: object) -> bool:
        """Equal values, wherever they were written."""
        return isinstance(other, Scenario) and dict(self) == dict(other)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.devices:
            raise KeyProblem(["devices"], "expected at least one group")
        if self.warmup >= self.slots:
            raise KeyProblem(["warmup"], f"expected fewer than `slots`, {self.slots}")
        if self.stations and self.radio.path_loss is None:
            raise KeyProblem(["radio", "path_loss"], "required when there are stations")
        for label in self.agents:
            if ":" in label:
                raise KeyProblem(
                    ["agents", label], "expected a plain label, with this as its `use`"
                )
        for key, group in self.groups.items():
            self._check_rates(key, group)
        self.placement_order()
        return self

    def _check_rates(self, key: tuple[str, str], group: Group) -> None:
        """Refuse processes so fast that a slot would never end."""
        harvest = group.harvest
        packet_j = harvest.packet if harvest and harvest.model == "poisson" else None
        if harvest and packet_j and harvest.power * self.slot > packet_j * MAX_PACKETS_PER_SLOT:
            raise KeyProblem(
                [*key, "harvest", "packet"],
                f"expected at most {MAX_PACKETS_PER_SLOT:g} packets per slot; use `constant`",
            )
        helpers = getattr(group, "helpers", None)
        if (
            helpers
            and helpers.idle_for
            and helpers.idle_for + helpers.engaged_for < self.slot / 1e3
        ):
            raise KeyProblem([*key, "helpers"], "expected at most 1000 idle spells per slot")

    @property
    def groups(self) -> dict[tuple[str, str], Group]:
        """All groups in file order, stations first, by `("stations" | "devices", name)`."""
        return {
            (kind, name): group
            for kind in ("stations", "devices")
            for name, group in getattr(self, kind).items()
        }

    def group_key(self, name: str) -> tuple[str, str]:
        """The group that `around: name` means."""
        return ("stations" if name in self.stations else "devices", name)

    def placement_order(self) -> list[tuple[str, str]]:
        """Group keys, each after the group that it stands around."""
        groups = self.groups
        centres = {}
        for key, group in groups.items():
            name = group.place.around
            if name is not None and self.group_key(name) not in groups:
                hint = suggest(name, (other for _, other in groups))
                raise KeyProblem([*key, "place", "around"], f"no group named {name!r}; {hint}")
            centres[key] = [] if name is None else [self.group_key(name)]
        try:
            return list(graphlib.TopologicalSorter(centres).static_order())
        except graphlib.CycleError as error:
            cycle = error.args[1]
            names = " → ".join(name for _, name in cycle)
            raise KeyProblem([*cycle[0], "place", "around"], f"a cycle: {names}") from None
