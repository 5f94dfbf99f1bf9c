"""Q-learning with a table."""

from typing import Annotated, Any, ClassVar

import numpy as np
from mecnet_agents.learning.base import ViewLearner
from mecnet_agents.learning.experience import Replay, Transitions, epsilon_greedy
from mecnet_agents.learning.views import Decisions, FlatView

import mecnet
from mecnet import Features, units

_NAMES = Features.CHOICE + Features.DEVICE
# The edges of the bins of each feature that the default table tells apart.
_EDGES = {
    "extra_cost": [-0.1, 0, 0.02, 0.05, 0.1, 0.17, 0.25, 0.4, 0.6, 0.9],
    "crowding": [0.02, 0.07, 0.15, 0.25, 0.4],
    "held_slots": [0.1, 0.4, 0.55],
    "battery": [-0.6, -0.2, 0.2, 0.6],
    "least_cost": [-0.6, -0.53, -0.45, -0.3],
}
_KINDS = ("wait", "drop", "local", "macro")
_PAPER_BINS = 6  # each of task size, battery and best gain
_FIRST_GUESS = -1.0  # worse than most choices, so that one never tried is not taken for good


class QLearning(ViewLearner):
    """A Q-table on a discretized state, ε-greedy, with experience replay."""

    class Settings(ViewLearner.Settings):
        PAPER: ClassVar[dict[str, Any]] = {"discount": 0.99, "learning_rate": 0.1, "caution": 0}

        discount: units.Share = 0.6
        learning_rate: units.Share = 0.003  # the least; a new entry takes the mean of its targets
        epsilon: units.Share = 0.1
        caution: units.Number = 20.0  # over √visits, taken off a value: rare entries are noisy
        replay: Annotated[units.Whole, units.POSITIVE] = 50_000
        batch: Annotated[units.Whole, units.POSITIVE] = 512

    lyapunov_reward = True

    def build(self, scenario: mecnet.Scenario, rng: np.random.Generator) -> None:
        view = self.make_view(scenario)
        size = (len(_KINDS) + 1) * int(np.prod([len(edges) + 1 for edges in _EDGES.values()]))
        if isinstance(view, FlatView):
            size = view.heads * _PAPER_BINS**3 * view.choices
        table = rng.normal(_FIRST_GUESS, 0.01, size)
        self.arrays = {"table": table, "visits": np.zeros(size)}
        self._replay = Replay(self.settings.replay)

    def _cells(self, inputs: np.ndarray, mask: np.ndarray) -> np.ndarray:
        """Where each choice's value stands in the table."""
        if self.settings.preset == "paper":
            return _raw_cells(inputs, mask)
        cells = sum(
            (k + 1) * inputs[..., _NAMES.index(kind)].astype(int) for k, kind in enumerate(_KINDS)
        )
        for name, edges in _EDGES.items():
            cells = cells * (len(edges) + 1) + np.searchsorted(
                edges, inputs[..., _NAMES.index(name)]
            )
        return np.asarray(cells)

    def scores(self, decisions: Decisions) -> np.ndarray:
        cells = self._cells(decisions.inputs, decisions.mask)
        return self.arrays["table"][cells] - self.settings.caution / np.sqrt(
            1 + self.arrays["visits"][cells]
        )

    def learn(self, arena: mecnet.Arena) -> None:
        epsilon = self.settings.epsilon * (1 + 4 * max(1 - 5 * arena.progress, 0))
        self._replay.add(
            self.collector(arena).step(
                lambda now: (epsilon_greedy(self.scores(now), now.mask, epsilon, arena.rng), None)
            )
        )
        if len(self._replay):
            self._update(self._replay.sample(self.settings.batch, arena.rng))

    def _update(self, batch: Transitions) -> None:
        table, visits = self.arrays["table"], self.arrays["visits"]
        later = np.where(
            batch.next_mask, table[self._cells(batch.next_inputs, batch.next_mask)], -np.inf
        )
        target = batch.reward[:, None] + batch.discount[:, None] * later.max(axis=2)
        cells = np.take_along_axis(
            self._cells(batch.inputs, batch.mask), batch.choices[..., None], 2
        )
        counts = np.bincount(cells.ravel(), minlength=len(table))
        errors = np.bincount(cells.ravel(), (target - table[cells[..., 0]]).ravel(), len(table))
        visits += counts
        rate = np.maximum(counts / np.maximum(visits, 1), self.settings.learning_rate)
        table += rate * errors / np.maximum(counts, 1)


def _raw_cells(inputs: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """A table per device, over its task's size, its battery and its best gain."""
    count, devices, choices = mask.shape
    bits, battery = inputs[:, :devices], inputs[:, devices : 2 * devices]
    gains = inputs[:, 3 * devices : devices * choices].reshape(count, devices, choices - 3)
    cells = np.arange(devices)
    for level in (bits, battery, gains.max(axis=2, initial=-1) + 0.4):
        cells = cells * _PAPER_BINS + np.clip(level * _PAPER_BINS, 0, _PAPER_BINS - 1).astype(int)
    return cells[..., None] * choices + np.arange(choices)
