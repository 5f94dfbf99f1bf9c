"""The three kinds of work in a study, as a worker does them."""

import json
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

import numba.core.event
import numpy as np

from mecnet.control import Action, Agent, Learner, Observation, checkpoints, make_agent
from mecnet.engine import Simulation
from mecnet.results.summary import RUN_LABELS
from mecnet.scenario import Scenario, load
from mecnet.scenario.writer import SCENARIO, write_scenario
from mecnet.study.lower_bound import bound
from mecnet.training import train

MEAN_BATTERY = "mean_battery_j"


class Recipe(NamedTuple):
    """An agent, or its name with the scenario's `agents:` that it needs."""

    agent: Any
    entries: dict[str, dict[str, Any]]
    kind: type | None = None


def evaluate(
    scenario: Scenario, recipe: Recipe, seed: int, runs: int, weights: bytes | None = None
) -> dict[str, Any]:
    scenario = scenario.replace(agents=recipe.entries, seed=seed, runs=runs)
    agent = make_agent(recipe.agent, scenario)
    if weights:
        assert isinstance(agent, Learner)
        with tempfile.TemporaryDirectory() as folder:
            (file := Path(folder) / checkpoints.BEST).write_bytes(weights)
            agent.restore(scenario, checkpoints.read_weights(file), "the trained learner")
    meter = _Meter(agent, scenario)
    with numba.core.event.install_listener("numba:compiler_lock", meter.compiling):
        result = Simulation(scenario).run(agent)
    metrics = {key: values for key, values in result.per_run.items() if key not in RUN_LABELS}
    return {
        "metrics": _lists(metrics | meter.batteries()),
        "deciding_s": meter.deciding_s,
        "elapsed_s": result.summary["elapsed_s"],
    }


def find_bound(scenario: Scenario, seed: int, runs: int) -> dict[str, Any]:
    return {"metrics": _lists(bound(scenario, seed=seed, runs=runs).per_run)}


def train_once(
    scenario: Scenario, recipe: Recipe, seed: int, slots: int | None, minutes: float | None
) -> dict[str, bytes]:
    """The files of the training's folder by name, but for its scenario. Paths are absolute."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as copies:
        # Learners load variations of their scenario, which reads its data files again.
        write_scenario(scenario, file := Path(copies, SCENARIO))
        scenario = load(file).replace(agents=recipe.entries)
        done = train(scenario, recipe.agent, out=folder, seed=seed, slots=slots, minutes=minutes)
        files = (file for file in Path(folder).iterdir() if file.is_file())
        kept = {file.name: file.read_bytes() for file in files if not file.match("scenario.*")}
        return kept | {checkpoints.RECORD: json.dumps(done.record).encode()}


def _lists(metrics: dict[str, np.ndarray]) -> dict[str, list[float]]:
    return {key: values.tolist() for key, values in metrics.items()}


class _Meter:
    """Stands in for an agent's `act`, to time it and to see the batteries."""

    def __init__(self, agent: Agent, scenario: Scenario) -> None:
        self.deciding_s, self._act, self._scenario = 0.0, agent.act, scenario
        self._charge_j: Any = 0.0
        self.compiling = numba.core.event.TimingListener()
        vars(agent)["act"] = self

    def __call__(self, obs: Observation) -> Action:
        if obs.slot >= self._scenario.warmup:
            self._charge_j += obs.battery_j
        # Only what numba compiles or loads within `act` is deducted; the engine's is not in it.
        before_s = self._compiling_s()
        start_s = time.perf_counter()
        action = self._act(obs)
        self.deciding_s += time.perf_counter() - start_s - (self._compiling_s() - before_s)
        return action

    def _compiling_s(self) -> float:
        return self.compiling.duration if self.compiling.done else 0.0

    def batteries(self) -> dict[str, np.ndarray]:
        """The mean charge at the decisions, over the devices that have a battery."""
        charge_j = self._charge_j[:, np.isfinite(self._charge_j[0])]
        slots = self._scenario.slots - self._scenario.warmup
        return {MEAN_BATTERY: charge_j.mean(axis=1) / slots} if charge_j.size else {}
