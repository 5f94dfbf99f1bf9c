"""Asynchronous advantage actor-critic."""

from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

import numpy as np
from mecnet_agents.learning.base import Count, ViewLearner
from mecnet_agents.learning.experience import Transitions, best_choices, sample_choices
from mecnet_agents.learning.networks import ChoiceNetwork
from mecnet_agents.learning.schedules import falling_pace
from mecnet_agents.learning.views import Decisions
from mecnet_agents.learning.workers import Workers
from pydantic import Field

import mecnet
from mecnet import units

if TYPE_CHECKING:
    from torch import Tensor

_AMOUNTS = 7  # frequency, power, three shares, relay power, harvest


class A3c(ViewLearner):
    """Worker processes that update one network, and one RMSProp state, without locks."""

    class Settings(ViewLearner.Settings):
        PAPER: ClassVar[dict[str, Any]] = {
            "hidden": (256, 256),
            "workers": 8,
            "runs": 1,
            "slots_per_update": 50,
            "n_steps": 50,
            "discount": 0.99,
            "learning_rate": 1e-4,
            "schedule": "constant",
            "entropy": 0.01,
            "rmsprop_decay": 0.9,
        }

        hidden: tuple[Count, ...] = (32, 32)
        workers: Annotated[Count, Field(le=256)] = 2  # processes, the calling one included
        runs: Count = 32  # per worker
        slots_per_update: Count = 6
        n_steps: Count = 2  # decisions of one device that a return spans
        learning_rate: units.Number = 3e-3
        # `linear` ends at a tenth. `stepped` is the paper's: × 0.95 every 100 000 slots.
        schedule: Literal["linear", "constant", "stepped"] = "linear"
        entropy: units.Number = 0.01
        max_gradient: units.Number = 0.5
        rmsprop_decay: units.Share = 0.99

    lyapunov_reward = True
    _workers: Workers | None = None

    @property
    def training_runs(self) -> int:
        return self.settings.runs

    @property
    def _gaussian(self) -> bool:
        return self.settings.preset == "paper"

    def build(self, scenario: mecnet.Scenario, rng: np.random.Generator) -> None:
        # One body serves actor and critic. For each choice it gives a score, a part of the
        # value and, with Gaussian heads, the mean and log deviation of each amount.
        outputs = 2 + 2 * _AMOUNTS * self._gaussian
        self.net = ChoiceNetwork(self.make_view(scenario), self.settings.hidden, outputs)
        weights = self.net.initial(rng)
        self.arrays = {"network": weights, "mean_square": np.zeros_like(weights)}

    def _outputs(self, decisions: Decisions) -> np.ndarray:
        return self.net.by_choice(self.arrays["network"], decisions.inputs, decisions.mask)

    def act(self, obs: mecnet.Observation) -> mecnet.Action:
        decisions = self.view.look(obs)
        outputs = self._outputs(decisions)
        choices = best_choices(outputs[..., 0], decisions.mask)
        return self.view.action(
            obs, choices, _normal(outputs, choices)[0] if self._gaussian else None
        )

    def _explore(self, now: Decisions, rng: np.random.Generator) -> tuple[np.ndarray, Any]:
        outputs = self._outputs(now)
        choices = sample_choices(outputs[..., 0], now.mask, rng)
        if not self._gaussian:
            return choices, None
        mean, log_deviation = _normal(outputs, choices)
        return choices, mean + np.exp(log_deviation) * rng.standard_normal(mean.shape, np.float32)

    def learn(self, arena: mecnet.Arena) -> None:
        self.update(arena)
        if self._workers is None and self.settings.workers > 1:
            self._workers = Workers(self, arena, self.settings.workers - 1)
            self._workers.start()
        if self._workers:
            self._workers.exchange(arena)

    def close(self) -> None:
        if self._workers:
            self._workers.stop(self)
        self._workers = None
        super().close()

    def update(self, arena: mecnet.Arena) -> None:
        """What every worker repeats: play a few slots, then apply their gradient."""
        from mecnet_agents.learning import tensors
        from mecnet_agents.learning.tensors import torch

        if self._collector is None:
            self.device = tensors.begin(arena.device)
        settings, collector = self.settings, self.collector(arena)
        slots = range(settings.slots_per_update)
        played = Transitions.join(
            [collector.step(lambda now: self._explore(now, arena.rng)) for _ in slots]
        )
        if not len(played.owner):
            return
        weights = tensors.leaf(self.device, self.arrays["network"])
        gradient = torch.autograd.grad(self._loss(weights, played, arena), weights)[0].cpu().numpy()
        gradient *= min(1.0, settings.max_gradient / (np.linalg.norm(gradient) + 1e-12))
        mean_square = self.arrays["mean_square"]
        mean_square += (1 - settings.rmsprop_decay) * (gradient**2 - mean_square)
        step = gradient / np.sqrt(np.abs(mean_square) + 1e-8)
        self.arrays["network"] -= np.float32(settings.learning_rate * self._pace(arena)) * step

    def _pace(self, arena: mecnet.Arena) -> float:
        if self.settings.schedule == "stepped":
            return 0.95 ** (arena.slots // 100_000)
        return falling_pace(arena.progress) if self.settings.schedule == "linear" else 1.0

    def _loss(self, weights: Tensor, played: Transitions, arena: mecnet.Arena) -> Tensor:
        from mecnet_agents.learning import tensors

        later = self.net.by_choice(self.arrays["network"], played.next_inputs, played.next_mask)
        returns = n_step_returns(played, _value(later, played.next_mask), self.settings.n_steps)
        batch: Any = tensors.on(self.device, played._replace(reward=returns))
        outputs = self.net.by_choice(weights, batch.inputs, batch.mask)
        log_chances = tensors.log_policy(outputs[..., 0], batch.mask)
        log_chance, entropy = (
            tensors.chosen(log_chances, batch.choices),
            tensors.entropy(log_chances),
        )
        if self._gaussian:
            mean, log_deviation = _normal(outputs, batch.choices)
            density = -(((batch.amounts - mean) / log_deviation.exp()) ** 2) / 2 - log_deviation
            log_chance, entropy = (
                log_chance + density.sum((1, 2)),
                entropy + log_deviation.sum((1, 2)),
            )
        advantage = batch.reward - _value(outputs, batch.mask)
        bonus = self.settings.entropy * self._pace(arena) * entropy
        return (0.1 * advantage**2 - log_chance * advantage.detach() - bonus).mean()


def _value(outputs: Any, mask: Any) -> Any:
    """The state's value: the mean of the allowed choices' parts."""
    return (outputs[..., 1] * mask).sum((1, 2)) / mask.sum((1, 2))


def _normal(outputs: Any, choices: Any) -> tuple[Any, Any]:
    """The mean and log deviation of the amounts that go with `choices`."""
    count, heads = choices.shape
    own = outputs[np.arange(count)[:, None], np.arange(heads), choices]
    return own[..., 2 : 2 + _AMOUNTS], (own[..., 2 + _AMOUNTS :] - 1).clip(-3, 1)


def n_step_returns(played: Transitions, later_value: np.ndarray, steps: int) -> np.ndarray:
    """Each return follows its owner's next transitions, as far as `steps` and the batch go."""
    order = np.argsort(played.owner, kind="stable")
    following = np.full(len(order), -1)
    # An owner's next transition continues this one unless a new run began between them.
    pairs = played.owner[order[1:]] == played.owner[order[:-1]]
    ends, begins = played.next_inputs[order[:-1]], played.inputs[order[1:]]
    pairs &= (ends == begins).all(axis=tuple(range(1, ends.ndim)))
    following[order[:-1][pairs]] = order[1:][pairs]
    returns = played.reward + played.discount * later_value
    for _ in range(steps - 1):
        returns = played.reward + played.discount * np.where(
            following < 0, later_value, returns[following]
        )
    return returns.astype(np.float32)
