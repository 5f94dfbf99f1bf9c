"""One agent per device, as a PettingZoo parallel environment."""

from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from mecnet.envs.episodes import Episodes
from mecnet.errors import AgentError
from mecnet.scenario import ScenarioLike

ByAgent = dict[str, Any]


class MecNetParallelEnv(ParallelEnv):
    """Agents are named `device_0`, `device_1` and so on, and all get the network's reward."""

    metadata = {"name": "mecnet_v0", "render_modes": []}  # noqa: RUF012 (PettingZoo's own form)
    render_mode = None

    def __init__(
        self, scenario: ScenarioLike = "eh-mec", render_mode: None = None, **options: Any
    ) -> None:
        self.episodes = episodes = Episodes(1, scenario, **options)
        self.possible_agents = [f"device_{index}" for index in range(episodes.devices)]
        self.agents: list[str] = []
        self.state_space = episodes.box(episodes.devices * episodes.width)
        self.observation_spaces: ByAgent = {}
        self.action_spaces: ByAgent = {}
        for agent in self.possible_agents:
            own: Any = episodes.box(episodes.width)
            self.action_spaces[agent] = episodes.box(episodes.action_width)
            if episodes.discrete:
                mask = spaces.MultiBinary(episodes.choices)
                own = spaces.Dict({"observation": own, "action_mask": mask})
                self.action_spaces[agent] = spaces.Discrete(episodes.choices)
            self.observation_spaces[agent] = own
        self._rng = np.random.default_rng()

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[ByAgent, ByAgent]:
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        self.agents = list(self.possible_agents)
        observations = self._observations(self.episodes.reset(seed, self._rng))
        return observations, {agent: {} for agent in self.agents}

    def step(self, actions: ByAgent) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        episodes, agents = self.episodes, self.agents
        if missing := [agent for agent in agents if agent not in actions]:
            raise AgentError(f"no action for {missing[0]}")
        rows, reward, outcome = episodes.step([actions[agent] for agent in agents])
        rewards = np.broadcast_to(reward[0], len(agents)).tolist()
        final = {key: values.item() for key, values in episodes.final_metrics().items()}
        infos = [{"device_cost": cost, **final} for cost in outcome.device_cost[0].tolist()]
        self.agents = [] if episodes.over else agents
        return (
            self._observations(rows),
            dict(zip(agents, rewards, strict=True)),
            dict.fromkeys(agents, False),
            dict.fromkeys(agents, episodes.over),
            dict(zip(agents, infos, strict=True)),
        )

    def state(self) -> np.ndarray:
        """Every device's observation, in a row."""
        return self._state

    def _observations(self, rows: np.ndarray) -> ByAgent:
        self._state = rows.flatten()
        own: Any = rows[0]
        if self.episodes.discrete:
            pairs = zip(own, self.episodes.mask[0].astype(np.int8), strict=True)
            own = [{"observation": row, "action_mask": mask} for row, mask in pairs]
        return dict(zip(self.possible_agents, own, strict=True))


parallel_env = MecNetParallelEnv
