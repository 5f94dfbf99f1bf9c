"""Transitions from one decision of an owner to its next, and a replay buffer of them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from mecnet_agents.learning.views import Decisions, View

import mecnet

Explore = Callable[[Decisions], tuple[np.ndarray, np.ndarray | None]]


class Transitions(NamedTuple):
    owner: np.ndarray
    inputs: np.ndarray
    mask: np.ndarray
    choices: np.ndarray
    amounts: np.ndarray
    reward: np.ndarray  # discounted over the slots until the next decision
    discount: np.ndarray  # by then
    next_inputs: np.ndarray
    next_mask: np.ndarray

    @classmethod
    def join(cls, parts: list[Transitions]) -> Transitions:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class Collector:
    """Plays slots in an arena, holding each owner's last decision until its next one."""

    def __init__(self, view: View, arena: mecnet.Arena, discount: float) -> None:
        self._view, self._arena, self._discount = view, arena, discount
        self._obs = arena.observe()
        self._now = view.look(self._obs)
        self._held: list[np.ndarray] = []

    def step(self, explore: Explore) -> Transitions:
        """Play one slot, and return the transitions that the next boundary completes."""
        view, obs, now = self._view, self._obs, self._now
        choices, amounts = explore(now)
        action = view.action(obs, choices, amounts)
        view.before_step(obs)
        outcome = self._arena.step(action)
        self._obs = self._arena.observe()
        self._now = later = view.look(self._obs)
        rewards = view.rewards(outcome, self._obs)

        made = (
            now.inputs,
            now.mask,
            choices,
            np.zeros((len(choices), 0)) if amounts is None else amounts,
        )
        if not self._held:
            self._held = [np.zeros((len(rewards), *part.shape[1:]), part.dtype) for part in made]
            self._reward, self._weight = np.zeros((2, len(rewards)), np.float32)
            self._open = np.zeros(len(rewards), bool)
        for held, part in zip(self._held, made, strict=True):
            held[now.owner] = part
        self._reward[now.owner], self._weight[now.owner], self._open[now.owner] = -now.luck, 1, True
        self._reward += self._weight * rewards
        self._weight *= self._discount
        if self._obs.slot == 0:  # what follows the end of a run is another world
            self._open[:] = False
        done = self._open[later.owner]
        owner = later.owner[done]
        inputs, mask, choices, amounts = (part[owner] for part in self._held)
        discount = self._weight[owner]
        reward = self._reward[owner] + discount * later.luck[done].astype(np.float32)
        return Transitions(
            owner,
            inputs,
            mask,
            choices,
            amounts,
            reward,
            discount,
            later.inputs[done],
            later.mask[done],
        )


class Replay:
    """The latest transitions."""

    def __init__(self, capacity: int) -> None:
        self._capacity, self._added = capacity, 0
        self._arrays: list[np.ndarray] = []

    def __len__(self) -> int:
        return min(self._added, self._capacity)

    def add(self, transitions: Transitions) -> None:
        if not self._arrays:
            self._arrays = [np.empty((self._capacity, *a.shape[1:]), a.dtype) for a in transitions]
        places = (self._added + np.arange(len(transitions.owner))) % self._capacity
        for array, part in zip(self._arrays, transitions, strict=True):
            array[places] = part
        self._added += len(places)

    def sample(self, count: int, rng: np.random.Generator) -> Transitions:
        places = rng.integers(len(self), size=count)
        return Transitions(*(array[places] for array in self._arrays))


def sample_choices(scores: np.ndarray, mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """From the softmax of `scores`, by the Gumbel trick."""
    return best_choices(
        scores - np.log(rng.standard_exponential(scores.shape, np.float32) + 1e-30), mask
    )


def best_choices(scores: np.ndarray, mask: np.ndarray) -> np.ndarray:
    return np.where(mask, scores, -np.inf).argmax(axis=-1)


def epsilon_greedy(
    scores: np.ndarray, mask: np.ndarray, epsilon: float, rng: np.random.Generator
) -> np.ndarray:
    exploring = rng.random((*scores.shape[:-1], 1)) < epsilon
    return best_choices(np.where(exploring, rng.random(scores.shape), scores), mask)
