"""Learners with a Q network, a replay buffer and a soft target network."""

from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from mecnet_agents.learning.base import Count, ViewLearner
from mecnet_agents.learning.experience import Explore, Replay, Transitions
from mecnet_agents.learning.networks import ChoiceNetwork
from mecnet_agents.learning.schedules import falling_pace

import mecnet
from mecnet import units

if TYPE_CHECKING:
    from torch import Tensor


class CriticLearner(ViewLearner):
    """With several heads, Q is the sum of one value per head."""

    class Settings(ViewLearner.Settings):
        PAPER: ClassVar[dict[str, Any]] = {
            "hidden": (300, 300),
            "replay": 10_000,
            "batch": 64,
            "critic_rate": 1e-3,
            "target_rate": 1e-3,
            "discount": 0.99,
            "decay": False,
            "slots_per_update": 1,
        }

        hidden: tuple[Count, ...] = (32, 32)
        replay: Count = 50_000
        batch: Count = 256
        slots_per_update: Count = 1
        critic_rate: units.Number = 3e-3
        target_rate: units.Share = 0.02
        decay: bool = True  # lower the rates to a tenth as the budget is spent

    def build(self, scenario: mecnet.Scenario, rng: np.random.Generator) -> None:
        self.net = ChoiceNetwork(self.make_view(scenario), self.settings.hidden)
        critic = self.net.initial(rng)
        self.arrays = {
            "critic": critic,
            "critic_target": critic.copy(),
            "critic_moments": np.zeros((2, len(critic)), np.float32),
            "critic_steps": np.zeros((), np.float32),
        }
        self.replay = Replay(self.settings.replay)

    def pace(self, arena: mecnet.Arena) -> float:
        return falling_pace(arena.progress) if self.settings.decay else 1.0

    def later_value(self, batch: Transitions, target_q: Tensor) -> Tensor:
        """What the next decision is worth, given the target network's values of its choices."""
        raise NotImplementedError

    def play_and_fit(self, arena: mecnet.Arena, explore: Explore) -> bool:
        """Play a little, and take one step on the temporal-difference error; false if too early."""
        from mecnet_agents.learning import tensors
        from mecnet_agents.learning.tensors import torch

        if self._collector is None:
            self.device = tensors.begin(arena.device)
        for _ in range(self.settings.slots_per_update):
            self.replay.add(self.collector(arena).step(explore))
        if len(self.replay) < min(self.settings.batch, self.settings.replay):
            return False
        batch: Any = tensors.on(self.device, self.replay.sample(self.settings.batch, arena.rng))
        with torch.no_grad():
            target_q = self.values("critic_target", batch.next_inputs, batch.next_mask)
            target = batch.reward + batch.discount * self.later_value(batch, target_q)
        weights = tensors.leaf(self.device, self.arrays["critic"])
        q = self.net.chosen_score(weights, batch.inputs, batch.mask, batch.choices)
        # Squared up to a large error: a rare drop must count at its full cost.
        loss = torch.nn.functional.huber_loss(q, target, delta=30.0)
        gradient = torch.autograd.grad(loss, weights)[0]
        tensors.adam_step(
            self.arrays, "critic", gradient, self.settings.critic_rate * self.pace(arena)
        )
        self.follow("critic", self.settings.target_rate)
        return True

    def values(self, name: str, inputs: Any, mask: Any) -> Tensor:
        """One of the networks on tensors, without gradients."""
        return self.net.scores(inputs.new_tensor(self.arrays[name]), inputs, mask)

    def follow(self, name: str, rate: float) -> None:
        target = self.arrays[f"{name}_target"]
        target += np.float32(rate) * (self.arrays[name] - target)
