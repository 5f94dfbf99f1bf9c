"""Tasks that have not arrived yet, as the scenario's distributions forecast them."""

import math

import numpy as np
from scipy.special import chndtrix, exp1

import mecnet
from mecnet import kernels
from mecnet.kernels import Goal, Record, State

LINKS = 3  # of the nearest stations, how many a forecast considers
_SPREAD = 64

# `size` picks the class and the size; `weight` is the probability, where there is a choice.
SAMPLE = kernels.record(weight="f8", size="f8", fading=("f8", LINKS), backhaul_fading=("f8", LINKS))
NEW_TASK = kernels.record(
    bits="f8", cycles_per_bit="f8", deadline_s="f8", delay_price="f8", drop_cost="f8"
)


def fading_quantile(scenario: mecnet.Scenario, chance: np.ndarray) -> np.ndarray:
    """Of a link's `gain` over its mean. Across many subcarriers, that is nearly constant."""
    radio = scenario.radio
    if radio.fading == "none" or radio.per_subcarrier:
        return np.full_like(chance, typical_fading(scenario))
    return _rician_quantile(radio.k_factor, chance) if radio.k_factor else -np.log1p(-chance)


def _rician_quantile(k_factor: float, chance: np.ndarray) -> np.ndarray:
    return chndtrix(chance, 2, 2 * k_factor) / (2 + 2 * k_factor)


def typical_fading(scenario: mecnet.Scenario) -> float:
    """The geometric mean, since rates go with the logarithm."""
    if k_factor := scenario.radio.k_factor:
        return k_factor / (k_factor + 1) * math.exp(exp1(k_factor))
    return 1.0 if scenario.radio.fading == "none" else math.exp(-np.euler_gamma)


def samples_from(scenario: mecnet.Scenario, chance: np.ndarray) -> np.ndarray:
    """From uniform numbers shaped (samples, 1 + 2 LINKS)."""
    samples = np.zeros(len(chance), SAMPLE)
    fading = fading_quantile(scenario, chance)
    samples["weight"], samples["size"] = 1 / max(len(chance), 1), chance[:, 0]
    samples["fading"], samples["backhaul_fading"] = np.split(fading[:, 1:], 2, axis=1)
    return samples


def mean_samples(count: int) -> np.ndarray:
    """Tasks of the mean size on mean channels: the forecast of certainty equivalence."""
    samples = np.zeros(count, SAMPLE)
    samples["weight"], samples["size"] = 1 / max(count, 1), 0.5
    samples["fading"] = samples["backhaul_fading"] = 1.0
    return samples


def even_samples(scenario: mecnet.Scenario) -> np.ndarray:
    """A fixed, even spread, denser in the deep fades that decide what a reserve is worth."""
    steps = np.arange(_SPREAD) + 0.5
    chance = np.outer(steps, [(math.sqrt(5) - 1) / 2, 1 / _SPREAD, *np.sqrt([2, 3, 7, 11, 13])]) % 1
    weight = 2 * chance[:, 1] / _SPREAD
    chance[:, 1] **= 2
    samples = samples_from(scenario, chance)
    samples["weight"] = weight
    return samples


def tasks_of(scenario: mecnet.Scenario, name: str, samples: np.ndarray) -> np.ndarray:
    """The NEW_TASK that each sample means for a group of devices."""
    workload, tasks = scenario.workload(name), np.zeros(len(samples), NEW_TASK)
    own = workload.forecast(samples["size"])
    tasks["bits"], tasks["cycles_per_bit"], tasks["deadline_s"] = own[1:4]
    tasks["delay_price"] = scenario.cost.delay * own.weight
    tasks["drop_cost"] = workload.drop_cost(own.bits, own.task_class)
    return tasks


@kernels.inline
def new_goal(device: Record, terms: Record, task: Record, battery_price: float) -> Goal:
    """For a task that arrives at a full battery."""
    return Goal(
        task.bits,
        task.bits * task.cycles_per_bit,
        task.deadline_s,
        task.delay_price,
        device.energy_price + battery_price,
        terms.min_energy_j,
        min(terms.max_energy_j, device.capacity_j),
    )


@kernels.inline
def plan_sample(
    state: State,
    r: int,
    d: int,
    goal: Goal,
    number: int,
    sample: Record,
    share: float,
    to_beat: float,
) -> kernels.Plan:
    """On route `number`, if that is one of the nearest, with `share` of everything."""
    route = kernels.route_at(state, r, d, number)
    if route.link >= LINKS or not kernels.route_exists(state, r, d, number):
        return kernels.no_plan(math.inf)
    fading = sample.fading[route.link], sample.backhaul_fading[(route.link + route.uplink) % LINKS]
    offer = kernels.offer_idle(state, r, d, route, share, fading)
    return kernels.plan_offload(state, r, d, goal, route, offer, to_beat)
