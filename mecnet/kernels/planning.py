"""The cheapest way to run one task locally, or on one route with given shares."""

import math
from typing import NamedTuple

from mecnet.kernels.admission import cpu_is_open
from mecnet.kernels.compiling import inline, kernel
from mecnet.kernels.estimating import spare_battery_j
from mecnet.kernels.formulas import (
    cpu_power_w,
    frequency_within_hz,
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
from mecnet.kernels.routes import Route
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


class Shares(NamedTuple):
    band: float
    backhaul: float
    server: float


class Plan(NamedTuple):
    """`cost` is at the goal's prices, counts from now, and is infinite if nothing is feasible."""

    cost: float
    seconds: float
    device_j: float
    setting: float  # the frequency in Hz, or the transmit power in W
    relay_power_w: float
    server_share: float  # the most that is worth having


@inline
def no_plan() -> Plan:
    return Plan(math.inf, math.inf, math.inf, 0.0, 0.0, 0.0)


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
def plan_local(device: Record, goal: Goal) -> Plan:
    if not cpu_is_open(device) or goal.max_energy_j <= 0:
        return no_plan()
    joules_per_hz2 = device.kappa * goal.cycles
    least_hz = goal.cycles / goal.time_left_s
    if goal.min_energy_j > 0:
        least_hz = max(least_hz, math.sqrt(goal.min_energy_j / joules_per_hz2))
    most_hz = min(device.cpu_hz, math.sqrt(goal.max_energy_j / joules_per_hz2))
    most_hz = frequency_within_hz(device.kappa, device.free_power_w, most_hz)
    if least_hz * _MARGIN**0.25 > most_hz:
        return no_plan()
    cpu_hz = best_frequency_hz(device.kappa, goal.time_price, goal.energy_price, most_hz)
    cpu_hz = max(cpu_hz, least_hz)
    seconds = goal.cycles / cpu_hz
    joules = cpu_power_w(device.kappa, cpu_hz) * seconds
    cost = goal.time_price * seconds + goal.energy_price * joules
    return Plan(cost, seconds, joules, cpu_hz, 0.0, 0.0)


@inline
def plan_offload(
    state: State,
    r: int,
    d: int,
    goal: Goal,
    route: Route,
    shares: Shares,
    interference_w: float,
    to_beat: float,
) -> Plan:
    """The best powers and server speed on an open route; no plan if none costs under `to_beat`.

    The stations run at their most economical pace, or flat out if only that meets the limits.
    """
    device = state.devices[r, d]
    bandwidth_hz = state.resources[r, route.first, UPLOAD].size_hz
    gain, noise = state.links[r, d, route.link].gain, state.runs[r].noise_w_per_hz
    per_watt = snr_per_watt(gain, shares.band, bandwidth_hz, noise, interference_w)
    granted_hz = shares.band * bandwidth_hz
    most = per_watt * min(device.tx_power_w, device.free_power_w)
    for hurry in (False, True):
        rest, slowed = _after_upload(state, r, device, goal, route, shares, hurry)
        if rest.cost >= to_beat and goal.energy_price >= 0:
            break
        upload = _plan_upload(goal, rest, granted_hz, per_watt, most, to_beat)
        if upload.cost < math.inf:
            return upload if upload.cost < to_beat else no_plan()
        if not slowed:
            break
    return no_plan()


@inline
def station_price(station: Record) -> float:
    """What a station's next joule costs: more if its battery ran out in the last slot."""
    return station.energy_price + (station.grid_price if station.grid_j > 0 else 0.0)


@inline
def _after_upload(
    state: State, r: int, device: Record, goal: Goal, route: Route, shares: Shares, hurry: bool
) -> tuple[Plan, bool]:
    """The relay, serve and return stages, and whether they could be any faster."""
    run, last = state.runs[r], state.stations[r, route.last]
    waiting_price = goal.time_price + goal.energy_price * device.standby_power_w
    cpu_hz, price = state.resources[r, route.last, SERVE].size_hz, station_price(last)
    fastest_hz = worth_hz = frequency_within_hz(last.kappa, last.free_power_w, cpu_hz)
    if not hurry:
        time_price = waiting_price + price * last.busy_power_w
        worth_hz = best_frequency_hz(last.kappa, time_price, price, fastest_hz)
    share = min(shares.server, worth_hz / cpu_hz)
    slowed = worth_hz < min(fastest_hz, shares.server * cpu_hz)
    seconds = goal.cycles / (share * server_speed_hz(last, cpu_hz, device.cycles_per_bit))
    cost = price * (last.busy_power_w + cpu_power_w(last.kappa, share * cpu_hz)) * seconds
    relay_w = 0.0
    if route.uplink != NOWHERE:
        first = state.stations[r, route.first]
        most_w = min(first.tx_power_w, first.free_power_w)
        price = 0.0 if hurry else station_price(first)
        relay_w, relay_s = _plan_relay(state, r, goal, route, shares, waiting_price, price, most_w)
        slowed |= relay_w < most_w * _MARGIN
        seconds += relay_s
        cost += station_price(first) * relay_w * relay_s
    seconds += route.path_m * run.return_s_per_m
    standby_j = device.standby_power_w * seconds
    cost += waiting_price * seconds
    return Plan(cost, seconds, standby_j, 0.0, relay_w, worth_hz / cpu_hz), slowed


@inline
def _plan_relay(
    state: State,
    r: int,
    goal: Goal,
    route: Route,
    shares: Shares,
    time_price: float,
    energy_price: float,
    most_w: float,
) -> tuple[float, float]:
    bandwidth_hz = state.resources[r, route.last, RELAY].size_hz
    gain, noise = state.uplinks[r, route.first, route.uplink].gain, state.runs[r].noise_w_per_hz
    per_watt = snr_per_watt(gain, shares.backhaul, bandwidth_hz, noise, 0.0)
    snr = best_snr(per_watt, time_price, energy_price, per_watt * most_w)
    return snr / per_watt, goal.bits / rate_bps(shares.backhaul * bandwidth_hz, snr)


@kernel
def _plan_upload(
    goal: Goal, rest: Plan, granted_hz: float, per_watt: float, most: float, to_beat: float
) -> Plan:
    """Put the best upload before `rest`. A plan that cannot beat `to_beat` is cut short."""
    allowed_s, allowed_j = goal.time_left_s - rest.seconds, goal.max_energy_j - rest.device_j
    shortest_s = goal.bits / rate_bps(granted_hz, most)
    if not shortest_s <= allowed_s or shortest_s == math.inf or allowed_j <= 0:
        return no_plan()
    if goal.energy_price >= 0 and rest.cost + goal.time_price * shortest_s >= to_beat:
        return Plan(to_beat, math.inf, math.inf, 0.0, 0.0, 0.0)
    # Time falls and energy rises with the SNR, so each limit bounds it from one side.
    snr = best_snr(per_watt, goal.time_price, goal.energy_price, most)
    seconds = shortest_s if snr == most else goal.bits / rate_bps(granted_hz, snr)
    if seconds > allowed_s:
        snr, seconds = snr_for_time(goal.bits, granted_hz, allowed_s), allowed_s
    joules, needed_j = snr / per_watt * seconds, goal.min_energy_j - rest.device_j
    if not needed_j <= joules <= allowed_j:
        if needed_j > min(most / per_watt * shortest_s, allowed_j):
            return no_plan()
        above = snr if joules > allowed_j else most
        joules = min(max(joules, needed_j), allowed_j)
        snr = snr_for_energy(goal.bits, granted_hz, per_watt, joules, above)
        seconds = goal.bits / rate_bps(granted_hz, snr)
        if snr == 0 or seconds > allowed_s:
            return no_plan()
    cost = rest.cost + goal.time_price * seconds + goal.energy_price * joules
    return Plan(
        cost,
        rest.seconds + seconds,
        rest.device_j + joules,
        snr / per_watt,
        rest.relay_power_w,
        rest.server_share,
    )
