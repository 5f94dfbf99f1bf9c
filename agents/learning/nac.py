"""The natural actor-critic of the three-tier paper."""

from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from mecnet_agents.learning.base import Count
from mecnet_agents.learning.critic import CriticLearner
from mecnet_agents.learning.experience import sample_choices
from mecnet_agents.learning.views import Decisions

import mecnet
from mecnet import units

if TYPE_CHECKING:
    from torch import Tensor


class Nac(CriticLearner):
    """A softmax actor that follows the natural gradient of a Q critic's values."""

    class Settings(CriticLearner.Settings):
        PAPER: ClassVar[dict[str, Any]] = CriticLearner.Settings.PAPER | {
            "actor_rate": 1e-4,
            "actor_every": 1,
            "entropy": 0.0,
        }

        actor_rate: units.Number = 1.0
        max_divergence: units.Number = 0.01  # of the policy in one step, as a KL divergence
        actor_every: Count = 8  # steps of the critic
        entropy: units.Number = 0.1
        damping: units.Number = 0.01
        solver_steps: Count = 6

    def build(self, scenario: mecnet.Scenario, rng: np.random.Generator) -> None:
        super().build(scenario, rng)
        self.arrays["actor"] = self.net.initial(rng)
        self.arrays["actor_target"] = self.arrays["actor"].copy()

    def scores(self, decisions: Decisions) -> np.ndarray:
        return self.net.scores(self.arrays["actor"], decisions.inputs, decisions.mask)

    def later_value(self, batch: Any, target_q: Tensor) -> Tensor:
        from mecnet_agents.learning import tensors

        scores = self.values("actor_target", batch.next_inputs, batch.next_mask)
        return (tensors.log_policy(scores, batch.next_mask).exp() * target_q).sum((1, 2))

    def learn(self, arena: mecnet.Arena) -> None:
        fitted = self.play_and_fit(
            arena, lambda now: (sample_choices(self.scores(now), now.mask, arena.rng), None)
        )
        if fitted and self.arrays["critic_steps"] % self.settings.actor_every == 0:
            self._improve_actor(arena)
        self.follow("actor", self.settings.target_rate)

    def _improve_actor(self, arena: mecnet.Arena) -> None:
        from mecnet_agents.learning import tensors
        from mecnet_agents.learning.tensors import torch

        settings, pace = self.settings, self.pace(arena)
        batch: Any = tensors.on(self.device, self.replay.sample(settings.batch, arena.rng))

        def log_chances_of(weights: Tensor) -> Tensor:
            return tensors.log_policy(
                self.net.scores(weights, batch.inputs, batch.mask), batch.mask
            )

        weights = tensors.leaf(self.device, self.arrays["actor"])
        log_chances, q = (
            log_chances_of(weights),
            self.values("critic", batch.inputs, batch.mask),
        )
        gain = (log_chances.exp() * q).sum((1, 2)) + settings.entropy * pace * tensors.entropy(
            log_chances
        )
        gradient = torch.autograd.grad(gain.mean(), weights)[0]
        step = tensors.natural_gradient(
            log_chances_of, weights, gradient, settings.damping, settings.solver_steps
        )
        # A step of size α changes the policy by about α² g·x / 2.
        allowed = (2 * settings.max_divergence * pace / max(float(gradient @ step), 1e-30)) ** 0.5
        self.arrays["actor"] += (min(settings.actor_rate, allowed) * step).cpu().numpy()
