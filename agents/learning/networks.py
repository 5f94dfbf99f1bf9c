"""Multilayer perceptrons whose weights are one flat vector, in numpy or in torch alike."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from mecnet_agents.learning.views import FlatView, View


class Perceptron:
    def __init__(self, *sizes: int) -> None:
        self.shapes = list(itertools.pairwise(sizes))

    def initial(self, rng: np.random.Generator) -> np.ndarray:
        """He's scaling, with a small last layer so that first choices are nearly uniform."""
        parts = []
        for index, (inputs, outputs) in enumerate(self.shapes, 1):
            gain = 0.05 if index == len(self.shapes) else 1.0
            parts += [
                rng.normal(0, gain * (2 / inputs) ** 0.5, inputs * outputs),
                np.zeros(outputs),
            ]
        return np.concatenate(parts, dtype=np.float32)

    def __call__(self, weights: Any, inputs: Any) -> Any:
        values, start = inputs.reshape(-1, self.shapes[0][0]), 0
        for index, (rows, columns) in enumerate(self.shapes):
            if index:
                values = values.clip(min=0) if isinstance(values, np.ndarray) else values.relu()
            matrix, start = weights[start : start + rows * columns], start + rows * columns
            values = values @ matrix.reshape(rows, columns) + weights[start : start + columns]
            start += columns
        return values


class ChoiceNetwork(Perceptron):
    """Gives `outputs` numbers for each choice, shaped (decisions, heads, choices, outputs)."""

    def __init__(self, view: View, hidden: Sequence[int], outputs: int = 1) -> None:
        at_once = view.heads * view.choices if isinstance(view, FlatView) else 1
        super().__init__(view.width, *hidden, at_once * outputs)
        self._outputs = outputs

    def by_choice(self, weights: Any, inputs: Any, mask: Any) -> Any:
        return self(weights, inputs).reshape(*mask.shape, self._outputs)

    def scores(self, weights: Any, inputs: Any, mask: Any) -> Any:
        return self.by_choice(weights, inputs, mask)[..., 0]
