"""The best shares and powers for jobs whose routes are chosen.

In the logarithms of shares and powers this problem is convex, so the point where its optimality
conditions hold is the optimum. Each round moves toward that point: resources are dealt out by
weight, then each job picks its powers, paying for the interference that it causes, and states
what more of each resource and less interference would be worth to it.

`tolls[s, n]` is what it costs later tasks if station `s`'s whole server is held until `n` slots
from now. Beyond the table, the last step repeats.
"""

import math

import numpy as np

from mecnet.kernels.compiling import inline, kernel
from mecnet.kernels.estimating import free_share
from mecnet.kernels.formulas import LN2, cpu_power_w
from mecnet.kernels.granting import interfering_gain
from mecnet.kernels.jobs import job_goal, job_route, job_station, join, leave, route_job
from mecnet.kernels.planning import Offer, Plan, offer_now, plan_offload, station_price
from mecnet.kernels.routes import relays_by_radio
from mecnet.kernels.state import (
    NOWHERE,
    OFFLOAD,
    RELAY,
    RESOURCES,
    SERVE,
    TOLERANCE,
    UPLOAD,
    Record,
    State,
)

_TINY_WEIGHT = 1e-12
_BOOST = 1.5  # of the weights of a job that cannot finish, per round
_RESCUE_ROUNDS = 3
_TRUSTED_CHANGE = 0.02
# Final powers allow for this much more interference than the others' last powers cause.
_INTERFERENCE_MARGIN = 1.002
_FINAL_ROUNDS = 40


@inline
def held_slots(run: Record, seconds: float) -> int:
    """The boundary, counted from this one, at which a grant held for `seconds` is free again."""
    return max(int(math.ceil(min(seconds / run.slot_s, 1e9) - TOLERANCE)), 1)  # noqa: RUF046


@inline
def toll_between(tolls: np.ndarray, s: int, start: int, stop: int) -> float:
    """For holding a whole server from boundary `start` to boundary `stop`."""
    last = tolls.shape[1] - 1
    step = tolls[s, last] - tolls[s, last - 1]
    within = tolls[s, min(stop, last)] - tolls[s, min(start, last)]
    return within + step * (max(stop, last) - max(start, last))


@inline
def _power_allowance_w(free_w: float, site: Record) -> float:
    """What the others leave of a station's budget, but at least an equal part."""
    return max(free_w - site.power_w, free_w / (site.powered_jobs + 1))


@inline
def _offer(state: State, r: int, job: Record, sites: np.ndarray, margin: float) -> Offer:
    d, harm_per_w = job.device, 0.0
    for k in range(state.links.shape[2] if state.runs[r].interference else 0):
        harm = sites[state.links[r, d, k].station].harm
        harm_per_w += max(harm, 0.0) * interfering_gain(state, r, d, job.link, k)
    shares = (job.share[UPLOAD], job.share[RELAY], job.share[SERVE])
    now = offer_now(state, r, d, job_route(job), shares)
    return Offer(
        *shares,
        now.gain,
        now.backhaul_gain,
        max(sites[job.first].interference_w, 0.0) * margin,
        harm_per_w,
        now.device_w,
        _power_allowance_w(now.relay_w, sites[job.first]),
        _power_allowance_w(now.server_w, sites[job.last]),
    )


@kernel
def retune(
    state: State, r: int, job: Record, sites: np.ndarray, tolls: np.ndarray, margin: float
) -> None:
    """Give a job that has shares, but is not in `sites`, its powers, cost and weights."""
    offer = _offer(state, r, job, sites, margin)
    plan = plan_offload(state, r, job.device, job_goal(job), job_route(job), offer, math.inf)
    job.cost, job.seen_w = plan.cost, offer.interference_w
    if plan.cost == math.inf:
        job.urgency *= _BOOST**2
        job.harm *= _BOOST**2
        job.server_limit = 1.0
        for stage in range(RESOURCES):
            job.weight[stage] *= _BOOST
        return
    run, last = state.runs[r], state.stations[r, job.last]
    share = job.share[SERVE] = min(job.share[SERVE], plan.server_share)
    job.server_power_w = cpu_power_w(
        last.kappa, share * state.resources[r, job.last, SERVE].size_hz
    )
    job.tx_power_w, job.relay_power_w = plan.setting, plan.relay_power_w
    job.seconds, job.device_j = plan.seconds, plan.device_j
    job.nuisance = offer.harm_per_w * plan.setting
    job.toll = share * toll_between(tolls, job.last, 1, held_slots(run, plan.seconds))
    job.cost += job.toll
    energy_price = _weigh_upload(state, r, job, offer, plan)
    time_price = max(job.urgency + energy_price * state.devices[r, job.device].standby_power_w, 0.0)
    if relays_by_radio(state, r, job_route(job)):
        price = time_price + station_price(state.stations[r, job.first]) * plan.relay_power_w
        granted_hz = offer.backhaul * state.resources[r, job.last, RELAY].size_hz
        nats = LN2 * job.bits / (granted_hz * plan.relay_s)
        _set_weight(job, RELAY, price * plan.relay_s * (1 + math.expm1(-nats) / nats))
    elif job.uplink != NOWHERE:
        _set_weight(job, RELAY, time_price * plan.relay_s)
    _weigh_server(state, r, job, sites[job.last], tolls, plan, time_price)


@kernel
def try_alone(
    state: State, r: int, job: Record, number: int, sites: np.ndarray, tolls: np.ndarray
) -> None:
    """Route a job and give it all that is free; it stays unrouted if even that is not enough."""
    route_job(state, r, job, number)
    for stage in range(RESOURCES):
        s = job.first if stage == UPLOAD else job.last
        job.share[stage] = free_share(state.resources[r, s, stage])
    retune(state, r, job, sites, tolls, 1.0)
    if job.cost == math.inf:
        job.route = NOWHERE
    elif job.server_limit < job.share[SERVE]:
        job.share[SERVE] = job.server_limit
        retune(state, r, job, sites, tolls, 1.0)


@inline
def _set_weight(job: Record, stage: int, worth: float) -> None:
    """`worth` is minus the cost's derivative by the logarithm of the share."""
    job.weight[stage] = math.sqrt(max(worth, 0.0) * job.share[stage]) + _TINY_WEIGHT


@inline
def _weigh_upload(state: State, r: int, job: Record, offer: Offer, plan: Plan) -> float:
    """Set urgency, harm and the band's weight. Returns the price of energy with its multiplier."""
    bandwidth_hz = state.resources[r, job.first, UPLOAD].size_hz
    floor_w = state.runs[r].noise_w_per_hz * bandwidth_hz + offer.interference_w
    power_w, seconds = plan.setting, plan.upload_s
    snr = power_w * offer.gain / (offer.band * floor_w)
    nats = LN2 * job.bits / (offer.band * bandwidth_hz * seconds)
    elasticity = min(snr / ((1 + snr) * nats), 1 - 1e-6)  # of the rate, by the SNR
    # A limit that binds shows as a higher price: the one at which this power would be the best.
    time_price, energy_price = job.time_price, max(job.energy_price, 0.0)
    harm_w = offer.harm_per_w * power_w / seconds
    if plan.seconds >= job.time_left_s * (1 - 1e-9):
        time_price = (energy_price * power_w * (1 - elasticity) + harm_w) / elasticity
    elif plan.device_j >= job.max_energy_j * (1 - 1e-6):
        energy_price = max((time_price * elasticity - harm_w) / (power_w * (1 - elasticity)), 0.0)
    # Halfway only, since the multiplier reacts strongly to the shares that it then changes.
    time_price = max(time_price, job.time_price)
    job.urgency = math.sqrt(job.urgency * time_price) if job.urgency > 0 else time_price
    cost = (job.urgency + energy_price * power_w) * seconds
    job.harm = cost * elasticity / floor_w
    _set_weight(job, UPLOAD, cost * (1 - elasticity))
    return energy_price


@inline
def _weigh_server(
    state: State,
    r: int,
    job: Record,
    site: Record,
    tolls: np.ndarray,
    plan: Plan,
    time_price: float,
) -> None:
    last, share = state.stations[r, job.last], job.share[SERVE]
    price = station_price(last)
    worth = (time_price + price * last.busy_power_w) * plan.serve_s
    # A larger share pays more toll only while it idles through the upload.
    idle_slots = (plan.upload_s + plan.relay_s) / state.runs[r].slot_s - 1
    idling = toll_between(tolls, job.last, 1, 2) * max(idle_slots, 0.0)
    job.server_limit = 1.0
    if idling > 0:
        job.server_limit = min(math.sqrt(worth * share / idling) + TOLERANCE, 1.0)
    against = 2 * price * job.server_power_w * plan.serve_s / share + idling
    if against > 0 and site.jobs[SERVE]:
        free = free_share(state.resources[r, job.last, SERVE])
        scarcity = ((site.weight[SERVE] + job.weight[SERVE]) / free) ** 2
        worth *= scarcity / (scarcity + against)
    _set_weight(job, SERVE, worth)


@inline
def _deal(state: State, r: int, jobs: np.ndarray, sites: np.ndarray) -> None:
    """Shares by weight. Subcarriers are rounded cumulatively, so that they add up."""
    for job in jobs:
        if job.route != NOWHERE:
            for stage in range(SERVE):
                site = sites[job.first if stage == UPLOAD else job.last]
                site.dealt_weight[stage] = site.dealt_units[stage] = site.dealt_jobs[stage] = 0
    for job in jobs:
        for stage in range(RESOURCES if job.route != NOWHERE else 0):
            s = job_station(job, stage)
            if s == NOWHERE:
                continue
            site, resource = sites[s], state.resources[r, s, stage]
            units = resource.free_units * min(job.weight[stage] / site.weight[stage], 1.0)
            if resource.whole_units:
                site.dealt_weight[stage] += units
                site.dealt_jobs[stage] += 1
                left = resource.free_units - site.dealt_units[stage]
                units = np.rint(site.dealt_weight[stage]) - site.dealt_units[stage]
                units = min(units, left - (site.jobs[stage] - site.dealt_jobs[stage]))
                units = min(max(units, 1.0), left)
                site.dealt_units[stage] += units
            job.share[stage] = units / resource.units
        job.share[SERVE] = min(job.share[SERVE], job.server_limit)


@kernel
def _round(
    state: State,
    r: int,
    jobs: np.ndarray,
    sites: np.ndarray,
    tolls: np.ndarray,
    deal: bool,
    margin: float,
) -> bool:
    """Retune every routed job. True if all can finish."""
    if deal:
        _deal(state, r, jobs, sites)
    feasible = True
    for job in jobs:
        if job.route != NOWHERE:
            leave(state, r, job, sites)
            retune(state, r, job, sites, tolls, margin)
            join(state, r, job, sites)
            feasible &= job.cost < math.inf
    return feasible


@inline
def _shed(state: State, r: int, jobs: np.ndarray, sites: np.ndarray, once_per_site: bool) -> None:
    """Take jobs that cannot finish off their routes. Where one goes, the next may then fit."""
    for job in jobs:
        if job.route != NOWHERE:
            sites[job.last].dealt_jobs[SERVE] = 0
    for job in jobs:
        if job.route != NOWHERE and job.cost == math.inf:
            site = sites[job.last]
            site.dealt_jobs[SERVE] += 1
            if site.dealt_jobs[SERVE] % 2 or not once_per_site:
                leave(state, r, job, sites)
                job.route = NOWHERE


@kernel
def tune(
    state: State, r: int, jobs: np.ndarray, sites: np.ndarray, tolls: np.ndarray, rounds: int
) -> float:
    """Improve shares and powers, unroute the jobs that cannot finish, and return the total cost."""
    patience = _RESCUE_ROUNDS + rounds // 4
    failures = 0
    while rounds > 0 or failures:
        rounds -= 1
        failures = 0 if _round(state, r, jobs, sites, tolls, True, 1.0) else failures + 1
        if failures >= patience:
            _shed(state, r, jobs, sites, True)
    total = 0.0
    for job in jobs:
        if job.route == NOWHERE:
            total += job.else_cost
        else:
            # Later jobs have changed their powers. The first-order effect holds only while small.
            change = job.harm * (sites[job.first].interference_w - job.seen_w)
            total += job.cost + max(change, -_TRUSTED_CHANGE * abs(job.cost))
    return total


@kernel
def finish(state: State, r: int, jobs: np.ndarray, sites: np.ndarray, tolls: np.ndarray) -> None:
    """After `tune`: settle the powers, until no job has more interference than it planned for."""
    for _ in range(_FINAL_ROUNDS):
        settled = True
        for job in jobs:
            settled &= job.route == NOWHERE or _is_safe(state, r, job, sites[job.first])
        if settled:
            return
        if not _round(state, r, jobs, sites, tolls, False, _INTERFERENCE_MARGIN):
            _shed(state, r, jobs, sites, False)


@inline
def _is_safe(state: State, r: int, job: Record, site: Record) -> bool:
    """An upload's time and energy grow no faster than noise and interference together."""
    noise_w = state.runs[r].noise_w_per_hz * state.resources[r, job.first, UPLOAD].size_hz
    growth = (noise_w + site.interference_w) / (noise_w + job.seen_w)
    slack = min(job.time_left_s / job.seconds, job.max_energy_j / job.device_j)
    return growth <= max(slack, 1 + 1e-12)


@inline
def write_action(job: Record, action: Record) -> None:
    if job.route == NOWHERE:
        action.mode, action.cpu_hz = job.else_mode, job.cpu_hz
        return
    action.mode, action.route = OFFLOAD, job.route
    action.tx_power_w, action.relay_power_w = job.tx_power_w, job.relay_power_w
    action.band_share, action.backhaul_share = job.share[UPLOAD], job.share[RELAY]
    action.server_share = job.share[SERVE]
