"""A local search for the joint choice of least cost, in time linear in the number of tasks.

Each job in turn takes the option that is cheapest for everyone, which the stations' sums give at
once. That can stall where two jobs would have to move together, so small networks then try
forcing one job elsewhere and letting the others answer.
"""

import math

import numpy as np
from mecnet_agents.workspace import Workspace

from mecnet import kernels
from mecnet.kernels import NOWHERE, RESOURCES, SERVE, Record, State

_SWEEPS = 4
_KICK_EFFORT = 200  # kicks × jobs
_KICK_WITHIN = 1.0  # try an option that looks worse than the present one by up to this part


@kernels.kernel
def search(state: State, r: int, jobs: np.ndarray, work: Workspace) -> float:
    """Route the jobs that should be offloaded, and return the total cost."""
    least = math.inf
    for _ in range(_SWEEPS):
        if not _sweep(state, r, jobs, work, NOWHERE) and least < math.inf:
            break
        least = _keep_if_better(state, r, jobs, work, least)
    kicks = _KICK_EFFORT // (len(jobs) + len(work.sites) // 8) if len(jobs) > 1 else 0
    improved = kicks >= len(jobs)
    while improved:
        improved = False
        for place in range(work.options.shape[1] + 1):
            for index in range(len(jobs)):
                if kicks > 0 and _kick(state, r, jobs, index, work, place):
                    kicks -= 1
                    _sweep(state, r, jobs, work, index)
                    before, least = least, _keep_if_better(state, r, jobs, work, least)
                    improved |= least < before - 1e-3 * abs(before)
    return kernels.tune(state, r, jobs, work.sites, work.tolls, 2)


@kernels.inline
def copy_rows(source: np.ndarray, target: np.ndarray, count: int) -> None:
    for index in range(count):
        target[index] = source[index]


@kernels.kernel
def _keep_if_better(state: State, r: int, jobs: np.ndarray, work: Workspace, least: float) -> float:
    """Tune, and save the result if it costs under `least`; else go back to the saved one."""
    total = kernels.tune(state, r, jobs, work.sites, work.tolls, 2)
    if total < least:
        copy_rows(jobs, work.saved_jobs, len(jobs))
        copy_rows(work.sites, work.saved_sites, len(work.sites))
        return total
    copy_rows(work.saved_jobs, jobs, len(jobs))
    copy_rows(work.saved_sites, work.sites, len(work.sites))
    return least


@kernels.kernel
def _social_cost(state: State, r: int, job: Record, work: Workspace) -> float:
    """Tune a routed job that is not in the sums as if it joined: its cost, and the others' loss."""
    others = 0.0
    for stage in range(RESOURCES):
        s = kernels.job_station(job, stage)
        if s != NOWHERE:
            others += kernels.crowding(state, r, job, work.sites, stage)
            part = job.weight[stage] / (work.sites[s].weight[stage] + job.weight[stage])
            job.share[stage] = kernels.free_share(state.resources[r, s, stage]) * part
    job.share[SERVE] = min(job.share[SERVE], job.server_limit)
    kernels.retune(state, r, job, work.sites, work.tolls, 1.0)
    return job.cost + job.nuisance + others


@kernels.inline
def take(jobs: np.ndarray, index: int, option: Record) -> None:
    """Put a job on an option. What it would do otherwise may have changed since that was listed."""
    mode, cost = jobs[index].else_mode, jobs[index].else_cost
    jobs[index] = option
    jobs[index].else_mode, jobs[index].else_cost = mode, cost


@kernels.kernel
def _sweep(state: State, r: int, jobs: np.ndarray, work: Workspace, fixed: int) -> bool:
    """Let each job but `fixed` take its best option. True if any moved."""
    moved, trials = False, work.trials
    for index in range(len(jobs)):
        job = jobs[index]
        if index == fixed:
            continue
        kernels.leave(state, r, job, work.sites)
        was, least = job.route, job.else_cost
        if was != NOWHERE:
            staying = _social_cost(state, r, job, work)
            least = min(least, staying)
            job.route = was if staying == least else NOWHERE
        for option in work.options[index]:
            if option.route == NOWHERE or option.cost >= least:
                break
            if (
                option.route == was
                or option.cost + kernels.crowding(state, r, option, work.sites, SERVE) >= least
            ):
                continue
            trials[0] = option
            cost = _social_cost(state, r, trials[0], work)
            if cost < least:
                least = cost
                take(jobs, index, trials[0])
        kernels.join(state, r, job, work.sites)
        moved |= job.route != was
    return moved


@kernels.inline
def _kick(state: State, r: int, jobs: np.ndarray, index: int, work: Workspace, place: int) -> bool:
    """Force a job onto its option at `place`, or with place 0 off its route, if that may pay."""
    job = jobs[index]
    present = job.else_cost
    if job.route != NOWHERE:
        present = job.cost + job.nuisance
    limit = present + _KICK_WITHIN * abs(present)
    if place == 0:
        if job.route == NOWHERE or job.else_cost > limit + abs(present):
            return False
        kernels.leave(state, r, job, work.sites)
        job.route = NOWHERE
        return True
    option = work.options[index, place - 1]
    if option.route in (NOWHERE, job.route) or option.cost > limit:
        return False
    kernels.leave(state, r, job, work.sites)
    take(jobs, index, option)
    kernels.join(state, r, job, work.sites)
    return True
