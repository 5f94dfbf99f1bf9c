"""From choices of site and route to a full action."""

import math

import numpy as np

from mecnet.kernels.admission import route_is_open
from mecnet.kernels.compiling import inline, kernel
from mecnet.kernels.granting import interfering_gain
from mecnet.kernels.planning import Shares, can_wait, goal_of, plan_local, plan_offload
from mecnet.kernels.routes import route_at
from mecnet.kernels.sharing import share_by_size
from mecnet.kernels.state import COMPUTE, DROP, OFFLOAD, UPLOAD, WAIT, Record, State

_POWER_ROUNDS = 4


@kernel
def allocate(
    state: State,
    actions: np.ndarray,
    battery_price: np.ndarray,
    totals: np.ndarray,
    interference_w: np.ndarray,
) -> None:
    """Fill in `actions`, whose modes and routes are chosen and whose other fields are the most.

    `totals` (stations, 3) and `interference_w` (stations,) are scratch space.
    """
    for r in range(actions.shape[0]):
        for d in range(actions.shape[1]):
            actions[r, d].tx_power_w = 0.0
        for turn in range(_POWER_ROUNDS):
            share_by_size(state, r, actions[r], totals)
            _interference(state, r, actions[r], interference_w)
            for d in range(actions.shape[1]):
                if state.devices[r, d].waiting and actions[r, d].mode >= COMPUTE:
                    last = turn == _POWER_ROUNDS - 1
                    _tune(state, r, d, actions[r, d], battery_price[r, d], interference_w, last)


@inline
def _interference(state: State, r: int, actions: np.ndarray, interference_w: np.ndarray) -> None:
    interference_w[:] = 0.0
    if not state.runs[r].interference:
        return
    for row in range(state.runs[r].task_rows):
        task = state.tasks[r, row]
        if task.running and task.stage == UPLOAD:
            _disturb(state, r, task.device, task.link, task.tx_power_w, interference_w)
    for d in range(actions.shape[0]):
        if state.devices[r, d].waiting and actions[d].mode == OFFLOAD:
            link = route_at(state, r, d, actions[d].route).link
            _disturb(state, r, d, link, actions[d].tx_power_w, interference_w)


@inline
def _disturb(
    state: State, r: int, d: int, used: int, power_w: float, interference_w: np.ndarray
) -> None:
    for k in range(state.links.shape[2]):
        gain = interfering_gain(state, r, d, used, k)
        interference_w[state.links[r, d, k].station] += power_w * gain


@inline
def _tune(
    state: State,
    r: int,
    d: int,
    action: Record,
    battery_price: float,
    interference_w: np.ndarray,
    last: bool,
) -> None:
    device = state.devices[r, d]
    goal = goal_of(state, r, d, battery_price, 0.0, math.inf)
    cost = math.inf
    if action.mode == COMPUTE:
        plan = plan_local(device, goal)
        cost, action.cpu_hz = plan.cost, plan.setting
    else:
        route = route_at(state, r, d, action.route)
        if route_is_open(state, r, device, route):
            shares = Shares(action.band_share, action.backhaul_share, action.server_share)
            # The others' powers still move a little after this one is set.
            expected_w = 1.05 * interference_w[route.first]
            plan = plan_offload(state, r, d, goal, route, shares, expected_w, math.inf)
            cost, action.tx_power_w = plan.cost, plan.setting
            action.relay_power_w = plan.relay_power_w
            cap = plan.server_share if cost < math.inf else 1.0
            action.server_share = min(action.server_share, cap) if last else cap
    if cost == math.inf and last:
        action.mode = WAIT if can_wait(state.runs[r], goal) else DROP
