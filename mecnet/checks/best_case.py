"""The least that a task can take, with the whole network to itself."""

import math
from typing import NamedTuple

import numpy as np

from mecnet import kernels
from mecnet.kernels import Goal, State


class BestCase(NamedTuple):
    """Per device of a group. The shortest delay and the least cost need not go together."""

    local_s: float
    delay_s: np.ndarray
    cost: np.ndarray


def best_case(
    state: State, members: slice, bits: float, cycles_per_bit: float, delay_price: float
) -> BestCase:
    """For a task of `bits` in the first run of an untouched state, whatever its deadline."""
    devices = np.arange(members.start, members.stop)
    hurried = state._replace(stations=state.stations.copy())
    hurried.stations["energy_price"] = 0.0
    work, energy_price = (
        (bits, bits * cycles_per_bit),
        state.devices[0, members.start]["energy_price"],
    )
    local_s, delay_s = _least(hurried, devices, work, 1.0, 0.0)
    _, cost = _least(state, devices, work, delay_price, energy_price)
    return BestCase(local_s, delay_s, cost)


def _least(
    state: State,
    devices: np.ndarray,
    work: tuple[float, float],
    time_price: float,
    energy_price: float,
) -> tuple[float, np.ndarray]:
    goal = Goal(*work, math.inf, time_price, energy_price, 0.0, math.inf)
    costs = np.empty(len(devices))
    return _cheapest(state.read_only(), devices, Goal(*map(float, goal)), costs), costs


@kernels.kernel
def _cheapest(state: State, devices: np.ndarray, goal: Goal, costs: np.ndarray) -> float:
    """Fill `costs` with each device's best over all options, and return the least of computing."""
    r = 0
    local = math.inf
    for i, d in enumerate(devices):
        device = state.devices[r, d]
        costs[i] = kernels.plan_local(device, goal, device.power_budget_w).cost
        local = min(local, costs[i])
        for number in range(kernels.route_count(state)):
            if kernels.route_exists(state, r, d, number):
                route = kernels.route_at(state, r, d, number)
                offer = kernels.offer_idle(state, r, d, route, 1.0, (1.0, 1.0))
                plan = kernels.plan_offload(state, r, d, goal, route, offer, costs[i])
                costs[i] = min(costs[i], plan.cost)
    return local
