"""Q-learning with a table."""

import math
from typing import Any, ClassVar

import numpy as np
from mecnet_agents.learning.base import Count, ViewLearner
from mecnet_agents.learning.experience import Replay, Transitions, epsilon_greedy
from mecnet_agents.learning.schedules import early_boost
from mecnet_agents.learning.views import Decisions, FlatView

import mecnet
from mecnet import Features, units

_NAMES = Features.CHOICE + Features.DEVICE
# The bins of the default table: of a choice, and of the state. A choice is worth their sum.
_CHOICE_EDGES = {
    "extra_cost": [-0.1, 0, 0.02, 0.05, 0.1, 0.17, 0.25, 0.4, 0.6, 0.9],
    "crowding": [0.02, 0.07, 0.15, 0.25, 0.4],
    "held_slots": [0.1, 0.4, 0.55],
}
_STATE_EDGES = {"battery": [-0.6, -0.2, 0.2, 0.6], "least_cost": [-0.6, -0.53, -0.45, -0.3, -0.15]}
_KINDS = ("wait", "drop", "local", "macro")
_PAPER_BINS = 6  # each of task size, battery and best gain
_FIRST_GUESS = -10.0  # worse than most choices, so that one never tried is not taken for good


class QLearning(ViewLearner):
    """A Q-table on a discretized state, ε-greedy, with experience replay."""

    class Settings(ViewLearner.Settings):
        PAPER: ClassVar[dict[str, Any]] = {"discount": 0.99, "learning_rate": 0.1}

        discount: units.Share = 0.6
        learning_rate: units.Share = 0.002  # the least; a new entry takes the mean of its targets
        epsilon: units.Share = 0.1
        replay: Count = 50_000
        batch: Count = 512

    lyapunov_reward = True

    def build(self, scenario: mecnet.Scenario, rng: np.random.Generator) -> None:
        view = self.make_view(scenario)
        size = _size(_STATE_EDGES) + (len(_KINDS) + 1) * _size(_CHOICE_EDGES)
        states = _size(_STATE_EDGES)
        if isinstance(view, FlatView):
            size, states = view.heads * _PAPER_BINS**3 * view.choices, 0
        table, visits = rng.normal(_FIRST_GUESS, 0.01, size), np.zeros(size)
        table[:states], visits[:states] = 0.0, math.inf  # a first error is the choice's to absorb
        self.arrays = {"table": table, "visits": visits}
        self._replay = Replay(self.settings.replay)

    def _cells(self, inputs: np.ndarray, mask: np.ndarray) -> np.ndarray:
        """The entries of the table that add up to each choice's value, along a first axis."""
        if self.settings.preset == "paper":
            return _raw_cells(inputs, mask)[None]
        kind = inputs[..., [_NAMES.index(name) for name in _KINDS]] @ np.arange(1, len(_KINDS) + 1)
        choice = _size(_STATE_EDGES) + _binned(inputs, _CHOICE_EDGES, kind.astype(int))
        return np.array(np.broadcast_arrays(choice, _binned(inputs[:, :, :1], _STATE_EDGES, 0)))

    def scores(self, decisions: Decisions) -> np.ndarray:
        return self.arrays["table"][self._cells(decisions.inputs, decisions.mask)].sum(axis=0)

    def learn(self, arena: mecnet.Arena) -> None:
        epsilon = self.settings.epsilon * early_boost(arena.progress, 5)
        self._replay.add(
            self.collector(arena).step(
                lambda now: (epsilon_greedy(self.scores(now), now.mask, epsilon, arena.rng), None)
            )
        )
        if len(self._replay):
            self._update(self._replay.sample(self.settings.batch, arena.rng))

    def _update(self, batch: Transitions) -> None:
        table, visits = self.arrays["table"], self.arrays["visits"]
        later = table[self._cells(batch.next_inputs, batch.next_mask)].sum(axis=0)
        later = np.where(batch.next_mask, later, -np.inf).max(axis=2)
        target = batch.reward[:, None] + batch.discount[:, None] * later
        cells = self._cells(batch.inputs, batch.mask)
        cells = np.take_along_axis(cells, batch.choices[None, ..., None], axis=3)[..., 0]
        error = np.broadcast_to(target - table[cells].sum(axis=0), cells.shape)
        counts = np.bincount(cells.ravel(), minlength=len(table))
        errors = np.bincount(cells.ravel(), error.ravel(), len(table))
        visits += counts
        rate = np.maximum(counts / np.maximum(visits, 1), self.settings.learning_rate)
        table += rate * errors / np.maximum(counts, 1)


def _size(edges: dict[str, list[float]]) -> int:
    return math.prod(len(own) + 1 for own in edges.values())


def _binned(inputs: np.ndarray, edges: dict[str, list[float]], cells: Any) -> np.ndarray:
    for name, own in edges.items():
        cells = cells * (len(own) + 1) + np.searchsorted(own, inputs[..., _NAMES.index(name)])
    return cells


def _raw_cells(inputs: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """A table per device, over its task's size, its battery and its best gain."""
    count, devices, choices = mask.shape
    bits, battery = inputs[:, :devices], inputs[:, devices : 2 * devices]
    gains = inputs[:, 3 * devices : devices * choices].reshape(count, devices, choices - 3)
    cells = np.arange(devices)
    for level in (bits, battery, gains.max(axis=2, initial=-1) + 0.4):
        cells = cells * _PAPER_BINS + np.clip(level * _PAPER_BINS, 0, _PAPER_BINS - 1).astype(int)
    return cells[..., None] * choices + np.arange(choices)
