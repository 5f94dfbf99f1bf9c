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
from mecnet.scenario import DeviceGroup, Harvest, Scenario, StationGroup
from mecnet.streams import stream

# Enough numbers per call of a generator to hide the call, yet few enough to stay in the cache.
_NODE_SLOTS_PER_CALL = 2048
_NODE_SLOTS_PER_BLOCK = 1 << 18

Sampler = Callable[..., object]


class Source(NamedTuple):
    """One quantity: a `constant`, or what `sampler` draws and `transform` then changes in place."""

    name: str
    shape: tuple[int, ...]
    constant: float = 0.0
    sampler: Sampler | None = None
    transform: Callable[[np.ndarray], object] | None = None


class Draws:
    """`blocks` holds an array shaped (runs, slots, nodes, ...) for each source."""

    def __init__(
        self, sources: Sequence[Source], seeds: Sequence[int], key: tuple[str, str], slots: int
    ) -> None:
        per_call = min(_NODE_SLOTS_PER_CALL, _NODE_SLOTS_PER_BLOCK // len(seeds))
        self.slots = min(max(per_call // sources[0].shape[0], 1), slots)
        self.blocks = [np.full((len(seeds), self.slots, *s.shape), s.constant) for s in sources]
        self._fills: list[Callable[[], object]] = []
        for source, block in zip(sources, self.blocks, strict=True):
            if source.sampler and block.size:
                self._fills += [
                    functools.partial(source.sampler, stream(seed, source.name, *key), out=out)
                    for seed, out in zip(seeds, block, strict=True)
                ]
                if source.transform:
                    self._fills.append(functools.partial(source.transform, block.reshape(-1)))

    def refill(self) -> None:
        for fill in self._fills:
            fill()


def device_sources(scenario: Scenario, group: DeviceGroup, reach: int) -> list[Source]:
    """In the order of the arguments of `open_devices`."""
    shape, size = (group.size,), group.tasks.size
    uniform = np.random.Generator.random
    return [
        Source("arrivals", shape, sampler=uniform),
        Source("sizes", shape, size.low, uniform if size.high > size.low else None, size.quantile),
        _harvest(group.harvest, shape, scenario.slot),
        _fading(scenario, (group.size, reach)),
    ]


def station_sources(scenario: Scenario, group: StationGroup, relay_reach: int) -> list[Source]:
    """In the order of the arguments of `open_stations`."""
    return [
        _harvest(group.harvest, (group.size,), scenario.slot),
        _fading(scenario, (group.size, relay_reach if group.tx_power else 0)),
    ]


def _fading(scenario: Scenario, shape: tuple[int, ...]) -> Source:
    rayleigh = scenario.radio.fading == "rayleigh"
    return Source(
        "fading", shape, 1.0, np.random.Generator.standard_exponential if rayleigh else None
    )


def _harvest(harvest: Harvest | None, shape: tuple[int, ...], slot_s: float) -> Source:
    if harvest is None or harvest.power == 0:
        return Source("harvest", shape)
    mean_j = harvest.power * slot_s
    most_j = math.inf if harvest.max_power is None else harvest.max_power * slot_s
    if harvest.model == "constant":
        return Source("harvest", shape, min(mean_j, most_j))
    if harvest.model == "poisson" and harvest.packet:
        packets, cdf, guide = _poisson_table(mean_j / harvest.packet)
        values_j = np.minimum(packets * harvest.packet, most_j)

        def transform(chance: np.ndarray) -> None:
            invert_table(chance, cdf, guide, values_j)
    else:

        def transform(chance: np.ndarray) -> None:
            np.minimum(chance * (2 * mean_j), most_j, out=chance)

    return Source("harvest", shape, 0.0, np.random.Generator.random, transform)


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
