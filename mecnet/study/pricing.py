"""Raising the Lagrangian bound of one run by adjusting the prices.

If no task outlives its slot, each slot has its own prices for each band and server. Otherwise each
server has one price for the whole run, on the time for which its shares are held.
"""

import math
from typing import NamedTuple

import numpy as np

from mecnet import kernels
from mecnet.kernels import NOWHERE, RELAY, SERVE, UPLOAD, Record, State, allocating, inline, kernel
from mecnet.kernels.formulas import LN2
from mecnet.study.hindsight import Hindsight
from mecnet.study.priced_tasks import (
    MOST_NATS,
    OPTION,
    Prices,
    Usage,
    at_a_glance,
    least_local,
    least_offload,
)

_ROUNDS = 60
_SETTLING_ROUNDS = 15  # at the end, with batteries' prices held, each period keeps its best
_SLACK = 1e-6  # for rounding, and for the instants that the engine takes as equal
_BAND, _SERVER = range(2)


class Market(NamedTuple):
    """One run's tasks, in periods that share prices for bands and servers."""

    lasting: bool  # whether tasks can outlive their slot
    budget_j: np.ndarray  # (devices,): all that each can spend; infinite on mains power
    period_start: np.ndarray  # (periods + 1,), into the tasks
    slot: np.ndarray  # (tasks,)
    device: np.ndarray


@inline
def _describe_link(
    option: Record, bits: float, bandwidth_hz: float, per_w: float, most_w: float
) -> None:
    option.nat_s, option.snr_per_w, option.most_w = LN2 * bits / bandwidth_hz, per_w, most_w
    option.nats = option.most_nats = min(math.log1p(per_w * most_w), MOST_NATS)
    option.between_s = option.between_cost = option.serve_s = 0.0
    option.busy_cost = option.cubic_cost = 0.0


@kernel
def _describe(seen: Hindsight, r: int, market: Market, i: int, number: int, option: Record) -> bool:
    """Fill in task i on a route; false if it cannot finish there under any policy."""
    state, slot, d = seen.state, market.slot[i], market.device[i]
    if not kernels.route_exists(state, r, d, number):
        return False
    run, device, bits = state.runs[r], state.devices[r, d], seen.bits[r, slot, d]
    route = kernels.route_at(state, r, d, number)
    relay_s, return_s = 0.0, route.path_m * run.return_s_per_m
    between_cost = device.delay_price * return_s
    if route.uplink != NOWHERE and state.resources[r, route.last, RELAY].wired:
        relay_s = bits / state.resources[r, route.last, RELAY].size_hz
        between_cost += device.delay_price * relay_s
    elif route.uplink != NOWHERE:
        first, bandwidth_hz = (
            state.stations[r, route.first],
            state.resources[r, route.last, RELAY].size_hz,
        )
        gain = seen.backhaul_gain[r, slot, route.first, route.uplink]
        per_w = kernels.snr_per_watt(gain, 1.0, bandwidth_hz, run.noise_w_per_hz, 0.0)
        _describe_link(
            option, bits, bandwidth_hz, per_w, min(first.tx_power_w, first.power_budget_w)
        )
        if option.most_nats == 0:
            return False
        relay_s = option.nat_s / option.most_nats
        relay = Prices(device.delay_price, first.energy_price, 0.0, math.inf, 0.0, 0.0)
        between_cost += least_offload(option, relay).value
    bandwidth_hz = state.resources[r, route.first, UPLOAD].size_hz
    per_w = kernels.snr_per_watt(
        seen.gain[r, slot, d, route.link], 1.0, bandwidth_hz, run.noise_w_per_hz, 0.0
    )
    _describe_link(option, bits, bandwidth_hz, per_w, min(device.tx_power_w, device.power_budget_w))
    last, cpu_hz = state.stations[r, route.last], state.resources[r, route.last, SERVE].size_hz
    option.first, option.last = route.first, route.last
    option.relay_s, option.between_s = relay_s, relay_s + return_s
    option.between_cost = between_cost
    speed_hz = kernels.server_speed_hz(last, cpu_hz, device.cycles_per_bit)
    option.serve_s = bits * device.cycles_per_bit / speed_hz
    option.busy_cost = last.energy_price * last.busy_power_w
    option.cubic_cost = last.energy_price * kernels.cpu_power_w(last.kappa, cpu_hz) * option.serve_s
    shortest_s = option.nat_s / option.most_nats + option.between_s + option.serve_s
    affordable = market.lasting or option.nat_s / per_w <= device.capacity_j
    return affordable and shortest_s < _deadline_s(run, device)


@inline
def _deadline_s(run: Record, device: Record) -> float:
    return device.deadline_s + _SLACK * run.slot_s


@inline
def _least_unfinished(seen: Hindsight, r: int, slot: int, d: int) -> float:
    """A task is dropped, at once at best, or is still there when the run ends."""
    run, device = seen.state.runs[r], seen.state.devices[r, d]
    cost, left_s = (
        kernels.drop_cost(run, seen.bits[r, slot, d]),
        (seen.bits.shape[1] - slot) * run.slot_s,
    )
    return min(cost, device.delay_price * left_s) if device.deadline_s > left_s else cost


@kernel
def _least_task(
    seen: Hindsight,
    r: int,
    market: Market,
    i: int,
    options: np.ndarray,
    battery_price: float,
    prices: np.ndarray,
    used: np.ndarray,
) -> Usage:
    """Task i's least priced cost. What it then uses of bands and servers is added to `used`."""
    run, d = seen.state.runs[r], market.device[i]
    device = seen.state.devices[r, d]
    energy_price, cycles = (
        device.energy_price + battery_price,
        seen.bits[r, market.slot[i], d] * device.cycles_per_bit,
    )
    best = Usage(_least_unfinished(seen, r, market.slot[i], d), 0.0, 0.0, 0.0, 0.0)
    local = least_local(
        device, cycles, energy_price, math.inf if market.lasting else device.capacity_j
    )
    best, chosen = (local if local.value < best.value else best), NOWHERE
    for index, option in enumerate(options):
        # In slots: for how long a share is held before it serves, and share × time while it does.
        idling, serving = 1.0, 0.0
        if market.lasting:
            idling = (option.nat_s / option.most_nats + option.relay_s) / run.slot_s
            serving = option.serve_s / run.slot_s
        rent = prices[option.last, _SERVER]
        band = prices[option.first, _BAND]
        priced = Prices(
            device.delay_price,
            energy_price,
            device.standby_power_w,
            _deadline_s(run, device),
            band,
            rent * idling,
        )
        if at_a_glance(option, priced).value + rent * serving < best.value:
            usage = least_offload(option, priced)
            if usage.value + rent * serving < best.value:
                held = usage.server * idling + serving
                best, chosen = (
                    Usage(usage.value + rent * serving, usage.joules, usage.band, held, 0.0),
                    index,
                )
    if chosen != NOWHERE:
        used[options[chosen].first, _BAND] += best.band
        used[options[chosen].last, _SERVER] += best.server
    return best


@allocating
def least_cost(seen: Hindsight, r: int, market: Market, options: np.ndarray) -> float:
    """A lower bound on what run `r`'s tasks cost. `options` has room for every task's routes."""
    state, tasks, periods = seen.state, len(market.slot), len(market.period_start) - 1
    first_option = np.zeros(tasks + 1, np.int64)
    battery_price = np.zeros(len(market.budget_j))
    typical = 0.0
    for i in range(tasks):
        count = first_option[i]
        for number in range(kernels.route_count(state)):
            count += _describe(seen, r, market, i, number, options[count])
        first_option[i + 1] = count
    prices = np.zeros((periods, state.stations.shape[1], 2))
    used = np.zeros((state.stations.shape[1], 2))
    spent_j, period_best = np.zeros(len(market.budget_j)), np.full(periods, -math.inf)
    # What each resource has to give in a period, in shares × slots.
    supply = seen.bits.shape[1] - state.runs[r].warmup if market.lasting else 1
    best = 0.0
    for turn in range(_ROUNDS):
        pace, settling = 2 / (1 + turn / 6), turn >= _ROUNDS - _SETTLING_ROUNDS
        spent_j[:] = total = 0.0
        for period in range(periods):
            used[:] = value = 0.0
            for i in range(market.period_start[period], market.period_start[period + 1]):
                own, d = options[first_option[i] : first_option[i + 1]], market.device[i]
                usage = _least_task(seen, r, market, i, own, battery_price[d], prices[period], used)
                value += usage.value
                spent_j[d] += usage.joules
            if turn == 0:
                typical += value / tasks
            value -= supply * prices[period].sum()
            if settling:
                value = period_best[period] = max(value, period_best[period])
            total += value
            if turn:
                for s in range(used.shape[0]):
                    for kind in range(_SERVER if market.lasting else _BAND, _SERVER + 1):
                        prices[period, s, kind] = _adjusted(
                            prices[period, s, kind], used[s, kind] / supply, 0.1 * typical, pace
                        )
        for d, budget_j in enumerate(market.budget_j):
            if budget_j < math.inf:
                total -= battery_price[d] * budget_j
                if turn + 1 < _ROUNDS - _SETTLING_ROUNDS and spent_j[d] + battery_price[d] > 0:
                    first = typical * tasks / len(spent_j) / max(spent_j[d], budget_j)
                    battery_price[d] = _adjusted(
                        battery_price[d], spent_j[d] / (budget_j + 1e-300), first, 2 * pace
                    )
        best = max(best, total)
    return best * (1 - _SLACK)


@inline
def _adjusted(price: float, load: float, first_price: float, pace: float) -> float:
    """Up where demand exceeds supply, and down to 0 where it stays below."""
    if price == 0:
        return first_price if load > 1 else 0.0
    price *= math.exp(min(max(pace * (load - 1), -1.0), 1.0))
    return price if price > 1e-4 * first_price else 0.0


def room_for_options(state: State, tasks: int) -> np.ndarray:
    return np.zeros(tasks * kernels.route_count(state) + 1, OPTION)
