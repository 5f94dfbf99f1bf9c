"""What the adapters share: a batch of runs with normalized observations, actions and rewards."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any, Literal

import numpy as np
from gymnasium import spaces

from mecnet.control import Action, Mode, Observation, Outcome, VirtualQueue, allocate
from mecnet.control.encoding import FRACTIONS, Features, action_from_fractions, features
from mecnet.engine import Simulation
from mecnet.errors import AgentError, UserError
from mecnet.scenario import ScenarioLike, load
from mecnet.topology.network import route_count

Reward = Literal["plain", "lyapunov"] | Callable[[Observation, Outcome], Any]


class Episodes:
    """Every array has a leading runs axis, then a devices axis."""

    def __init__(
        self,
        runs: int,
        scenario: ScenarioLike = "eh-mec",
        overrides: Mapping[str, Any] | None = None,
        actions: Literal["discrete", "continuous"] = "discrete",
        reward: Reward = "plain",
    ) -> None:
        if actions not in ("discrete", "continuous"):
            raise UserError(f"actions: expected 'discrete' or 'continuous', got {actions!r}")
        if not callable(reward) and reward not in ("plain", "lyapunov"):
            raise UserError(f"reward: expected 'plain', 'lyapunov' or a function, got {reward!r}")
        self.scenario = load(scenario, overrides)
        self.runs, self.discrete, self._reward = runs, actions == "discrete", reward
        self.devices = self.scenario.device_count
        self.choices = int(Mode.OFFLOAD) + route_count(self.scenario)
        self.width = len(Features.DEVICE) + self.choices * len(Features.CHOICE)
        self.action_width = self.choices + len(FRACTIONS)
        # One slot more than is played, so that the last observation is one to bootstrap from.
        self._longer = self.scenario.with_one_more_slot()
        self._simulation: Simulation | None = None
        self.over = True

    @staticmethod
    def box(size: int) -> spaces.Box:
        return spaces.Box(-1.0, 1.0, (size,), np.float32)

    def reset(self, seed: int | None, rng: np.random.Generator) -> np.ndarray:
        """With a seed, the runs of `mecnet run --seed`; without, training runs drawn by `rng`."""
        namespace = "training" if seed is None else None
        first = int(rng.integers(2**61)) if seed is None else seed
        self._simulation = Simulation(self._longer, seed=first, runs=self.runs, namespace=namespace)
        network = dataclasses.replace(self._simulation.network, scenario=self.scenario)
        self.queue, self.over = VirtualQueue.of(network), False
        return self._observe()

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, Outcome]:
        """The next features, the rewards by run or by device, and the outcome."""
        if self.over or self._simulation is None:
            raise UserError("no episode is under way; call reset()")
        action = self._decode(np.asarray(actions))
        before = self.obs.copy() if callable(self._reward) else self.obs
        battery_j = self.obs.battery_j
        outcome = self._simulation.step(action)
        if callable(self._reward):
            reward = np.asarray(self._reward(before, outcome), dtype=float)
            if reward.shape not in (self.obs_shape[:1], self.obs_shape) or np.isnan(reward).any():
                raise UserError("reward: expected numbers shaped (runs,) or (runs, devices)")
        elif self._reward == "lyapunov":
            reward = self.queue.reward(battery_j, outcome)
        else:
            reward = outcome.reward
        self.over = self._simulation.slot == self.scenario.slots
        if self.over:
            self.result = self._simulation.result()
        return self._observe(), reward, outcome

    @property
    def obs_shape(self) -> tuple[int, int]:
        return self.runs, self.devices

    def final_metrics(self) -> dict[str, np.ndarray]:
        """Those of `mecnet run`, per run, once the episode is over; else none."""
        return self.result.per_run if self.over else {}

    def _observe(self) -> np.ndarray:
        assert self._simulation
        self.obs = self._simulation.observe()
        self._price = self.queue.price(self.obs)
        described = features(self.obs, self._price)
        self.mask = described.mask
        return described.flat()

    def _decode(self, actions: np.ndarray) -> Action:
        width = 1 if self.discrete else self.action_width
        if actions.size != self.runs * self.devices * width:
            raise AgentError(f"expected {width} numbers per device, got the shape {actions.shape}")
        if self.discrete:
            if actions.dtype.kind not in "iu" or actions.min() < 0 or actions.max() >= self.choices:
                raise AgentError(f"expected whole numbers from 0 to {self.choices - 1}")
            choices = actions.reshape(*self.obs_shape, 1).astype(int)
            allowed = np.take_along_axis(self.mask, choices, axis=2)
            return allocate(self.obs, (choices * allowed)[..., 0], self._price)
        if np.isnan(actions).any():
            raise AgentError("the action has a NaN")
        actions = actions.reshape(*self.obs_shape, width).astype(float)
        # The mask judges by `allocate`'s amounts; with its own, an agent may try all that exists.
        actions[..., int(Mode.OFFLOAD) : self.choices][~self.obs.route_valid] = -np.inf
        choices = actions[..., : self.choices].argmax(axis=2)
        return action_from_fractions(self.obs, choices, (actions[..., self.choices :] + 1) / 2)


def by_run(reward: np.ndarray) -> np.ndarray:
    return reward if reward.ndim == 1 else reward.sum(axis=1)
