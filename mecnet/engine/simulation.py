"""A batch of runs of one scenario, to run with an agent or to step by hand."""

import contextlib
import copy
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numba.core.event
import numpy as np
from numpy.typing import ArrayLike

from mecnet.control import Action, Agent, Observation, Outcome, make_agent
from mecnet.control.device_agent import author
from mecnet.control.registry import AgentLike, agent_digest, check_settings, describe, wrapped_by
from mecnet.engine.building import build_state, require_memory
from mecnet.engine.controller import Controller
from mecnet.engine.groups import start_groups
from mecnet.engine.helpers import HelperPool
from mecnet.engine.interventions import Interventions, OneRun
from mecnet.engine.moving import Router
from mecnet.engine.outages import Failures
from mecnet.engine.rate_floors import RateFloors
from mecnet.engine.world import World
from mecnet.errors import AgentError, UserError
from mecnet.portable import without_folders
from mecnet.results import Result
from mecnet.results.recording import Recording
from mecnet.results.streaming import StreamedTables
from mecnet.results.summary import RECORDED, run_metrics, summary_of, uptime
from mecnet.scenario import Scenario, ScenarioLike, load
from mecnet.scenario.own_code import check_own_code, own_code_digests, own_process
from mecnet.scenario.plugins import refuse_while_loading
from mecnet.scenario.provenance import Provenance, warn_of_changes
from mecnet.sources import digest_of
from mecnet.streams import stream
from mecnet.topology import build_network
from mecnet.topology.reach import with_fitting_reach

# Plain seeds, with their runs, stay below 2⁶³.
_FIRST_SEEDS = {None: 0, "training": 2**63, "validation": 2**63 + 2**62 + 2**61}


class Simulation(Interventions):
    """Runs on the seeds `seed` to `seed + runs - 1`, which default to the scenario's.

    With `tasks` or `slots`, those tables stream to a temporary folder. The `namespace`s
    `"training"` and `"validation"` have worlds of their own, which no plain seed can name.
    """

    def __init__(
        self,
        scenario: ScenarioLike,
        *,
        seed: int | None = None,
        runs: int | None = None,
        tasks: bool = False,
        slots: bool = False,
        namespace: str | None = None,
        _part: tuple[StreamedTables, int] | None = None,  # of `mecnet.run`: tables, first run
    ) -> None:
        refuse_while_loading()
        self._tables, first_run = _part or (StreamedTables(None, tasks, slots), None)
        self.scenario = scenario = load(scenario).with_runs(seed, runs)
        require_memory(scenario)
        check_own_code(scenario)
        self._code = own_code_digests(scenario)
        self._resolved = self._signed(scenario, self._code)
        if scenario.leaves_reach_open:
            require_memory(scenario := with_fitting_reach(scenario))
        if namespace not in _FIRST_SEEDS:
            raise UserError(f"namespace: expected training or validation, got {namespace!r}")
        first = _FIRST_SEEDS[namespace] + scenario.seed
        self.network = build_network(scenario, range(first, first + scenario.runs))
        self._recording = Recording(self.network, self._tables, first_run)
        rows, kept = self._recording.rows_per_run, self._tables.files
        self._world = world = World(
            self.network, build_state(self.network, 1 + rows * ("slots" in kept))
        )
        if "tasks" in kept:
            world.make_room(rows)
        self.env = world.clock.env  # its unit of time is the slot
        self._router = Router(world)
        start_groups(world, self._router)
        self._helpers, self._failures = HelperPool(world), Failures(world)
        self._rate_floors = RateFloors(world)
        self._controller = Controller(world, self._recording)
        self._start_own_processes()
        self._label: str | None = None
        self._elapsed_s = 0.0

    def run(self, agent: AgentLike | None = None) -> Result:
        """Let `agent`, by default the scenario's, decide to the end."""
        self._require_unfinished()
        check_settings(self.scenario)
        agent = self.scenario.agent if agent is None else agent
        made = make_agent(agent, self.scenario)
        self._label = str(agent) if isinstance(agent, str | Path) else type(author(made)).__name__
        entry = describe(made, from_instance=not isinstance(agent, str | Path | type))
        resolved = _with_agent(self.scenario, self._label, entry)
        key, digest = f"agents.{resolved.agent}", agent_digest(made)
        self._resolved = self._signed(resolved, {key: digest} if digest else {})
        try:
            made.attach(self.network, self._record)
            self._controller.hand_over(made)
            with self._timed():
                self._controller.proceed()
        except AgentError as error:
            error.args = (f"agent {self._label}: {error}",)
            raise
        if digest:
            self._sign_wrapped(wrapped_by(made), f"what {key} wraps")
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
        metrics = run_metrics(self._world.state) | self._recording.capacity()
        metrics |= self._rate_floors.metrics() | uptime(self._world.state, scenario)
        per_run = {"run": np.arange(scenario.runs), "seed": np.array(self.network.seeds), **metrics}
        per_run |= {RECORDED + name: values for name, values in self._recording.recorded().items()}
        label = self._label and without_folders(self._label)
        summary = summary_of(label, scenario, self.slot, per_run, self._elapsed_s)
        folder = self._tables.folder if self.slot == scenario.slots else None
        return Result(summary, per_run, self._resolved, folder, self._tables.temporary)

    def _signed(self, scenario: Scenario, code: dict[str, str]) -> Scenario:
        """With the provenance of this run, of which `code` has not been compared yet."""
        if earlier := self.scenario.provenance:
            warn_of_changes(earlier.code, code, "this scenario's result was written")
        self._code |= code
        return scenario.model_copy(update={"provenance": Provenance(code=self._code)})

    def _sign_wrapped(self, wrapped: list[Agent], key: str) -> None:
        """An agent makes those that it wraps as it runs. A repeat needs their entries too."""
        if digests := sorted(filter(None, map(agent_digest, wrapped))):
            uses = {describe(each, from_instance=False)["use"] for each in wrapped}
            needed = {k: e for k, e in self.scenario.agents.items() if e.get("use") in uses}
            resolved = self._resolved.replace(agents=needed | dict(self._resolved.agents))
            self._resolved = self._signed(resolved, {key: digest_of(map(str.encode, digests))[:16]})

    def _start_own_processes(self) -> None:
        for number, process in enumerate(self.scenario.processes):
            function = own_process(process)
            for run, seed in enumerate(self.network.seeds):
                view = OneRun(self, run, stream(seed, "process", str(number)))
                self.process(function(view, **copy.deepcopy(dict(process.settings or {}))))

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


def _with_agent(scenario: Scenario, label: str, entry: dict[str, Any]) -> Scenario:
    """The scenario that names this agent, and needs no other agent's file to run again."""
    label = Path(label.rpartition(":")[2]).name or "trained"
    others = {
        name: own
        for name, own in scenario.agents.items()
        if not set(":/") & set(own.get("use", ""))
    }
    return scenario.replace(agent=label, agents=others | {label: entry})
