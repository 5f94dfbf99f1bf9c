"""The draws of fading."""

import math
from collections.abc import Callable

import numpy as np
from scipy.special import j0

from mecnet.engine.draws import Source
from mecnet.kernels.sampling import fade
from mecnet.scenario import Scenario


def link_fading(scenario: Scenario, nodes: int, reach: int) -> Source:
    """One factor per link; none where each subcarrier has its own."""
    return fading_source(scenario, (nodes, 0 if scenario.radio.per_subcarrier else reach))


def fading_source(scenario: Scenario, shape: tuple[int, ...]) -> Source:
    radio = scenario.radio
    if radio.fading == "none":
        return Source("fading", shape, 1.0)
    if radio.fading == "rayleigh" and radio.doppler is None:
        return Source("fading", shape, sampler=lambda rng: rng.standard_exponential)
    memory = 0.0 if radio.doppler is None else j0(2 * math.pi * radio.doppler * scenario.slot)
    k_factor = radio.k_factor or 0.0
    sight = math.sqrt(k_factor / (k_factor + 1))

    def sampler(rng: np.random.Generator) -> Callable[[np.ndarray], None]:
        scatter = rng.standard_normal((math.prod(shape), 2))

        def fill(out: np.ndarray) -> None:
            normal = rng.standard_normal((len(out), *scatter.shape))
            fade(normal, scatter, float(memory), sight, out.reshape(len(out), -1))

        return fill

    return Source("fading", shape, sampler=sampler)
