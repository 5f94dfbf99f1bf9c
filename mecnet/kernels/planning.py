"""The cheapest way to run one task locally, or on one route with given shares."""

import math
from typing import NamedTuple

from mecnet.kernels.compiling import inline, kernel
from mecnet.kernels.estimating import spare_battery_j
from mecnet.kernels.formulas import (
    LN2,
    cpu_power_w,
    frequency_within_hz,
    link_rate_bps,
    rate_bps,
    server_speed_hz,
    snr_per_watt,
    time_left_s,
)
from mecnet.kernels.optima import (
    best_frequency_hz,
    best_snr,
    snr_for_energy,
    snr_for_time,
)
from mecnet.kernels.routes import Route, relays_by_radio, route_has_failed
from mecnet.kernels.state import NOWHERE, RELAY, SERVE, TOLERANCE, UPLOAD, Record, State

_MARGIN = 1 - 1e-9  # keeps rounding from tipping a plan over a limit on energy


class Goal(NamedTuple):
    """A task, what its device pays for time and energy, and the limits on both."""

    bits: float
    cycles: float
    time_left_s: float
    time_price: float
    energy_price: float
    min_energy_j: float
    max_energy_j: float


class Offer(NamedTuple):
    """What a task can count on along a route: shares, channels, and the most power at each node."""

    band: float
    backhaul: float
    server: float
    gain: float
    backhaul_gain: float
    interference_w: float
    harm_per_w: float  # what its transmit power costs other uploads
    device_w: float
    relay_w: float
    server_w: float


class Plan(NamedTuple):
    """`cost` is at the goal's prices, counts from now, and is infinite if nothing is feasible."""

    cost: float
    seconds: float
    device_j: float
    setting: float  # the frequency in Hz, or the transmit power in W
    relay_power_w: float
    server_share: float  # the most that is worth having
    upload_s: float
    relay_s: float
    serve_s: float


@inline
def no_plan(cost: float) -> Plan:
    return Plan(cost, math.inf, math.inf, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)


@inline
def _backhaul(state: State, r: int, route: Route) -> tuple[float, float]:
    """The present and the mean gain of a route's second hop."""
    if route.uplink == NOWHERE:
        return 0.0, 0.0
    uplink = state.uplinks[r, route.first, route.uplink]
    return uplink.gain, uplink.mean_gain


@inline
def fading_now(state: State, r: int, d: int, route: Route) -> tuple[float, float]:
    link, (gain, mean_gain) = state.links[r, d, route.link], _backhaul(state, r, route)
    return link.gain / link.mean_gain, gain / mean_gain


@inline
def offer_now(
    state: State, r: int, d: int, route: Route, shares: tuple[float, float, float]
) -> Offer:
    """The given shares of band, backhaul and server, under last slot's interference."""
    first = state.stations[r, route.first]
    return Offer(
        *shares,
        state.links[r, d, route.link].gain,
        _backhaul(state, r, route)[0],
        first.interference_w,
        0.0,
        state.devices[r, d].free_power_w,
        first.free_power_w,
        state.stations[r, route.last].free_power_w,
    )


@inline
def offer_idle(
    state: State, r: int, d: int, route: Route, share: float, fading: tuple[float, float]
) -> Offer:
    """`share` of everything on an idle route, with the given `fading` on its two hops.

    Nobody knows when a failed station will be back, so a route through one has no gain.
    """
    up = not route_has_failed(state, r, route)
    return Offer(
        share,
        share,
        share,
        state.links[r, d, route.link].mean_gain * fading[0] * up,
        _backhaul(state, r, route)[1] * fading[1],
        0.0,
        0.0,
        state.devices[r, d].power_budget_w,
        state.stations[r, route.first].power_budget_w,
        state.stations[r, route.last].power_budget_w,
    )


@inline
def goal_of(
    state: State, r: int, d: int, battery_price: float, min_energy_j: float, max_energy_j: float
) -> Goal:
    """For a device's oldest task, with `battery_price` per joule on top of the scenario's."""
    device = state.devices[r, d]
    return Goal(
        device.task_bits,
        device.task_bits * device.cycles_per_bit,
        time_left_s(state.runs[r], device, device.task_arrived_slot),
        device.delay_price,
        device.energy_price + battery_price,
        min_energy_j,
        min(max_energy_j, spare_battery_j(state, r, d)) * _MARGIN,
    )


@inline
def can_wait(run: Record, goal: Goal) -> bool:
    """Whether the task will still be there at the next boundary."""
    return goal.time_left_s > run.slot_s * (1 + TOLERANCE)


@inline
def plan_local(device: Record, goal: Goal, most_w: float) -> Plan:
    """The best frequency for a free CPU that may draw `most_w`."""
    if goal.max_energy_j <= 0:
        return no_plan(math.inf)
    joules_per_hz2 = device.kappa * goal.cycles
    least_hz = goal.cycles / goal.time_left_s
    if goal.min_energy_j > 0:
        least_hz = max(least_hz, math.sqrt(goal.min_energy_j / joules_per_hz2))
    most_hz = min(device.cpu_hz, math.sqrt(goal.max_energy_j / joules_per_hz2))
    most_hz = frequency_within_hz(device.kappa, most_w, most_hz)
    if least_hz * _MARGIN**0.25 > most_hz:
        return no_plan(math.inf)
    cpu_hz = best_frequency_hz(device.kappa, goal.time_price, goal.energy_price, most_hz)
    cpu_hz = max(cpu_hz, least_hz)
    seconds = goal.cycles / cpu_hz
    joules = cpu_power_w(device.kappa, cpu_hz) * seconds
    cost = goal.time_price * seconds + goal.energy_price * joules
    return Plan(cost, seconds, joules, cpu_hz, 0.0, 0.0, 0.0, 0.0, 0.0)


@kernel
def plan_offload(
    state: State, r: int, d: int, goal: Goal, route: Route, offer: Offer, to_beat: float
) -> Plan:
    """The best powers and server speed on a route; no plan if none costs under `to_beat`.

    The stations run at their most economical pace, or flat out if only that meets the limits.
    """
    device = state.devices[r, d]
    bandwidth_hz = state.resources[r, route.first, UPLOAD].size_hz
    noise = state.runs[r].noise_w_per_hz
    per_watt = snr_per_watt(offer.gain, offer.band, bandwidth_hz, noise, offer.interference_w)
    granted_hz = offer.band * bandwidth_hz
    most = per_watt * min(device.tx_power_w, offer.device_w)
    hurry = False
    while True:
        rest, slowed = _after_upload(state, r, device, goal, route, offer, hurry)
        if rest.cost >= to_beat and goal.energy_price >= 0:
            return no_plan(math.inf)
        plan = _plan_upload(goal, rest, granted_hz, per_watt, offer.harm_per_w, most, to_beat)
        if plan.cost < math.inf or not slowed:
            return plan if plan.cost < to_beat else no_plan(math.inf)
        hurry = True


@inline
def station_price(station: Record) -> float:
    """What a station's next joule costs: more if its battery ran out in the last slot."""
    return station.energy_price + (station.grid_price if station.grid_j > 0 else 0.0)


@inline
def _after_upload(
    state: State, r: int, device: Record, goal: Goal, route: Route, offer: Offer, hurry: bool
) -> tuple[Plan, bool]:
    """The relay, serve and return stages, and whether they could be any faster."""
    run, last = state.runs[r], state.stations[r, route.last]
    waiting_price = goal.time_price + goal.energy_price * device.standby_power_w
    cpu_hz, price = state.resources[r, route.last, SERVE].size_hz, station_price(last)
    fastest_hz = worth_hz = frequency_within_hz(last.kappa, offer.server_w, cpu_hz)
    if not hurry:
        time_price = waiting_price + price * last.busy_power_w
        worth_hz = best_frequency_hz(last.kappa, time_price, price, fastest_hz)
    share = min(offer.server, worth_hz / cpu_hz)
    slowed = worth_hz < min(fastest_hz, offer.server * cpu_hz)
    serve_s = goal.cycles / (share * server_speed_hz(last, cpu_hz, goal.cycles / goal.bits))
    cost = price * (last.busy_power_w + cpu_power_w(last.kappa, share * cpu_hz)) * serve_s
    relay_w = relay_s = 0.0
    if relays_by_radio(state, r, route):
        first = state.stations[r, route.first]
        bandwidth_hz, price = state.resources[r, route.last, RELAY].size_hz, station_price(first)
        per_watt = snr_per_watt(
            offer.backhaul_gain, offer.backhaul, bandwidth_hz, run.noise_w_per_hz, 0.0
        )
        most = per_watt * min(first.tx_power_w, offer.relay_w)
        snr = most if hurry else best_snr(per_watt * waiting_price, price, 0.0, most)
        slowed |= snr < most
        relay_w, relay_s = snr / per_watt, goal.bits / rate_bps(offer.backhaul * bandwidth_hz, snr)
        cost += price * relay_w * relay_s
    elif route.uplink != NOWHERE:
        wire = state.resources[r, route.last, RELAY]
        relay_s = goal.bits / link_rate_bps(run, wire, offer.backhaul, 0.0, 0.0)
    seconds = relay_s + serve_s + route.path_m * run.return_s_per_m
    standby_j = device.standby_power_w * seconds
    cost += waiting_price * seconds
    plan = Plan(cost, seconds, standby_j, 0.0, relay_w, worth_hz / cpu_hz, 0.0, relay_s, serve_s)
    return plan, slowed


@inline
def _plan_upload(
    goal: Goal,
    rest: Plan,
    granted_hz: float,
    per_watt: float,
    harm_per_w: float,
    most: float,
    to_beat: float,
) -> Plan:
    """Put the best upload before `rest`. A plan that cannot beat `to_beat` is cut short."""
    allowed_s, allowed_j = goal.time_left_s - rest.seconds, goal.max_energy_j - rest.device_j
    shortest_s = goal.bits / rate_bps(granted_hz, most)
    if not shortest_s <= allowed_s or shortest_s == math.inf or allowed_j <= 0:
        return no_plan(math.inf)
    if goal.energy_price >= 0 and rest.cost + goal.time_price * shortest_s >= to_beat:
        return no_plan(to_beat)
    # Time falls and energy rises with the SNR, so each limit bounds it from one side.
    harm = harm_per_w * granted_hz / (LN2 * goal.bits)
    snr = best_snr(per_watt * goal.time_price, goal.energy_price, harm, most)
    seconds = shortest_s if snr == most else goal.bits / rate_bps(granted_hz, snr)
    if seconds > allowed_s:
        snr, seconds = snr_for_time(goal.bits, granted_hz, allowed_s), allowed_s
    joules, needed_j = snr / per_watt * seconds, goal.min_energy_j - rest.device_j
    if not needed_j <= joules <= allowed_j:
        if needed_j > min(most / per_watt * shortest_s, allowed_j):
            return no_plan(math.inf)
        above = snr if joules > allowed_j else most
        joules = min(max(joules, needed_j), allowed_j)
        snr = snr_for_energy(goal.bits, granted_hz, per_watt, joules, above)
        seconds = goal.bits / rate_bps(granted_hz, snr)
        if snr == 0 or seconds > allowed_s:
            return no_plan(math.inf)
    cost = rest.cost + goal.time_price * seconds + goal.energy_price * joules
    return Plan(
        cost,
        rest.seconds + seconds,
        rest.device_j + joules,
        snr / per_watt,
        rest.relay_power_w,
        rest.server_share,
        seconds,
        rest.relay_s,
        rest.serve_s,
    )
