"""What each waiting task could do now, if it were alone."""

import math

import numpy as np
from mecnet_agents.workspace import PRICE_POINTS, Workspace

from mecnet import kernels
from mecnet.kernels import NOWHERE, Record, State


@kernels.kernel
def list_jobs(state: State, r: int, work: Workspace) -> int:
    """Make a job of each waiting task, with its best routes and its alternative. Count them."""
    kernels.clear_sites(state, r, work.sites)
    count = 0
    for d in range(state.devices.shape[1]):
        if state.devices[r, d].waiting:
            job, terms = work.jobs[count], work.terms[r, d]
            goal = kernels.goal_of(
                state, r, d, terms.battery_price, terms.min_energy_j, terms.max_energy_j
            )
            kernels.describe_job(job, d, goal)
            _drop_or_compute(state, r, job, terms)
            _list_routes(state, r, job, work, work.options[count], terms)
            count += 1
    return count


@kernels.inline
def _surcharge(terms: Record, joules: float) -> float:
    """How much dearer than its first joule a spend of `joules` is, on average."""
    halvings = min(max(math.log2(terms.span_j / joules), 0.0), PRICE_POINTS - 1.000001)
    larger, smaller = terms.mean_price[int(halvings)], terms.mean_price[int(halvings) + 1]
    return larger + (smaller - larger) * (halvings % 1) - terms.battery_price


@kernels.inline
def _drop_or_compute(state: State, r: int, job: Record, terms: Record) -> None:
    device, price = state.devices[r, job.device], job.energy_price
    job.else_mode, job.else_cost = kernels.DROP, kernels.drop_cost(device, job.bits)
    if not kernels.cpu_is_open(device):
        return
    plan = kernels.plan_local(device, kernels.job_goal(job), device.free_power_w)
    if terms.span_j > 0 and plan.cost < job.else_cost:
        job.energy_price += _surcharge(terms, plan.device_j)
        plan = kernels.plan_local(device, kernels.job_goal(job), device.free_power_w)
        job.energy_price = price
    if plan.cost < job.else_cost:
        job.else_mode, job.else_cost, job.cpu_hz = kernels.COMPUTE, plan.cost, plan.setting


@kernels.inline
def _list_routes(
    state: State, r: int, job: Record, work: Workspace, options: np.ndarray, terms: Record
) -> None:
    d, trials, kept = job.device, work.trials, 0
    for number in range(kernels.route_count(state)):
        if not kernels.route_exists(state, r, d, number):
            continue
        route = kernels.route_at(state, r, d, number)
        if not kernels.route_is_open(state, r, state.devices[r, d], route):
            continue
        trials[0] = job
        trial = trials[0]
        kernels.try_alone(state, r, trial, number, work.sites, work.tolls)
        if terms.span_j > 0 and trial.cost < job.else_cost:
            trial.energy_price += _surcharge(terms, trial.device_j)
            kernels.try_alone(state, r, trial, number, work.sites, work.tolls)
        if trial.cost == math.inf or trial.cost - trial.toll >= job.else_cost:
            continue
        place = kept
        while place and options[place - 1].cost > trial.cost:
            if place < len(options):
                options[place] = options[place - 1]
            place -= 1
        if place < len(options):
            options[place] = trial
            kept = min(kept + 1, len(options))
    for place in range(kept, len(options)):
        options[place].route = NOWHERE
