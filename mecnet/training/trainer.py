"""Training a learner within a budget, keeping its best weights."""

import copy
import functools
import json
import math
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from threadpoolctl import threadpool_limits

from mecnet.control import Learner, checkpoints
from mecnet.control.registry import (
    AgentLike,
    check_settings,
    describe,
    make_agent,
    make_learner,
    refuse_while_loading,
)
from mecnet.engine import Simulation
from mecnet.errors import UserError
from mecnet.results.folder import is_taken
from mecnet.scenario import Scenario, ScenarioLike, load, units
from mecnet.scenario.nodes import Node
from mecnet.scenario.strict import Strict, validate
from mecnet.scenario.writer import write_scenario
from mecnet.streams import stream
from mecnet.training.arena import Arena

if TYPE_CHECKING:
    import pandas as pd

DEFAULT_MINUTES = 3.0
_EVALUATIONS = 20
_VALIDATION_DEVICE_SLOTS, _MOST_VALIDATION_RUNS = 160_000, 64


class _Budget(Strict):
    minutes: Annotated[units.Number, units.POSITIVE] | None
    slots: Annotated[units.Whole, units.POSITIVE] | None


class Training:
    """What `train` returns. Give `agent`, or `folder`, to `mecnet.run`."""

    def __init__(self, folder: Path, record: dict[str, Any], temporary: object) -> None:
        self.folder, self.record, self._temporary = folder, record, temporary

    @functools.cached_property
    def agent(self) -> Learner:
        """With the weights that did best on the validation seeds."""
        learner = make_agent(self.folder)
        assert isinstance(learner, Learner)
        return learner

    @property
    def best(self) -> dict[str, Any]:
        return min(self.record["curve"], key=_cost)

    @property
    def curve(self) -> "pd.DataFrame":
        """A row per evaluation. The first is the untrained learner's."""
        import pandas as pd

        return pd.DataFrame(self.record["curve"])


def _cost(point: dict[str, Any]) -> float:
    return point["cost_per_slot"]


def train(
    scenario: ScenarioLike,
    agent: AgentLike,
    *,
    out: str | os.PathLike[str] | None = None,
    minutes: float | None = None,
    slots: int | None = None,
    seed: int | None = None,
    device: str = "cpu",
    resume: bool = False,
    report: Callable[[float, dict[str, Any]], object] | None = None,
) -> Training:
    """Train for `minutes` of wall time or for `slots` over all runs, whichever is spent first.

    With neither, the budget is 3 minutes. With `resume`, training goes on from the last checkpoint
    in `out`, and the budget includes what was spent before. `report` is called now and then with
    the part of the budget spent and the latest evaluation.
    """
    refuse_while_loading()
    scenario = load(scenario).with_runs(seed, None)
    check_settings(scenario)
    budget = validate(_Budget, Node.of({"minutes": minutes, "slots": slots}, ""))
    learner = make_learner(agent, scenario)
    temporary = tempfile.TemporaryDirectory(prefix="mecnet-") if out is None else None
    folder = Path(temporary.name if temporary else out or "").expanduser().absolute()
    record = {
        "format": checkpoints.FORMAT,
        "agent": describe(learner, from_instance=not isinstance(agent, str | type)),
        "seed": scenario.seed,
        "budget": dict(budget) if any(dict(budget).values()) else {"minutes": DEFAULT_MINUTES},
        "curve": [],
    }
    if resume and (folder / checkpoints.RECORD).exists():
        record = _resumed(folder, scenario, learner, record, keep_budget=not (minutes or slots))
    else:
        _begin(folder, scenario, learner, resume)
    with threadpool_limits(1, "blas"):  # idle BLAS threads spin, on cores that workers need
        _Session(scenario, learner, folder, record, device, report).run()
    return Training(folder, record, temporary)


def _begin(folder: Path, scenario: Scenario, learner: Learner, resume: bool) -> None:
    # Killed before its first checkpoint, a training has written nothing but its scenario.
    unstarted = resume and (folder / "scenario.yaml").exists() and _is_same(folder, scenario)
    if folder.exists() and is_taken(folder) and not unstarted:
        raise UserError(f"{folder} is not empty; choose another folder, or resume its training")
    learner.build(scenario, stream(scenario.seed, "initial weights"))
    folder.mkdir(parents=True, exist_ok=True)


def _is_same(folder: Path, scenario: Scenario) -> bool:
    """Position files have moved into the folder, so compare what they hold."""

    def essence(each: Scenario) -> list[Any]:
        paths = {"__all__": {"place": {"file"}}}
        values = each.model_dump(exclude={"stations": paths, "devices": paths, "agents": True})
        return [values, [group.place.table for group in each.groups.values()]]

    return essence(load(folder / "scenario.yaml")) == essence(scenario)


def _resumed(
    folder: Path, scenario: Scenario, learner: Learner, wanted: dict[str, Any], keep_budget: bool
) -> dict[str, Any]:
    record = checkpoints.read_record(folder)
    for key in ("agent", "seed"):
        if record[key] != wanted[key]:
            raise UserError(
                f"cannot resume {folder}: its {key} is {record[key]}, not {wanted[key]}"
            )
    if not _is_same(folder, scenario):
        raise UserError(f"cannot resume {folder}: it was trained on another scenario")
    last = folder / checkpoints.LAST
    learner.restore(scenario, checkpoints.read_weights(last), last)
    return record if keep_budget else record | {"budget": wanted["budget"]}


class _Session:
    """Alternates learning and evaluation until the budget in `record` is spent."""

    def __init__(
        self,
        scenario: Scenario,
        learner: Learner,
        folder: Path,
        record: dict[str, Any],
        device: str,
        report: Callable[[float, dict[str, Any]], object] | None,
    ) -> None:
        self.scenario, self.learner, self.folder, self.record = scenario, learner, folder, record
        self.curve, self.report = record["curve"], report
        # Evaluation has a learner of its own, so that it disturbs no state of the training.
        self.candidate = copy.deepcopy(learner)
        self.arena = Arena(scenario, learner.training_runs, scenario.seed, str(len(self.curve)))
        self.arena.device = device
        before: dict[str, Any] = self.curve[-1] if self.curve else {"slots": 0, "seconds": 0.0}
        self.arena.slots, self.start_s = before["slots"], time.monotonic() - before["seconds"]

    def run(self) -> None:
        learner, arena = self.learner, self.arena
        learner.training = learner.ready = True
        try:
            if not self.curve:
                self._checkpoint()
                self.start_s = time.monotonic()  # which leaves out compiling
            due = self._spent() + 1 / _EVALUATIONS / 8
            while (spent := self._spent()) < 1:
                arena.progress = spent
                if spent >= due:
                    self._checkpoint()
                    # Often at first, while the curve is steep; never for over a fifth of the time.
                    gap = min(max(spent, 1 / _EVALUATIONS / 8), 1 / _EVALUATIONS)
                    due = self._spent() + max(gap, 4 * (self._spent() - spent))
                learner.learn(arena)
                if self.report:
                    self.report(spent, self.curve[-1])
            if arena.slots > self.curve[-1]["slots"]:
                self._checkpoint()
        finally:
            learner.training = False
            learner.close()
            if self.curve:
                self._write_curve()

    def _spent(self) -> float:
        budget = self.record["budget"]
        seconds = time.monotonic() - self.start_s
        by_time = seconds / 60 / (budget.get("minutes") or math.inf)
        return max(by_time, self.arena.slots / (budget.get("slots") or math.inf))

    def _checkpoint(self) -> None:
        """The record goes last, so that it never speaks of weights that are not there."""
        seconds = time.monotonic() - self.start_s if self.curve else 0.0
        weights = {name: copy.copy(array) for name, array in self.learner.weights().items()}
        point = {"slots": self.arena.slots, "seconds": seconds, **self._evaluate(weights)}
        if not self.curve:
            write_scenario(self.scenario, self.folder / "scenario.yaml")
        checkpoints.write_weights(self.folder / checkpoints.LAST, weights)
        if all(_cost(point) < _cost(earlier) for earlier in self.curve):
            checkpoints.write_weights(self.folder / checkpoints.BEST, weights)
        self.curve.append(point)
        text = json.dumps(self.record, indent=2, allow_nan=False)
        checkpoints.write_atomically(self.folder / checkpoints.RECORD, text.encode())

    def _evaluate(self, weights: dict[str, Any]) -> dict[str, Any]:
        scenario = self.scenario
        self.candidate.restore(scenario, weights, "the learner")
        devices = sum(group.size for group in scenario.devices.values())
        affordable = max(_VALIDATION_DEVICE_SLOTS // devices, 50)
        if scenario.slots > affordable:
            warmup = scenario.warmup * affordable // scenario.slots
            scenario = scenario.replace(slots=affordable, warmup=warmup)
        runs = min(affordable // scenario.slots, _MOST_VALIDATION_RUNS)
        simulation = Simulation(scenario, seed=0, runs=runs, namespace="validation")
        summary = simulation.run(self.candidate).summary
        return {
            key: summary[key]
            for key in ("cost_per_task", "cost_per_slot", "drop_ratio", "mean_delay_s")
        }

    def _write_curve(self) -> None:
        from mecnet.viz.curves import draw_learning_curve

        curve = Training(self.folder, self.record, None).curve
        curve.to_csv(self.folder / "curve.csv", index=False)
        draw_learning_curve(curve, self.folder / "curve.png")
