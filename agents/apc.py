"""The three-tier paper's rule: keep the available processing capacity above the required one."""

import math

import numpy as np

import mecnet
from mecnet import kernels
from mecnet.kernels import NOWHERE, Goal, Record, State


class Apc(mecnet.Agent):
    """Splits each power budget to maximize APC, and serves tasks so as to keep APC ≥ RPC."""

    wanted_metrics = ("apc",)
    devices_per_thread = 400

    def reset(self) -> None:
        self._actions = mecnet.Action(mecnet.Mode.WAIT).copies(self.shape)
        self._totals = np.zeros((self.network.station_position_m.shape[1], 3))

    def act(self, obs: mecnet.Observation) -> mecnet.Action:
        action = next(self._actions)
        _serve(obs.state, obs.capacity_rows, action.rows, self._totals)
        return action


@kernels.kernel
def _serve(state: State, capacity: np.ndarray, actions: np.ndarray, totals: np.ndarray) -> None:
    for r in range(actions.shape[0]):
        for d in range(actions.shape[1]):
            if state.devices[r, d].waiting:
                _serve_one(state, r, d, capacity[r, d], actions[r, d])
        kernels.share_by_size(state, r, actions[r], totals)


@kernels.inline
def _serve_one(state: State, r: int, d: int, capacity: Record, action: Record) -> None:
    """Take the side that finishes first within its part of the power, which lowers RPC soonest."""
    device, own = state.devices[r, d], kernels.goal_of(state, r, d, 0.0, 0.0, math.inf)
    goal = Goal(own.bits, own.cycles, own.time_left_s, 1.0, 0.0, 0.0, own.max_energy_j)
    soonest_s = math.inf
    if kernels.cpu_is_open(device):
        cpu_w = min(kernels.cpu_power_w(device.kappa, capacity.cpu_hz), device.free_power_w)
        plan = kernels.plan_local(device, goal, cpu_w)
        soonest_s, action.mode, action.cpu_hz = plan.seconds, kernels.COMPUTE, plan.setting
    if capacity.route != NOWHERE:
        route = kernels.route_at(state, r, d, capacity.route)
        if kernels.route_is_open(state, r, device, route):
            plan = kernels.plan_offload(
                state, r, d, goal, route, _offer(state, r, d, route, capacity), math.inf
            )
            if plan.seconds < soonest_s:
                soonest_s, action.mode, action.route = plan.seconds, kernels.OFFLOAD, capacity.route
                action.tx_power_w, action.server_share = plan.setting, 1.0
    if soonest_s == math.inf:
        # Waiting raises RPC, so a task waits only while capacity still covers it.
        covered = capacity.apc_hz >= capacity.rpc_hz and kernels.can_wait(state.runs[r], goal)
        action.mode = kernels.WAIT if covered else kernels.DROP


@kernels.inline
def _offer(state: State, r: int, d: int, route: kernels.Route, capacity: Record) -> kernels.Offer:
    """All that is free, with the radio's part of the budget: what the CPU's part leaves."""
    device = state.devices[r, d]
    shares = kernels.free_shares(state, r, route)
    now = kernels.offer_now(state, r, d, route, shares)
    radio_w = device.power_budget_w - kernels.cpu_power_w(device.kappa, capacity.cpu_hz)
    return kernels.Offer(*now[:7], min(now.device_w, radio_w), now.relay_w, now.server_w)
