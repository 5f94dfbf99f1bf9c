"""Turning uniform numbers into other distributions."""

import math
from typing import Any

import numpy as np

from mecnet.kernels.compiling import inline, kernel


@kernel
def invert_table(
    chance: np.ndarray, cdf: np.ndarray, guide: np.ndarray, values: np.ndarray
) -> None:
    """Replace each uniform number by the first of `values` whose `cdf` exceeds it.

    `guide[j]` is that index for `j / len(guide)`, so the search seldom takes a step.
    """
    for i in range(chance.shape[0]):
        index = guide[int(chance[i] * guide.shape[0])]
        while cdf[index] <= chance[i]:
            index += 1
        chance[i] = values[index]


@inline
def keyed_chance(key: Any, number: Any) -> float:
    """The uniform number in (0, 1) at place `number` of the SplitMix64 sequence from `key`.

    For draws that are needed in no fixed order, such as those of a link that comes into reach.
    """
    bits = np.uint64(key) + np.uint64(number) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(((bits ^ (bits >> np.uint64(31))) >> np.uint64(12)) + 0.5) * 2.0**-52


@kernel
def fill_keyed(keys: np.ndarray, numbers: np.ndarray, chance: np.ndarray) -> None:
    for i in range(len(chance)):
        chance[i] = keyed_chance(keys[i], numbers[i])


@kernel
def fade(
    normal: np.ndarray, scatter: np.ndarray, memory: float, sight: float, fading: np.ndarray
) -> None:
    """Fill `fading` (slots, links) with `|sight + scatter|²`, of mean 1.

    `scatter` (links, 2) is a complex Gauss-Markov process of unit variance in each part, driven by
    `normal` (slots, links, 2). `memory` is its correlation from one slot to the next.
    """
    news, spread = math.sqrt(1 - memory * memory), math.sqrt((1 - sight * sight) / 2)
    for slot in range(fading.shape[0]):
        for i in range(fading.shape[1]):
            real = scatter[i, 0] = memory * scatter[i, 0] + news * normal[slot, i, 0]
            imaginary = scatter[i, 1] = memory * scatter[i, 1] + news * normal[slot, i, 1]
            fading[slot, i] = (sight + spread * real) ** 2 + (spread * imaginary) ** 2


@kernel
def switch_bursts(chance: np.ndarray, bursting: np.ndarray, stay: float, begin: float) -> None:
    """Replace uniform numbers (slots, devices) by 1 in a burst, and else 0: a Markov chain."""
    for slot in range(chance.shape[0]):
        for i in range(chance.shape[1]):
            chance[slot, i] = bursting[i] = chance[slot, i] < (stay if bursting[i] else begin)
