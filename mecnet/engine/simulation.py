"""A batch of runs of one scenario, to run with an agent or to step by hand."""

import contextlib
import functools
import operator
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numba.core.event
import numpy as np
import simpy
from numpy.typing import ArrayLike

from mecnet.control import Action, Agent, Observation, Outcome, make_agent
from mecnet.control.device_agent import author
from mecnet.control.registry import AgentLike, check_settings, describe
from mecnet.engine import groups
from mecnet.engine.building import build_state, require_memory
from mecnet.engine.controller import Controller
from mecnet.engine.helpers import HelperPool
from mecnet.engine.watching import Watcher
from mecnet.engine.world import Process, World
from mecnet.errors import AgentError, UserError
from mecnet.kernels import advance
from mecnet.kernels.state import TOLERANCE
from mecnet.results import Result
from mecnet.results.recording import Recording
from mecnet.results.summary import run_metrics, summarize
from mecnet.results.tables import FORMAT
from mecnet.scenario import Scenario, ScenarioLike, load
from mecnet.scenario.loader import with_runs
from mecnet.scenario.strict import FrozenDict
from mecnet.topology import build_network


class Simulation:
    """Runs on the seeds `seed` to `seed + runs - 1`, which default to the scenario's.

    With `tasks` or `slots`, those tables stream to `folder`, or to a temporary one.
    """

    def __init__(
        self,
        scenario: ScenarioLike,
        *,
        seed: int | None = None,
        runs: int | None = None,
        tasks: bool = False,
        slots: bool = False,
        folder: Path | None = None,
    ) -> None:
        self.scenario = scenario = with_runs(load(scenario), seed, runs)
        require_memory(scenario)
        self.network = build_network(scenario, range(scenario.seed, scenario.seed + scenario.runs))
        self._temporary = None
        if folder is None and (tasks or slots):
            self._temporary = tempfile.TemporaryDirectory(prefix="mecnet-")
            folder = Path(self._temporary.name)
        self._folder = folder
        self._recording = Recording(scenario, folder, tasks, slots)
        rows = self._recording.rows_per_run
        self._world = world = World(self.network, build_state(self.network, 1 + rows * slots))
        if tasks:
            world.make_room(rows)
        self.env = world.clock.env  # its unit of time is the slot
        for name, members in self.network.device_groups.items():
            self.env.process(groups.devices(world, name, members))
        for name, members in self.network.station_groups.items():
            self.env.process(groups.stations(world, name, members))
            self.env.process(groups.servers(world, members))
        self._helpers = HelperPool(world)
        self._controller = Controller(world, self._recording)
        self._agent: Agent | None = None
        self._label: str | None = None
        self._elapsed_s = 0.0

    # Running

    def run(self, agent: AgentLike | None = None) -> Result:
        """Let `agent`, by default the scenario's, decide to the end."""
        self._require_unfinished()
        check_settings(self.scenario)
        agent = self.scenario.agent if agent is None else agent
        self._agent = made = make_agent(agent, self.scenario)
        self._label = agent if isinstance(agent, str) else type(author(made)).__name__
        try:
            made.attach(self.network, self._record)
            self._controller.hand_over(made)
            with self._timed():
                self._controller.proceed()
        except AgentError as error:
            error.args = (f"agent {self._label}: {error}",)
            raise
        return self.result()

    def observe(self) -> Observation:
        """Go on to the next decision, and return what an agent would see there."""
        self._require_unfinished()
        if self._controller.pending is None:
            self._controller.proceed()
        assert self._controller.pending
        return self._controller.pending

    def step(self, action: Action) -> Outcome:
        """Answer `observe()`, and go on to the end of the slot."""
        start_s = time.perf_counter()
        slot = self.observe().slot
        self._controller.decide(action)
        self._controller.proceed()
        self._elapsed_s += time.perf_counter() - start_s
        return Outcome.of(self._world.state, slot)

    @property
    def finished(self) -> bool:
        return self._controller.finished

    @property
    def slot(self) -> int:
        """How many slots have ended."""
        return self._world.clock.slot

    def result(self) -> Result:
        """The result so far. Tables are there only once the last slot has ended."""
        scenario = self.scenario
        metrics = run_metrics(self._world.state)
        recorded = self._recording.recorded()
        summary = {
            "format": FORMAT,
            "agent": self._label,
            "seed": scenario.seed,
            "runs": scenario.runs,
            "slots": self.slot,
            **summarize(metrics),
            "recorded": summarize(recorded) if recorded else {},
            "elapsed_s": self._elapsed_s,
        }
        per_run = {"run": np.arange(scenario.runs), "seed": np.array(self.network.seeds), **metrics}
        per_run |= {f"recorded_{name}": values for name, values in recorded.items()}
        resolved = functools.partial(_with_agent, scenario, self._label, self._agent)
        folder = self._folder if self.slot == scenario.slots else None
        return Result(summary, per_run, resolved, folder, self._temporary)

    def _record(self, name: str, value: ArrayLike) -> None:
        self._recording.record(self._controller.deciding_slot, name, value)

    def _require_unfinished(self) -> None:
        if self.finished:
            raise UserError("this simulation has ended; make a new one")
        if self.env.active_process:
            raise UserError("a process or an agent cannot step the simulation; see snapshot()")

    @contextlib.contextmanager
    def _timed(self) -> Iterator[None]:
        """Count the time of the block, less what numba spends compiling or loading."""
        compiling_s: list[float] = []
        start_s = time.perf_counter()
        with numba.core.event.install_timer("numba:compiler_lock", compiling_s.append):
            yield
        self._elapsed_s += time.perf_counter() - start_s - sum(compiling_s)

    # For users' own processes

    def process(self, generator: Process) -> simpy.Process:
        """Add a SimPy process."""
        return self.env.process(generator)

    @property
    def now_s(self) -> float:
        return self.env.now * self.scenario.slot

    def timeout(self, seconds: float) -> simpy.Event:
        """An event `seconds` from now. On a boundary, it comes before the new slot opens."""
        if not 0 <= seconds < np.inf:
            raise UserError(f"timeout: expected a finite time of at least 0 s, got {seconds!r}")
        delay = seconds / self.scenario.slot
        boundary = round(self.env.now + delay)
        if abs(self.env.now + delay - boundary) <= TOLERANCE + 1e-15 * boundary:
            delay = max(boundary - self.env.now, 0)
        return self.env.timeout(delay)

    def task_end(self, *, device: int | None = None, run: int = 0) -> simpy.Event:
        """An event at the next instant when a task of `device`, or of any, completes or drops.

        Its value has the columns of the task table as attributes.
        """
        run, watchers = self._index("run", run, self.scenario.runs), self._controller.watchers
        if device is not None:
            device = self._index("device", device, self._world.state.devices.shape[1])
        if run not in watchers:
            self._world.make_room(self._recording.rows_per_run)
            watchers[run] = Watcher(self._world, run)
        return watchers[run].next_end(device)

    def snapshot(self, *, run: int = 0) -> Observation:
        """One run as it is at this instant, with a `runs` axis of length 1."""
        run = self._index("run", run, self.scenario.runs)
        state = self._world.state.copy(slice(run, run + 1))
        advance(state, 0, 0, state.devices.shape[1], self._world.clock.into_slot_s)
        return Observation(state.read_only(), self.network, self.slot)

    def engage_helper(self, station: int, helper: int = 0, *, run: int = 0) -> None:
        """Take a helper away from its macro station until `release_helper`."""
        self._hold_helper(run, station, helper, engaged=True)

    def release_helper(self, station: int, helper: int = 0, *, run: int = 0) -> None:
        """Undo `engage_helper`. The helper is idle again unless its owner has engaged it."""
        self._hold_helper(run, station, helper, engaged=False)

    def set_load(self, probability: ArrayLike, *, devices: Any = None, run: int = 0) -> None:
        """Set the arrival probability from the next slot on.

        `devices` is a group's name, an index, a slice or a list; by default, all.
        """
        run = self._index("run", run, self.scenario.runs)
        values = np.asarray(probability, dtype=float)
        if not ((values >= 0) & (values <= 1)).all():
            raise UserError(f"set_load: expected a probability from 0 to 1, got {probability!r}")
        try:
            if isinstance(devices, str):
                devices = self.network.device_groups[devices]
            chosen = slice(None) if devices is None else devices
            self._world.state.devices["probability"][run, chosen] = values
        except LookupError:
            raise UserError(f"set_load: no such devices: {devices!r}") from None

    def _hold_helper(self, run: int, station: int, helper: int, engaged: bool) -> None:
        run = self._index("run", run, self.scenario.runs)
        station = self._index("station", station, self._world.state.stations.shape[1])
        self._helpers.hold(run, station, operator.index(helper), engaged)

    @staticmethod
    def _index(name: str, value: int, count: int) -> int:
        if not 0 <= operator.index(value) < count:
            raise UserError(f"{name}: expected an index from 0 to {count - 1}, got {value}")
        return operator.index(value)


def _with_agent(scenario: Scenario, label: str | None, agent: Agent | None) -> Scenario:
    """The scenario that names this agent and spells out its settings."""
    if agent is None or label is None:
        return scenario
    entry = describe(agent)
    label = label.rpartition(":")[2]
    agents = FrozenDict({label: FrozenDict(entry)})
    return scenario.replace(agent=label, agents=agents)
