"""Agents that decide for one device at a time, on plain numbers."""

import copy
import inspect
import itertools
from typing import Any, NamedTuple

import numpy as np

from mecnet.control.action import Action
from mecnet.control.agent import Agent
from mecnet.control.decisions import Decision
from mecnet.control.estimates import Estimate, Estimator
from mecnet.control.observation import Observation
from mecnet.control.outcome import Outcome
from mecnet.errors import AgentError
from mecnet.kernels.estimating import ROUTE
from mecnet.kernels.state import SITES
from mecnet.scenario import Scenario
from mecnet.scenario.plugins import Configurable


class Route:
    """One way to offload. The fields are those of `Observation.route_*`."""

    __slots__ = ("_row",)

    index: int
    station: int
    server: int
    tier: int
    distance_m: float
    gain: float
    backhaul_gain: float
    interference_w: float
    free_band: float
    free_backhaul: float
    free_server: float
    server_hz: float
    relayed: bool
    failed: bool

    def __init__(self, row: tuple[Any, ...]) -> None:
        self._row = row

    @property
    def site(self) -> str:
        """`"small"` or `"macro"`."""
        return SITES[self.tier]

    def __repr__(self) -> str:
        return f"Route(index={self.index}, station={self.station}, server={self.server})"


def _cell(index: int) -> property:
    return property(lambda route: route._row[index])


for _name in inspect.get_annotations(Route):
    setattr(Route, _name, _cell(list(ROUTE.names or ()).index(_name)))


class Device:
    """A device with a task waiting. Its fields are those of `Observation`, as plain numbers."""

    __slots__ = ("_columns", "_flat", "index", "run")

    task_bits: float
    task_cycles: float
    task_class: int
    task_weight: float
    task_age_s: float
    task_time_left_s: float
    queue_length: int
    battery_j: float
    harvest_j: float
    cpu_busy: bool
    radio_busy: bool
    free_power_w: float
    x_m: float
    y_m: float
    max_cpu_hz: float
    max_tx_power_w: float
    battery_capacity_j: float
    kappa: float
    apc_hz: float
    rpc_hz: float

    def __init__(self, columns: _Columns, flat: int, run: int, index: int) -> None:
        self._columns, self._flat, self.run, self.index = columns, flat, run, index

    @property
    def slot(self) -> int:
        return self._columns.obs.slot

    @property
    def slot_s(self) -> float:
        return self._columns.obs.slot_s

    @property
    def routes(self) -> list[Route]:
        """Nearest first; each relayed route follows the one that ends at its small station."""
        rows = self._columns.obs.route_rows[self.run, self.index].tolist()
        return [Route(row) for row in rows if row[-1]]

    def estimate(self, decision: Decision) -> Estimate:
        """What `decision` would take if no other device acted."""
        return self._columns.estimator(self._columns.obs, self.run, self.index, decision)


def _column(name: str) -> property:
    return property(lambda device: device._columns[name][device._flat])


for _name in inspect.get_annotations(Device):
    setattr(Device, _name, _column(_name))


class _Columns(dict[str, list[Any]]):
    """An observation's fields as flat lists, made on first use."""

    def __init__(self, obs: Observation, estimator: Estimator) -> None:
        self.obs, self.estimator = obs, estimator

    def __missing__(self, name: str) -> list[Any]:
        return self.setdefault(name, getattr(self.obs, name).ravel().tolist())


class DeviceOutcome(NamedTuple):
    """One device's part of an `Outcome`."""

    cost: float
    drawn_j: float
    stored_j: float
    battery_j: float
    arrived: int
    completed: int
    dropped: int


class DeviceAgent(Configurable):
    """Decides for one device. Each device of each run gets its own deep copy of the agent."""

    _team: Team
    _run: int

    def reset(self) -> None:
        """Prepare this device's copy. `scenario` and `rng` are set."""

    def decide(self, device: Device) -> Decision:
        """Return `Wait()`, `Drop()`, `Local(...)` or `Offload(...)` for the oldest waiting task."""
        raise NotImplementedError(f"{type(self).__name__} must define decide(self, device)")

    def observe(self, outcome: DeviceOutcome) -> None:
        """Learn what the last slot cost this device."""

    def record(self, name: str, value: float) -> None:
        """Report a metric. A slot's value is the mean over the devices that report it."""
        self._team.reports.setdefault(name, []).append((self._run, float(value)))

    @property
    def scenario(self) -> Scenario:
        return self._team.scenario

    @property
    def rng(self) -> np.random.Generator:
        """The random stream of this device's run."""
        return self._team.rngs[self._run]


class Team(Agent):
    """The copies of a `DeviceAgent`, acting as one `Agent`."""

    def __init__(self, prototype: DeviceAgent) -> None:
        self.prototype = prototype
        self.settings = prototype.settings
        self.reports: dict[str, list[tuple[int, float]]] = {}

    def reset(self) -> None:
        self._estimator = Estimator()
        self._places = list(itertools.product(*map(range, self.shape)))
        self.members = [self._member(run) for run, _ in self._places]

    def _member(self, run: int) -> DeviceAgent:
        try:
            member = copy.deepcopy(self.prototype, {id(self.settings): self.settings})
        except TypeError as error:
            raise AgentError(
                f"each device needs a copy of it, but: {error}; make such things in reset()"
            ) from None
        vars(member).update(_team=self, _run=run)  # also for a frozen dataclass
        member.reset()
        return member

    def act(self, obs: Observation) -> Action:
        columns, members, places = _Columns(obs, self._estimator), self.members, self._places
        asked = np.flatnonzero(obs.has_task)
        decisions = [
            members[flat].decide(Device(columns, flat, *places[flat])) for flat in asked.tolist()
        ]
        action = Action.blank(self.shape)
        try:
            action.rows.ravel()[asked] = [decision.row() for decision in decisions]
        except AttributeError, TypeError, ValueError, OverflowError:
            raise self._explain(asked, decisions) from None
        self._pass_on_reports()
        return action

    def _explain(self, asked: np.ndarray, decisions: list[Decision]) -> AgentError:
        rows = Action.blank((1,)).rows
        for flat, decision in zip(asked, decisions, strict=True):
            try:
                rows[0] = decision.row()
            except AttributeError, TypeError, ValueError, OverflowError:
                run, device = self._places[flat]
                break
        return AgentError(
            f"decide() returned {decision!r:.200} for device {device} of run {run}; expected "
            "Wait(), Drop(), Local(...) or Offload(...), with a route and numbers as fields"
        )

    def observe(self, outcome: Outcome) -> None:
        columns = (getattr(outcome, name) for name in ("device_cost", *DeviceOutcome._fields[1:]))
        rows = zip(*(column.ravel().tolist() for column in columns), strict=True)
        for member, row in zip(self.members, rows, strict=True):
            member.observe(DeviceOutcome._make(row))
        self._pass_on_reports()

    def _pass_on_reports(self) -> None:
        while self.reports:
            name, reports = self.reports.popitem()
            runs, values = np.array(reports).T
            known, count = ~np.isnan(values), self.shape[0]
            runs, values = runs[known].astype(int), values[known]
            with np.errstate(invalid="ignore"):
                self.record(name, np.bincount(runs, values, count) / np.bincount(runs, None, count))


def author(agent: Agent) -> Agent | DeviceAgent:
    """The object that the user wrote."""
    return agent.prototype if isinstance(agent, Team) else agent


def learns(agent: Agent) -> bool:
    """Whether anyone reads the outcomes; making them costs more than a small network's slot."""
    own = author(agent)
    return getattr(own.observe, "__func__", None) not in (Agent.observe, DeviceAgent.observe)
