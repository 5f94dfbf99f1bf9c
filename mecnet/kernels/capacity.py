"""Available and required processing capacity (APC and RPC), in cycles per second."""

import math

import numpy as np

from mecnet.kernels.compiling import inline, kernel
from mecnet.kernels.estimating import free_share
from mecnet.kernels.formulas import (
    frequency_within_hz,
    link_rate_bps,
    rate_bps,
    server_speed_hz,
    snr_per_watt,
)
from mecnet.kernels.optima import snr_for_time
from mecnet.kernels.planning import offer_now
from mecnet.kernels.required_capacity import required_hz
from mecnet.kernels.routes import Route, route_at, route_count, route_exists
from mecnet.kernels.state import (
    NOWHERE,
    RELAY,
    SERVE,
    UPLOAD,
    Record,
    State,
    record,
)

# `route` is NOWHERE if none adds anything. `cpu_hz` and `tx_power_w` are the best split.
CAPACITY = record(apc_hz="f8", rpc_hz="f8", route="i8", cpu_hz="f8", tx_power_w="f8")

_GOLDEN = (math.sqrt(5) - 1) / 2
_SPLIT_STEPS = 24


@kernel
def measure_capacity(state: State, rows: np.ndarray, series: np.ndarray) -> None:
    """Fill CAPACITY rows. A device has one radio, so its APC is that of its best route.

    `series` is as for `required_hz`.
    """
    for r in range(rows.shape[0]):
        for d in range(rows.shape[1]):
            device, row = state.devices[r, d], rows[r, d]
            alone_hz = frequency_within_hz(device.kappa, device.power_budget_w, device.cpu_hz)
            row.apc_hz = row.cpu_hz = alone_hz
            row.route, row.tx_power_w = NOWHERE, 0.0
            for number in range(route_count(state)):
                if route_exists(state, r, d, number):
                    _try_route(state, r, d, number, alone_hz, row)
            row.rpc_hz = required_hz(state, r, d, series)


@inline
def _beyond_upload_hz(state: State, r: int, d: int, route: Route) -> float:
    """The slower of the free server and the relay, at its most power on the free backhaul."""
    device, server = state.devices[r, d], state.resources[r, route.last, SERVE]
    whole_hz = server_speed_hz(state.stations[r, route.last], server.size_hz, device.cycles_per_bit)
    if route.uplink == NOWHERE:
        return free_share(server) * whole_hz
    backhaul = state.resources[r, route.last, RELAY]
    share, offer = free_share(backhaul), offer_now(state, r, d, route, (1.0, 1.0, 1.0))
    power_w = min(state.stations[r, route.first].tx_power_w, offer.relay_w)
    if share == 0:
        return 0.0
    received_w = max(power_w, 0.0) * offer.backhaul_gain
    relay_bps = link_rate_bps(state.runs[r], backhaul, share, received_w, 0.0)
    return min(free_share(server) * whole_hz, relay_bps * device.cycles_per_bit)


@inline
def _try_route(state: State, r: int, d: int, number: int, alone_hz: float, row: Record) -> None:
    device, route = state.devices[r, d], route_at(state, r, d, number)
    band, limit_hz = state.resources[r, route.first, UPLOAD], _beyond_upload_hz(state, r, d, route)
    if band.free_units == 0 or alone_hz + limit_hz <= row.apc_hz:
        return
    share, noise = free_share(band), state.runs[r].noise_w_per_hz
    gain, interference_w = (
        state.links[r, d, route.link].gain,
        state.stations[r, route.first].interference_w,
    )
    per_watt = snr_per_watt(gain, share, band.size_hz, noise, interference_w)
    hz = share * band.size_hz
    # Power beyond what feeds the later hops is wasted.
    enough_w = snr_for_time(limit_hz / device.cycles_per_bit, hz, 1.0) / per_watt
    low_w, high_w = 0.0, min(device.tx_power_w, device.power_budget_w, enough_w)
    if frequency_within_hz(device.kappa, device.power_budget_w - high_w, alone_hz) < alone_hz:
        for _ in range(_SPLIT_STEPS):  # the sum is concave in the radio's power
            step_w = _GOLDEN * (high_w - low_w)
            lower, upper = high_w - step_w, low_w + step_w
            if _total_hz(device, hz, per_watt, lower) > _total_hz(device, hz, per_watt, upper):
                high_w = upper
            else:
                low_w = lower
    if _total_hz(device, hz, per_watt, high_w) > row.apc_hz:
        row.apc_hz, row.route, row.tx_power_w = (
            _total_hz(device, hz, per_watt, high_w),
            number,
            high_w,
        )
        row.cpu_hz = frequency_within_hz(device.kappa, device.power_budget_w - high_w, alone_hz)


@inline
def _total_hz(device: Record, granted_hz: float, per_watt: float, power_w: float) -> float:
    local_hz = frequency_within_hz(device.kappa, device.power_budget_w - power_w, device.cpu_hz)
    return local_hz + rate_bps(granted_hz, power_w * per_watt) * device.cycles_per_bit
