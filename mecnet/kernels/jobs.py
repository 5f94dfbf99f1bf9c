"""A tentative joint decision in one run: a job per waiting task, and what they add up to.

A job gets the part of each resource that its weight is of all weights there. `join` and `leave`
keep the stations' sums, so the effect of moving one job is known without visiting the others.
"""

import math

from mecnet.kernels.compiling import inline, kernel
from mecnet.kernels.estimating import free_share
from mecnet.kernels.granting import interfering_gain
from mecnet.kernels.planning import Goal
from mecnet.kernels.routes import Route, route_at
from mecnet.kernels.state import NOWHERE, RELAY, RESOURCES, SERVE, UPLOAD, Record, State, record

JOB = record(
    device="i8",
    **dict.fromkeys(Goal._fields, "f8"),
    # What happens to it if it is not offloaded.
    else_mode="i8",
    else_cost="f8",
    cpu_hz="f8",
    # Its route, whose number is NOWHERE if it has none.
    route="i8",
    link="i8",
    uplink="i8",
    first="i8",
    last="i8",
    path_m="f8",
    weight=("f8", RESOURCES),
    share=("f8", RESOURCES),
    server_limit="f8",  # the largest share that is worth having
    tx_power_w="f8",
    relay_power_w="f8",
    server_power_w="f8",
    urgency="f8",  # its price of time, with the deadline's multiplier
    harm="f8",  # what a watt of interference costs it
    seen_w="f8",  # the interference that `cost` assumes
    nuisance="f8",  # what its own interference costs others
    seconds="f8",
    device_j="f8",
    toll="f8",
    cost="f8",  # with the toll; infinite if it cannot finish
)

SITE = record(
    weight=("f8", RESOURCES),
    jobs=("i8", RESOURCES),
    interference_w="f8",
    harm="f8",
    power_w="f8",
    powered_jobs="i8",
    # Progress while subcarriers are dealt out.
    dealt_weight=("f8", RESOURCES),
    dealt_units=("f8", RESOURCES),
    dealt_jobs=("i8", RESOURCES),
)


@inline
def describe_job(job: Record, d: int, goal: Goal) -> None:
    job.device, job.route = d, NOWHERE
    job.bits, job.cycles, job.time_left_s = goal.bits, goal.cycles, goal.time_left_s
    job.time_price, job.energy_price = goal.time_price, goal.energy_price
    job.min_energy_j, job.max_energy_j = goal.min_energy_j, goal.max_energy_j


@inline
def job_goal(job: Record) -> Goal:
    return Goal(
        job.bits,
        job.cycles,
        job.time_left_s,
        job.time_price,
        job.energy_price,
        job.min_energy_j,
        job.max_energy_j,
    )


@inline
def job_route(job: Record) -> Route:
    return Route(job.link, job.uplink, job.first, job.last, job.path_m)


@inline
def job_station(job: Record, stage: int) -> int:
    """Whose resource a routed job uses in a stage, or NOWHERE."""
    if stage == UPLOAD:
        return job.first
    return NOWHERE if stage == RELAY and job.uplink == NOWHERE else job.last


@inline
def route_job(state: State, r: int, job: Record, number: int) -> None:
    """Put a job on a route, knowing nothing yet of how it will fare there."""
    job.route = number
    job.link, job.uplink, job.first, job.last, job.path_m = route_at(state, r, job.device, number)
    job.weight[UPLOAD] = job.weight[RELAY] = job.weight[SERVE] = job.server_limit = 1.0
    job.tx_power_w = job.relay_power_w = job.server_power_w = job.harm = 0.0
    job.urgency = job.time_price


@kernel
def clear_sites(state: State, r: int, sites: Record) -> None:
    """No jobs, and the interference of the uploads that are running already."""
    for s in range(sites.shape[0]):
        site = sites[s]
        site.interference_w = site.harm = site.power_w = 0.0
        site.powered_jobs = 0
        for stage in range(RESOURCES):
            site.weight[stage], site.jobs[stage] = 0.0, 0
    add_running_interference(state, r, sites)


@inline
def add_running_interference(state: State, r: int, sites: Record) -> None:
    """To `interference_w`, in a record per station."""
    for row in range(state.runs[r].task_rows):
        task = state.tasks[r, row]
        if task.running and task.stage == UPLOAD:
            _disturb(state, r, task.device, task.link, task.tx_power_w, sites)


@inline
def _disturb(state: State, r: int, d: int, used: int, power_w: float, sites: Record) -> None:
    for k in range(state.links.shape[2] if state.runs[r].interference else 0):
        site = sites[state.links[r, d, k].station]
        site.interference_w += power_w * interfering_gain(state, r, d, used, k)


@inline
def _count(state: State, r: int, job: Record, sites: Record, sign: int) -> None:
    for stage in range(RESOURCES):
        if job_station(job, stage) != NOWHERE:
            site = sites[job_station(job, stage)]
            site.jobs[stage] += sign
            total = site.weight[stage] + sign * job.weight[stage]
            site.weight[stage] = max(total, 0.0) if site.jobs[stage] else 0.0
    first, last = sites[job.first], sites[job.last]
    first.harm += sign * job.harm
    first.power_w += sign * job.relay_power_w
    first.powered_jobs += sign * (job.uplink != NOWHERE)
    last.power_w += sign * job.server_power_w
    last.powered_jobs += sign
    _disturb(state, r, job.device, job.link, sign * job.tx_power_w, sites)


@kernel
def join(state: State, r: int, job: Record, sites: Record) -> None:
    """Add a job to the sums, if it has a route."""
    if job.route != NOWHERE:
        _count(state, r, job, sites, 1)


@kernel
def leave(state: State, r: int, job: Record, sites: Record) -> None:
    """Undo `join`."""
    if job.route != NOWHERE:
        _count(state, r, job, sites, -1)


@inline
def crowding(state: State, r: int, job: Record, sites: Record, stage: int) -> float:
    """What the jobs on a resource lose if `job` joins: their cost is (Σ weights)² / free."""
    s = job_station(job, stage)
    if s == NOWHERE:
        return 0.0
    resource = state.resources[r, s, stage]
    if resource.whole_units and sites[s].jobs[stage] >= resource.free_units:
        return math.inf
    return sites[s].weight[stage] * job.weight[stage] / free_share(resource)
