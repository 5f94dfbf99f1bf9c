"""Dividing what is free among the devices that chose it."""

import math

import numpy as np

from mecnet.kernels.compiling import inline, kernel
from mecnet.kernels.estimating import free_share
from mecnet.kernels.routes import route_at
from mecnet.kernels.state import NOWHERE, OFFLOAD, RELAY, SERVE, UPLOAD, Record, State


@inline
def _weights(device: Record) -> tuple[float, float]:
    return math.sqrt(device.task_bits), math.sqrt(device.task_bits * device.cycles_per_bit)


@kernel
def share_by_size(state: State, r: int, actions: np.ndarray, totals: np.ndarray) -> None:
    """Ask for shares in proportion to √size, which minimizes the sum of `size / share`.

    `actions` are run `r`'s; a server share already there is an upper limit. `totals` is scratch
    space shaped (stations, 3).
    """
    for s in range(totals.shape[0]):
        totals[s, UPLOAD] = totals[s, RELAY] = totals[s, SERVE] = 0.0
    for d in range(actions.shape[0]):
        if state.devices[r, d].waiting and actions[d].mode == OFFLOAD:
            route = route_at(state, r, d, actions[d].route)
            radio, cpu = _weights(state.devices[r, d])
            totals[route.first, UPLOAD] += radio
            totals[route.last, RELAY] += radio if route.uplink != NOWHERE else 0.0
            totals[route.last, SERVE] += cpu
    for d in range(actions.shape[0]):
        action = actions[d]
        if state.devices[r, d].waiting and action.mode == OFFLOAD:
            route = route_at(state, r, d, action.route)
            radio, cpu = _weights(state.devices[r, d])
            action.band_share = _part(state, r, route.first, UPLOAD, radio, totals)
            if route.uplink != NOWHERE:
                action.backhaul_share = _part(state, r, route.last, RELAY, radio, totals)
            fair = _part(state, r, route.last, SERVE, cpu, totals)
            action.server_share = min(action.server_share, fair)


@inline
def _part(state: State, r: int, s: int, stage: int, weight: float, totals: np.ndarray) -> float:
    return free_share(state.resources[r, s, stage]) * weight / totals[s, stage]
