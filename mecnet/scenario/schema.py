"""The top-level keys of a scenario file. Values are held in SI units."""

import graphlib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, PrivateAttr, model_validator

from mecnet.errors import suggest
from mecnet.scenario.groups import DeviceGroup, Group, StationGroup
from mecnet.scenario.nodes import Node
from mecnet.scenario.plugins import Keywords, Reference, file_of
from mecnet.scenario.provenance import Provenance
from mecnet.scenario.radio import MAX_FADING_SUBCARRIERS, Access, Backhaul, PathLoss, Radio
from mecnet.scenario.sections import Duration, Section, check_clocks
from mecnet.scenario.strict import ANY_CASE, FrozenDict, KeyProblem, Strict, validate
from mecnet.scenario.workload import Workload
from mecnet.units import Number, Whole

FORMAT = 1

Tier = Annotated[Literal["device", "small", "macro"], ANY_CASE]
Seed = Annotated[Whole, Field(lt=2**62)]
Runs = Annotated[Whole, Field(ge=1, le=10**6)]
_FROZEN = AfterValidator(FrozenDict)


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

    @property
    def drop_prices(self) -> tuple[float, float]:
        """Per task and per bit."""
        return self.drop or 0.0, self.drop_per_bit or 0.0


class Origin(Strict):
    latitude: Annotated[float, Field(ge=-90, le=90, description="Degrees north.")]
    longitude: Annotated[float, Field(ge=-180, le=180, description="Degrees east.")]


class OwnProcess(Strict):
    use: Reference = Field(description="`file.py:function`, which may also stand alone.")
    settings: Keywords | None = Field(None, description="The function's keyword arguments.")

    @model_validator(mode="after")
    def _names_function(self) -> Self:
        if ":" not in self.use:
            raise ValueError(f"expected file.py:function or module:function, got {self.use!r}")
        return self


class _Seeds(Strict):
    seed: Seed = 0
    runs: Runs = 1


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
    processes: tuple[OwnProcess, ...] = Field(
        (), description="A list of your own SimPy processes, each started in every run."
    )
    agent: str = Field("greedy", description="The agent to run, unless another is asked for.")
    agents: Annotated[dict[str, Keywords], _FROZEN] = Field(
        default_factory=FrozenDict, description="Settings by agent name, or by label with `use`."
    )
    provenance: Provenance | None = Field(None, description="Written by mecnet, with results.")

    _overrides: dict[str, Any] = PrivateAttr(default_factory=dict)
    _fitting_reach: list[int] = PrivateAttr(default_factory=list)  # once it has been worked out
    _written: Node = PrivateAttr(Node({}, "scenario"))
    _workloads: dict[str, Workload] = PrivateAttr(default_factory=dict)

    @property
    def written(self) -> Node:
        """The merged values as they were written, for messages that name a file and line."""
        return self._written

    @property
    def name(self) -> str | None:
        """That of the file or the bundled scenario that it was loaded from."""
        return Path(self._written.source).stem if self._written.line else None

    @property
    def overrides(self) -> dict[str, Any]:
        """Those that it was loaded with, by dotted key."""
        return dict(self._overrides)

    def replace(self, **values: Any) -> Self:
        """A validated copy with other top-level `values`. It reads no file again."""
        return self._written_as(validate(type(self), Node.of(dict(self) | values, "")), values)

    def _written_as(self, copy: Self, values: dict[str, Any]) -> Self:
        copy._overrides = self._overrides
        if self._written.value:
            entries = Node.of(values, "scenario").value
            copy._written = self._written._replace(value=self._written.value | entries)
        return copy

    @property
    def device_count(self) -> int:
        return sum(group.size for group in self.devices.values())

    @property
    def station_count(self) -> int:
        return sum(group.size for group in self.stations.values())

    def workload(self, name: str) -> Workload:
        """What the tasks of a group of devices are like."""
        if name not in self._workloads:
            group, prices = self.devices[name], self.cost.drop_prices
            self._workloads[name] = Workload(group, self.slot, self.slots, prices)
        return self._workloads[name]

    @property
    def demand_hz(self) -> float:
        """The mean work that arrives at all devices."""
        workloads = map(self.workload, self.devices)
        return sum(own.presence.sum() * own.cycles_per_slot for own in workloads) / self.slot

    def harvest_moments_j(self, group: Group) -> tuple[float, float]:
        """The mean and deviation per node and slot; the mean is somewhat too high under a cap."""
        harvest = group.harvest
        return harvest.moments_j(self.slot, self.slots, group.size) if harvest else (0.0, 0.0)

    def mean_harvest_j(self, group: Group) -> float:
        return self.harvest_moments_j(group)[0]

    def income_j(self, group: Group) -> float:
        """Per node and slot: the mean harvest, and the first charge spread over the run."""
        first_j = group.battery.initial_j if group.battery else 0.0
        return self.mean_harvest_j(group) + first_j / self.slots

    def with_runs(self, seed: int | None, runs: int | None) -> Self:
        """With another first seed or number of runs, where given."""
        given = {key: value for key, value in (("seed", seed), ("runs", runs)) if value is not None}
        if not given:
            return self
        seeds = validate(_Seeds, Node.of(given, ""))
        return self._written_as(
            self.model_copy(update={k: getattr(seeds, k) for k in given}), given
        )

    @property
    def leaves_reach_open(self) -> bool:
        """Whether the default reach has a choice to make."""
        stations = sum(group.size for group in self.stations.values() if group.access)
        return not self.radio.reach and self.radio.interference and stations > self.radio.heard

    def with_default_reach(self, reach: int) -> Self:
        if not self.leaves_reach_open:
            return self
        reaches = {"reach": max(reach, self.radio.usable), "route_reach": self.radio.usable}
        return self.model_copy(update={"radio": self.radio.model_copy(update=reaches)})

    def with_one_more_slot(self) -> Self:
        """Its files need not last that long: a power trace that has ended gives nothing."""
        copy = self.model_copy(update={"slots": self.slots + 1})
        copy._workloads = {}
        return copy

    def __eq__(self, other: object) -> bool:
        """Equal values, wherever and by whatever they were written."""
        unsigned = {"provenance": None}
        return isinstance(other, Scenario) and dict(self) | unsigned == dict(other) | unsigned

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.devices:
            raise KeyProblem(["devices"], "expected at least one group")
        if self.warmup >= self.slots:
            raise KeyProblem(["warmup"], f"expected fewer than `slots`, {self.slots}")
        self._check_bands()
        for label in self.agents:
            if ":" in label:
                raise KeyProblem(
                    ["agents", label], "expected a plain label, with this as its `use`"
                )
        for key, group in self.groups.items():
            with KeyProblem.beneath(*key):
                group.check_against(self.slot, self.slots)
        self.placement_order()
        check_clocks(self.sections)
        return self

    def _check_bands(self) -> None:
        for key, band in self.radio_bands.items():
            if self.path_loss_of(band) is None:
                raise KeyProblem(
                    ["radio", "path_loss"], f"required, since {'.'.join(key)} has none"
                )
            if (
                self.radio.per_subcarrier
                and not 0 < (band.subcarriers or 0) <= MAX_FADING_SUBCARRIERS
            ):
                problem = f"expected 1 to {MAX_FADING_SUBCARRIERS} with `radio.per_subcarrier`"
                raise KeyProblem([*key, "subcarriers"], problem)

    @property
    def radio_bands(self) -> dict[tuple[str, str, str], Access | Backhaul]:
        """Every band that is not a wire, by its key."""
        return {
            ("stations", name, key): band
            for name, group in self.stations.items()
            for key, band in (("access", group.access), ("backhaul", group.backhaul))
            if band and band.bandwidth
        }

    def path_loss_of(self, band: Access | Backhaul | None) -> PathLoss | None:
        """None for a wire, or no band."""
        return band.path_loss or self.radio.path_loss if band and band.bandwidth else None

    def relays(self, group: StationGroup) -> bool:
        """Whether it can pass tasks on to some macro."""
        wires = any(other.backhaul and other.backhaul.rate for other in self.stations.values())
        return bool(group.tx_power) or (wires and group.tier == "small")

    @property
    def sections(self) -> dict[tuple[str, ...], Section]:
        """Those with a `model`, by their keys."""
        found: dict[tuple[str, ...], Section] = {
            (*key, *path): section
            for key, group in self.groups.items()
            for path, section in group.sections.items()
        }
        return found | ({("radio", "path_loss"): law} if (law := self.radio.path_loss) else {})

    @property
    def own_code(self) -> list[str]:
        """The user's own models and processes, as `file.py:Name` or `module:Name`."""
        models = [each.model for each in self.sections.values() if each.is_own]
        return models + [process.use for process in self.processes]

    @property
    def code_files(self) -> list[Path]:
        """The files of the user's own models and processes."""
        return sorted({file for name in self.own_code if (file := file_of(name))})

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
