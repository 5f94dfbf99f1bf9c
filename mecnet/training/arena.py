"""An endless supply of training runs."""

from mecnet.control import Action, Observation, Outcome
from mecnet.engine import Simulation
from mecnet.scenario import Scenario
from mecnet.streams import stream


class Arena:
    """A batch of runs that starts anew, on fresh seeds, whenever it ends.

    The seeds are ones that no `--seed` can name. After a restart, `observe().slot` is 0.
    """

    def __init__(self, scenario: Scenario, runs: int, seed: int, *names: str) -> None:
        self.scenario, self.runs, self.seed, self.names = scenario, runs, seed, names
        self.rng = stream(seed, "learner", *names)  # for the learner's own use
        self.slots = 0  # stepped so far, over all runs
        self.progress = 0.0  # the part of the budget that is spent
        self.device = "cpu"  # for torch
        self._seeds = stream(seed, "training seeds", *names)
        self._simulation: Simulation | None = None

    def observe(self) -> Observation:
        return self._current().observe()

    def step(self, action: Action) -> Outcome:
        self.slots += self.runs
        return self._current().step(action)

    def _current(self) -> Simulation:
        if self._simulation is None or self._simulation.finished:
            first = int(self._seeds.integers(2**61))
            self._simulation = Simulation(
                self.scenario, seed=first, runs=self.runs, namespace="training"
            )
        return self._simulation
