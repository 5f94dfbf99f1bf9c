"""Agents that are trained before they are run."""

from pathlib import Path
from typing import Any

import numpy as np

from mecnet.control.agent import Agent, Recorder
from mecnet.errors import AgentError
from mecnet.scenario import Scenario
from mecnet.topology import Network

Weights = dict[str, np.ndarray]


class Learner(Agent):
    """An `Agent` that `mecnet.train` can train, and that runs from the folder which it writes.

    The least to write is `act`, `observe`, `build`, `weights` and `load_weights`: explore and
    learn while `self.training` is true. Override `learn` to drive the simulation yourself.
    """

    training = False
    training_runs = 32  # in the batch that it trains on
    ready = False  # whether it has weights to run with
    checkpoint: Path | None = None  # the folder that it was loaded from

    def build(self, scenario: Scenario, rng: np.random.Generator) -> None:
        """Make untrained weights. Also called before weights are loaded, to give their shapes."""
        raise NotImplementedError(f"{type(self).__name__} must define build(self, scenario, rng)")

    def weights(self) -> Weights:
        """All that is needed to run, and to go on training."""
        raise NotImplementedError(f"{type(self).__name__} must define weights(self)")

    def load_weights(self, weights: Weights) -> None:
        """The names and shapes are those of `weights()`."""
        raise NotImplementedError(f"{type(self).__name__} must define load_weights(self, weights)")

    def learn(self, arena: Any) -> None:
        """Train for a moment on a `mecnet.Arena`. Called until the budget is spent."""
        obs = arena.observe()
        if obs.slot == 0:
            self.attach(obs.network)
        self.observe(arena.step(self.act(obs)))

    def attach(self, network: Network, recorder: Recorder | None = None) -> None:
        name = type(self).__name__
        if not self.ready:
            raise AgentError(
                f"{name} is untrained; run `mecnet train SCENARIO --agent ... --out DIR`, "
                "and then give DIR as the agent"
            )
        if not self.training:
            weights = {key: np.array(array) for key, array in self.weights().items()}
            self.restore(network.scenario, weights, self.checkpoint or name)
        super().attach(network, recorder)

    def close(self) -> None:
        """Release what training holds, such as processes."""

    def restore(self, scenario: Scenario, weights: Weights, source: object) -> None:
        """Build for `scenario` and take `weights`, if they fit."""
        self.build(scenario, np.random.default_rng(0))
        needed = {name: np.shape(array) for name, array in self.weights().items()}
        for name in sorted(needed.keys() | weights.keys()):
            found = np.shape(weights[name]) if name in weights else None
            if found != needed.get(name):
                raise AgentError(
                    f"{source} does not fit this scenario: {name} has shape {found}, and "
                    f"{needed.get(name)} is needed here; it was trained for other numbers of "
                    "devices or routes, or with other settings"
                )
        self.load_weights(weights)
        self.ready = True
