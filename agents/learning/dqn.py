"""Deep Q-learning."""

from typing import TYPE_CHECKING, Any

import numpy as np
from mecnet_agents.learning.critic import CriticLearner
from mecnet_agents.learning.experience import epsilon_greedy
from mecnet_agents.learning.schedules import early_boost
from mecnet_agents.learning.views import Decisions

import mecnet
from mecnet import units

if TYPE_CHECKING:
    from torch import Tensor


class Dqn(CriticLearner):
    """A deep Q network, ε-greedy, with replay and a soft target network."""

    class Settings(CriticLearner.Settings):
        epsilon: units.Share = 0.05  # after the first fifth of the budget, from ten times that

    def scores(self, decisions: Decisions) -> np.ndarray:
        return self.net.scores(self.arrays["critic"], decisions.inputs, decisions.mask)

    def later_value(self, batch: Any, target_q: Tensor) -> Tensor:
        return target_q.masked_fill(~batch.next_mask, -1e9).amax(-1).sum(1)

    def learn(self, arena: mecnet.Arena) -> None:
        epsilon = self.settings.epsilon * early_boost(arena.progress, 10)
        self.play_and_fit(
            arena,
            lambda now: (epsilon_greedy(self.scores(now), now.mask, epsilon, arena.rng), None),
        )
