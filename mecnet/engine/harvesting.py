"""The joules that a group's harvesters deliver in each slot."""

from collections.abc import Callable

import numpy as np

from mecnet.engine.draws import SlotTimes, Source, own_sampler, poisson, uniform
from mecnet.scenario import Scenario
from mecnet.scenario.energy import Harvest
from mecnet.scenario.groups import Group


def harvest_source(scenario: Scenario, group: Group) -> Source:
    harvest, source, slot_s = group.harvest, Source("harvest", (group.size,)), scenario.slot
    if harvest is None or harvest.power == 0:
        return source
    if harvest.is_own:
        return source._replace(sampler=own_sampler(scenario, harvest, group.size, harvest.own_j))
    if harvest.table is not None:
        return source._replace(transform=_traced(scenario, harvest, group.harvest_series()))
    power_w, most_j = harvest.power or 0.0, harvest.cap_j(slot_s)
    if harvest.packet:
        packets = poisson(power_w * slot_s / harvest.packet, harvest.packet, most_j)
        return source._replace(sampler=uniform, transform=packets)
    if harvest.model == "uniform":
        return source._replace(
            sampler=uniform,
            transform=lambda chance: np.minimum(
                chance * (2 * power_w * slot_s), most_j, out=chance
            ),
        )
    if harvest.fading == "rayleigh":
        return source._replace(
            sampler=lambda rng: rng.standard_exponential,
            transform=lambda fading: np.minimum(
                harvest.rectify(fading * power_w) * slot_s, most_j, out=fading
            ),
        )
    return source._replace(constant=scenario.mean_harvest_j(group))


def _traced(
    scenario: Scenario, harvest: Harvest, series: np.ndarray
) -> Callable[[np.ndarray], None]:
    times = SlotTimes(scenario)

    def fill(block: np.ndarray) -> None:
        starts_s = times.take(block.shape[1])
        joules = harvest.trace_j(np.append(starts_s, starts_s[-1] + scenario.slot))
        block[:, : len(joules)] = np.minimum(joules, harvest.cap_j(scenario.slot))[:, series]

    return fill
