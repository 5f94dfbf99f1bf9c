"""A group's random numbers, drawn a block of slots at a time.

Each quantity has its own stream per run and is drawn in slot order, so the size of a block
changes nothing.
"""

import functools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from mecnet.kernels.sampling import invert_table
from mecnet.scenario import Scenario
from mecnet.scenario.sections import Section
from mecnet.streams import stream

# Enough numbers per call of a generator to hide the call, yet few enough to stay in the cache.
_NODE_SLOTS_PER_CALL = 2048
_NODE_SLOTS_PER_BLOCK = 1 << 18

# Given a run's stream, makes what fills that run's next block: `fill(out=block)`.
Sampler = Callable[[np.random.Generator], Callable[..., object]]


def uniform(rng: np.random.Generator) -> Callable[..., object]:
    return rng.random


class Source(NamedTuple):
    """One quantity: a `constant`, or what `sampler` draws. `transform` then changes it in place."""

    name: str
    shape: tuple[int, ...]
    constant: float = 0.0
    sampler: Sampler | None = None
    transform: Callable[[np.ndarray], object] | None = None


def block_slots(runs: int, width: float, slots: int) -> int:
    """How many slots to draw at once, for about `width` nodes' worth of numbers in each."""
    per_call = min(_NODE_SLOTS_PER_CALL, _NODE_SLOTS_PER_BLOCK // runs)
    return min(max(int(per_call / width), 1), slots)


class Draws:
    """`blocks` holds an array shaped (runs, slots, nodes, ...) for each source."""

    def __init__(
        self, sources: Sequence[Source], seeds: Sequence[int], key: tuple[str, str], slots: int
    ) -> None:
        self.slots = block_slots(len(seeds), sources[0].shape[0], slots)
        self.blocks = [np.full((len(seeds), self.slots, *s.shape), s.constant) for s in sources]
        self._fills: list[Callable[[], object]] = []
        for source, block in zip(sources, self.blocks, strict=True):
            if source.sampler and block.size:
                self._fills += [
                    functools.partial(source.sampler(stream(seed, source.name, *key)), out=out)
                    for seed, out in zip(seeds, block, strict=True)
                ]
            if source.transform and block.size:
                self._fills.append(functools.partial(source.transform, block))

    def refill(self) -> None:
        for fill in self._fills:
            fill()


class SlotTimes:
    """Hands out the starts of a run's slots, a block at a time, and none beyond its end."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario, self._next = scenario, 0

    def take(self, slots: int) -> np.ndarray:
        first, self._next = self._next, min(self._next + slots, self._scenario.slots)
        return np.arange(first, self._next) * self._scenario.slot


def own_sampler(
    scenario: Scenario, section: Section, count: int, fill: Callable[..., None]
) -> Sampler:
    """For a user's model, from which `fill(model, times_s, out)` takes a block."""

    def start(rng: np.random.Generator) -> Callable[[np.ndarray], None]:
        times = SlotTimes(scenario)
        model = section.own_model(count=count, slot_s=scenario.slot, rng=rng)

        def fill_next(out: np.ndarray) -> None:
            starts_s = times.take(len(out))
            fill(model, starts_s, out[: len(starts_s)])

        return fill_next

    return start


def poisson(mean: float, unit: float = 1.0, most: float = math.inf) -> Callable[[np.ndarray], None]:
    """Turns uniform numbers, in place, into Poisson counts times `unit`, up to `most`."""
    counts, cdf, guide = _poisson_table(max(mean, 1e-300))
    values = np.minimum(counts * unit, most)
    return lambda chance: invert_table(chance.reshape(-1), cdf, guide, values)


def _poisson_table(mean: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Counts, their distribution function and a guide into it, leaving out less than 1e-18.

    Inverting a table is ten times as fast as `Generator.poisson`, and makes a higher mean give
    at least as many packets in every slot of the same seed.
    """
    spread = 9 * math.sqrt(mean) + 20
    counts = np.arange(max(int(mean - spread), 0), int(mean + spread) + 1)
    log_mass = np.cumsum(np.r_[0.0, np.log(mean / counts[1:])])
    cdf = np.cumsum(np.exp(log_mass - log_mass.max()))
    cdf /= cdf[-1]
    steps = 1 << max(10, len(cdf).bit_length())
    return counts, cdf, np.searchsorted(cdf, np.arange(steps) / steps, side="right")
