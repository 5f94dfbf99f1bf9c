"""One controller for the whole network, as a Gymnasium environment and as a vector of them."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from mecnet.envs.episodes import Episodes, by_run
from mecnet.errors import UserError


def _spaces(episodes: Episodes) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
    observations = episodes.box(episodes.devices * episodes.width)
    if episodes.discrete:
        return observations, spaces.MultiDiscrete([episodes.choices] * episodes.devices)
    return observations, episodes.box(episodes.devices * episodes.action_width)


class MecNetEnv(gymnasium.Env[np.ndarray, np.ndarray]):
    """`gymnasium.make("mecnet:MecNet-v0", scenario=, overrides=, actions=, reward=)`."""

    def __init__(self, render_mode: None = None, **options: Any) -> None:
        self.episodes = Episodes(1, **options)
        self.observation_space, self.action_space = _spaces(self.episodes)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        rows = self.episodes.reset(seed, self.np_random)
        return rows.ravel(), {"action_mask": self.episodes.mask[0]}

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        episodes = self.episodes
        rows, reward, outcome = episodes.step(action)
        info = {"action_mask": episodes.mask[0], "cost": outcome.cost.item()}
        info |= {key: values.item() for key, values in episodes.final_metrics().items()}
        return rows.ravel(), by_run(reward).item(), False, episodes.over, info

    def action_masks(self) -> np.ndarray:
        """Flat, as sb3-contrib's MaskablePPO wants them."""
        return self.episodes.mask.ravel()


class MecNetVectorEnv(VectorEnv[np.ndarray, np.ndarray, np.ndarray]):
    """`gymnasium.make_vec(...)`: the environments are the runs of one simulation."""

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012 (Gymnasium's own form)

    def __init__(self, num_envs: int = 1, render_mode: None = None, **options: Any) -> None:
        self.num_envs, self.episodes = num_envs, Episodes(num_envs, **options)
        self.single_observation_space, self.single_action_space = _spaces(self.episodes)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._started = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        if isinstance(seed, list) or "reset_mask" in (options or {}):
            raise UserError("the runs start together, on seed, seed + 1 and so on; give one seed")
        super().reset(seed=seed)
        self._started = True
        return self.episodes.reset(seed, self.np_random).reshape(self.num_envs, -1), self._info()

    def step(
        self, actions: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        episodes, count = self.episodes, self.num_envs
        if episodes.over and self._started:
            rows, info = self.reset()
            return rows, np.zeros(count), np.zeros(count, bool), np.zeros(count, bool), info
        rows, reward, outcome = episodes.step(actions)
        info = self._info(cost=outcome.cost, **episodes.final_metrics())
        ended = np.zeros(count, bool), np.full(count, episodes.over)
        return rows.reshape(count, -1), by_run(reward), *ended, info

    def _info(self, **values: np.ndarray) -> dict[str, Any]:
        values["action_mask"] = self.episodes.mask
        return values | dict.fromkeys((f"_{key}" for key in values), np.ones(self.num_envs, bool))
