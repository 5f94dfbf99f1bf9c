"""Each task takes its cheapest option, knowing how many others wait but not what they choose."""

import math

import numpy as np

from mecnet import kernels
from mecnet.kernels import NOWHERE, SERVE, UPLOAD, Record, State

# Of the other tasks near a station, this part is expected to use it.
RIVALRY = 0.7
# Last slot's interference says little about this one's. Where there can be any, plans count on
# only a part of the band, which allows for some of the rivals as well.
_MARGIN_IN_INTERFERENCE, _RIVALRY_IN_INTERFERENCE = 0.45, 0.3

TERMS = kernels.record(max_energy_j="f8", may_compute="?", may_offload="?")


@kernels.kernel
def choose(
    state: State, terms: np.ndarray, actions: np.ndarray, nearby: np.ndarray, totals: np.ndarray
) -> None:
    """Fill `actions`. `nearby` (stations,) and `totals` (stations, 3) are scratch space."""
    for r in range(actions.shape[0]):
        tasks = _count_nearby(state, r, nearby)
        uncertain = state.runs[r].interference and tasks > 1 and state.links.shape[2] > 1
        for d in range(actions.shape[1]):
            if state.devices[r, d].waiting:
                _choose_one(state, r, d, terms[0], nearby, uncertain, actions[r, d])
        kernels.share_by_size(state, r, actions[r], totals)


@kernels.inline
def _home(state: State, r: int, d: int) -> tuple[int, int]:
    """A device's nearest working station, and the macro that it relays to first, if any."""
    k = 0
    while k + 1 < state.links.shape[2] and state.stations[r, state.links[r, d, k].station].failed:
        k += 1
    station = state.links[r, d, k].station
    if state.uplinks.shape[2]:
        macro = state.uplinks[r, station, 0].station
        if kernels.can_relay(state, r, station, macro):
            return station, macro
    return station, NOWHERE


@kernels.inline
def _count_nearby(state: State, r: int, nearby: np.ndarray) -> int:
    """Count the devices with a task by station, and in all."""
    nearby[:] = tasks = 0
    for d in range(state.devices.shape[1] if state.links.shape[2] else 0):
        if state.devices[r, d].waiting:
            station, macro = _home(state, r, d)
            nearby[station] += 1
            if macro != NOWHERE:
                nearby[macro] += 1
            tasks += 1
    return tasks


@kernels.inline
def _expected_shares(
    state: State, r: int, d: int, route: kernels.Route, nearby: np.ndarray, uncertain: bool
) -> tuple[float, float, float]:
    station, macro = _home(state, r, d)
    margin = _MARGIN_IN_INTERFERENCE if uncertain else 1.0
    rivalry = _RIVALRY_IN_INTERFERENCE if uncertain else RIVALRY
    at_first = 1 + rivalry * (nearby[route.first] - (route.first == station))
    at_last = 1 + rivalry * (nearby[route.last] - (route.last == station or route.last == macro))
    band, backhaul, server = kernels.free_shares(state, r, route)
    return band / at_first * margin, backhaul / at_last, server / at_last


@kernels.inline
def _choose_one(
    state: State, r: int, d: int, terms: Record, nearby: np.ndarray, uncertain: bool, action: Record
) -> None:
    run, device = state.runs[r], state.devices[r, d]
    goal = kernels.goal_of(state, r, d, 0.0, 0.0, terms.max_energy_j)
    least = math.inf
    action.mode = kernels.DROP
    if terms.may_compute:
        plan = kernels.plan_local(device, goal, device.free_power_w)
        if plan.cost < least and kernels.cpu_is_open(device):
            least, action.mode, action.cpu_hz = plan.cost, kernels.COMPUTE, plan.setting
    for number in range(kernels.route_count(state) if terms.may_offload else 0):
        if not kernels.route_exists(state, r, d, number):
            continue
        route = kernels.route_at(state, r, d, number)
        if kernels.route_is_open(state, r, device, route):
            shares = _expected_shares(state, r, d, route, nearby, uncertain)
            offer = kernels.offer_now(state, r, d, route, shares)
            plan = kernels.plan_offload(state, r, d, goal, route, offer, least)
            if plan.cost < least:
                least, action.mode, action.route = plan.cost, kernels.OFFLOAD, number
                action.tx_power_w, action.relay_power_w = plan.setting, plan.relay_power_w
                action.server_share = plan.server_share
    if (
        action.mode == kernels.DROP
        and kernels.can_wait(run, goal)
        and _is_held_up(state, r, d, terms, goal)
    ):
        action.mode = kernels.WAIT


@kernels.kernel
def _is_held_up(state: State, r: int, d: int, terms: Record, goal: kernels.Goal) -> bool:
    """Whether something that is busy now would do, if it were free at the next boundary."""
    device, left_s = state.devices[r, d], goal.time_left_s - state.runs[r].slot_s
    later = kernels.Goal(goal.bits, goal.cycles, left_s, *goal[3:])
    if (
        terms.may_compute
        and not kernels.cpu_is_open(device)
        and kernels.plan_local(device, later, device.power_budget_w).cost < math.inf
    ):
        return True
    for number in range(kernels.route_count(state) if terms.may_offload else 0):
        route = kernels.route_at(state, r, d, number)
        if kernels.route_exists(state, r, d, number) and _is_in_use(state, r, device, route):
            offer = kernels.offer_idle(state, r, d, route, 1.0, (1.0, 1.0))
            if kernels.plan_offload(state, r, d, later, route, offer, math.inf).cost < math.inf:
                return True
    return False


@kernels.inline
def _is_in_use(state: State, r: int, device: Record, route: kernels.Route) -> bool:
    """Whether running tasks hold any of what the route needs."""
    band, server = state.resources[r, route.first, UPLOAD], state.resources[r, route.last, SERVE]
    return (
        band.free_units < band.units
        or server.free_units < server.units
        or not kernels.route_is_open(state, r, device, route)
    )
