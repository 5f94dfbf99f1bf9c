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
                values = (
                    np.maximum(values, 0, out=values)
                    if isinstance(values, np.ndarray)
                    else values.relu_()
                )
            matrix, start = weights[start : start + rows * columns], start + rows * columns
            values = values @ matrix.reshape(rows, columns)
            values += weights[start : start + columns]
            start += columns
        return values


class ChoiceNetwork(Perceptron):
    """Gives `outputs` numbers for each choice, shaped (decisions, heads, choices, outputs)."""

    def __init__(self, view: View, hidden: Sequence[int], outputs: int = 1) -> None:
        at_once = view.heads * view.choices if isinstance(view, FlatView) else 1
        super().__init__(view.width, *hidden, at_once * outputs)
        self._outputs = outputs

    def by_choice(self, weights: Any, inputs: Any, mask: Any) -> Any:
        if inputs.ndim == 2:
            return self(weights, inputs).reshape(*mask.shape, self._outputs)
        shape = (*mask.shape, self._outputs)
        outputs = (
            np.zeros(shape, np.float32)
            if isinstance(mask, np.ndarray)
            else weights.new_zeros(shape)
        )
        outputs[mask] = self(weights, inputs[mask])  # often half of the choices are masked
        return outputs

    def scores(self, weights: Any, inputs: Any, mask: Any) -> Any:
        return self.by_choice(weights, inputs, mask)[..., 0]

    def chosen_score(self, weights: Any, inputs: Any, mask: Any, choices: Any) -> Any:
        """Summed over heads. A network that scores choices one by one need see only the chosen."""
        rows = np.arange(len(choices))
        if inputs.ndim == 4:
            return self(weights, inputs[rows, 0, choices[:, 0]])[:, 0]
        return self.scores(weights, inputs, mask)[
            rows[:, None], np.arange(mask.shape[1]), choices
        ].sum(1)
