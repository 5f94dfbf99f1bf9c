"""Alternating learning and evaluation until a budget is spent."""

import copy
import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mecnet.control import Learner, checkpoints
from mecnet.control.checkpoints import validation_cost
from mecnet.control.learner import Weights
from mecnet.engine import Simulation
from mecnet.scenario import Scenario
from mecnet.scenario.writer import SCENARIO, write_scenario
from mecnet.storing import write_atomically
from mecnet.training.arena import Arena

_EVALUATIONS = 20
_VALIDATION_DEVICE_SLOTS, _MOST_VALIDATION_RUNS = 160_000, 64


class TrainingLoop:
    """Goes on from what `record` says has been spent, and keeps it and the folder up to date."""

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
        self.curve, self.report, spent = record["curve"], report, record["spent"]
        # Evaluation has a learner of its own, so that it disturbs no state of the training.
        self.candidate = copy.deepcopy(learner)
        self.arena = Arena(scenario, learner.training_runs, scenario.seed, str(spent["slots"]))
        self.arena.device, self.arena.slots = device, spent["slots"]
        self.start_s = time.monotonic() - spent["seconds"]

    def run(self) -> None:
        self.learner.training = self.learner.ready = True
        try:
            if not self.curve:
                self._begin()
            self._train()
        except KeyboardInterrupt:
            if self.curve:
                self._save(self._weights(), self._spent())
            raise
        finally:
            self.learner.training = False
            self.learner.close()
            if self.curve:
                self._write_curve()

    def _begin(self) -> None:
        """Write nothing until one step has worked, so that a mistake leaves the folder free."""
        weights = self._weights()
        metrics = self._evaluate(weights)
        self.learner.learn(self.arena)
        self.start_s = time.monotonic()  # which leaves out importing and compiling
        self._save(weights, {"slots": 0, "seconds": 0.0}, metrics)

    def _train(self) -> None:
        shortest_gap = 1 / _EVALUATIONS / 8
        # Evaluating spends none of a budget of slots, so count what it would.
        evaluated = math.prod(self._validation_size()) / (
            self.record["budget"].get("slots") or math.inf
        )
        longest_gap = max(1 / _EVALUATIONS, min(2 * evaluated, 1 / 4))
        due = self._progress() + shortest_gap
        while (progress := self._progress()) < 1:
            self.arena.progress = progress
            if progress >= due:
                self._checkpoint()
                # Often at first, while the curve is steep; never for over a fifth of the time.
                gap = min(max(progress, shortest_gap), longest_gap)
                due = self._progress() + max(gap, 4 * (self._progress() - progress))
            self.learner.learn(self.arena)
            if self.report:
                self.report(progress, self.curve[-1])
        if self.arena.slots > self.curve[-1]["slots"]:
            self._checkpoint()

    def _spent(self) -> dict[str, Any]:
        return {"slots": self.arena.slots, "seconds": time.monotonic() - self.start_s}

    def _progress(self) -> float:
        budget, spent = self.record["budget"], self._spent()
        by_time = spent["seconds"] / 60 / (budget.get("minutes") or math.inf)
        return max(by_time, spent["slots"] / (budget.get("slots") or math.inf))

    def _weights(self) -> Weights:
        return {name: copy.copy(array) for name, array in self.learner.weights().items()}

    def _checkpoint(self) -> None:
        weights, spent = self._weights(), self._spent()
        self._save(weights, spent, self._evaluate(weights))

    def _save(
        self, weights: Weights, spent: dict[str, Any], metrics: dict[str, Any] | None = None
    ) -> None:
        """The record goes last, so that it never speaks of weights that are not there."""
        checkpoints.write_weights(self.folder / checkpoints.LAST, weights)
        if not self.curve:
            write_scenario(self.scenario, self.folder / SCENARIO)
        if metrics:
            if all(validation_cost(metrics) < validation_cost(point) for point in self.curve):
                checkpoints.write_weights(self.folder / checkpoints.BEST, weights)
            self.curve.append(spent | metrics)
        self.record["spent"] = spent
        checkpoints.write_record(self.folder, self.record)

    def _validation_size(self) -> tuple[int, int]:
        """Slots and runs."""
        devices = self.scenario.device_count
        affordable = max(_VALIDATION_DEVICE_SLOTS // devices, 50)
        slots = min(affordable, self.scenario.slots)
        return slots, min(affordable // slots, _MOST_VALIDATION_RUNS)

    def _evaluate(self, weights: Weights) -> dict[str, Any]:
        """A large scenario is stopped early, not shortened: its length sets the price of energy."""
        scenario, candidate = self.scenario, self.candidate
        candidate.restore(scenario, weights, "the learner")
        slots, runs = self._validation_size()
        scenario = scenario.replace(warmup=scenario.warmup * slots // scenario.slots)
        simulation = Simulation(scenario, seed=0, runs=runs, namespace="validation")
        candidate.attach(simulation.network)
        for _ in range(slots):
            candidate.observe(simulation.step(candidate.act(simulation.observe())))
        summary = simulation.result().summary
        return {key: summary[key] for key in checkpoints.CURVE_METRICS}

    def _write_curve(self) -> None:
        import pandas as pd

        from mecnet.viz.curves import draw_learning_curve

        curve, kept = pd.DataFrame(self.curve), self.curve.index(checkpoints.kept_point(self.curve))
        write_atomically(self.folder / "curve.csv", curve.to_csv(index=False).encode())
        write_atomically(self.folder / "curve.png", draw_learning_curve(curve, kept))
