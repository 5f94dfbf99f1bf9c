"""Tasks that span slots: what waiting is worth, and what a grant denies to later tasks.

A slot of a server is worth what the task that gains most from it would gain, on average, after
paying for the further slots that it holds. That is the optimal admission price of a loss system.
"""

import math

import numpy as np
from mecnet_agents.workspace import Workspace

from mecnet import kernels
from mecnet.kernels import NOWHERE, Goal, Plan, Record, State

_MEMORY_SLOTS = 100
# A wait can be in vain, since a newcomer may get the server first; its time counts this much.
_WAITING_RISK = 2.0


@kernels.kernel
def survey_servers(state: State, r: int, work: Workspace) -> None:
    """Find when each server will be free, and set its tolls from the value of a slot."""
    for s in range(len(work.outlook)):
        work.outlook[s].best_gain = 0.0
        for slots in range(1, work.tolls.shape[1]):
            work.tolls[s, slots] = (slots - 1) * work.slot_value[r, s]
    kernels.find_releases(state, r, work.outlook)
    for outlook in work.outlook:
        outlook.booked_until = outlook.free_at


@kernels.inline
def _goal_later(state: State, r: int, job: Record, terms: Record, slots: int) -> Goal:
    most_j = min(terms.max_energy_j, state.devices[r, job.device].capacity_j)
    time_left_s = job.time_left_s - slots * state.runs[r].slot_s
    return Goal(
        job.bits,
        job.cycles,
        time_left_s,
        job.time_price,
        job.energy_price,
        job.min_energy_j,
        most_j,
    )


@kernels.inline
def _wait_cost(state: State, r: int, job: Record, terms: Record, plan: Plan, slots: int) -> float:
    """For carrying out `plan` after `slots`, or after as many as the battery needs to charge."""
    slot_s, missing_j = state.runs[r].slot_s, plan.device_j - job.max_energy_j
    wait_s = slot_s * max(slots, missing_j / terms.income_j if missing_j > 0 else 0.0)
    if wait_s == math.inf or wait_s + plan.seconds > job.time_left_s * (1 + 1e-9):
        return math.inf
    # The tasks behind it wait too, and so do those that arrive before the queue has drained.
    device = state.devices[r, job.device]
    delayed = device.waiting / max(1 - device.probability, 1 / _MEMORY_SLOTS)
    return plan.cost + _WAITING_RISK * job.time_price * wait_s * delayed


@kernels.kernel
def consider_waiting(state: State, r: int, jobs: np.ndarray, work: Workspace, horizon: int) -> None:
    """Let jobs wait to start within `horizon` slots, and book servers for those that will."""
    run = state.runs[r]
    for index in range(len(jobs)):
        job = jobs[index]
        if not kernels.can_wait(run, kernels.job_goal(job)):
            continue
        d, booked, until = job.device, NOWHERE, 0
        device, terms = state.devices[r, d], work.terms[r, d]
        start = kernels.cpu_free_at(state, r, device)
        goal = _goal_later(state, r, job, terms, start)
        if start < horizon and goal.time_left_s > 0:
            plan = kernels.plan_local(device, goal, device.power_budget_w)
            cost = _wait_cost(state, r, job, terms, plan, start)
            if cost < job.else_cost:
                job.else_mode, job.else_cost = kernels.WAIT, cost
        for number in range(kernels.route_count(state)):
            if not kernels.route_exists(state, r, d, number):
                continue
            route = kernels.route_at(state, r, d, number)
            start = work.outlook[route.last].booked_until
            if start >= horizon:
                continue
            goal = _goal_later(state, r, job, terms, start)
            offer = kernels.offer_idle(state, r, d, route, 1.0, (work.fading, work.fading))
            plan = kernels.plan_offload(state, r, d, goal, route, offer, job.else_cost)
            if plan.cost < math.inf:
                stop = start + kernels.held_slots(run, plan.seconds)
                cost = _wait_cost(state, r, job, terms, plan, start)
                cost += kernels.toll_between(work.tolls, route.last, start, stop)
                if cost < job.else_cost:
                    job.else_mode, job.else_cost, booked, until = (
                        kernels.WAIT,
                        cost,
                        route.last,
                        stop,
                    )
        if booked != NOWHERE:
            now = work.options[index, 0]
            if now.route == NOWHERE or job.else_cost < now.cost:
                work.outlook[booked].booked_until = until


@kernels.kernel
def update_slot_values(state: State, r: int, jobs: np.ndarray, work: Workspace) -> None:
    """Average in what each server would have been worth in this slot, had it been free."""
    run = state.runs[r]
    for index in range(len(jobs)):
        job = jobs[index]
        goal, d = kernels.job_goal(job), job.device
        for number in range(kernels.route_count(state) if kernels.can_wait(run, goal) else 0):
            if not kernels.route_exists(state, r, d, number):
                continue
            route = kernels.route_at(state, r, d, number)
            otherwise = _cost_without(job, work.options[index], route.last)
            offer = kernels.offer_idle(
                state, r, d, route, 1.0, kernels.fading_now(state, r, d, route)
            )
            plan = kernels.plan_offload(state, r, d, goal, route, offer, otherwise)
            if plan.cost < math.inf:
                toll = work.slot_value[r, route.last] * (kernels.held_slots(run, plan.seconds) - 1)
                outlook = work.outlook[route.last]
                outlook.best_gain = max(outlook.best_gain, otherwise - plan.cost - toll)
    for s in range(len(work.outlook)):
        work.slot_value[r, s] += (work.outlook[s].best_gain - work.slot_value[r, s]) / _MEMORY_SLOTS


@kernels.inline
def _cost_without(job: Record, options: np.ndarray, server: int) -> float:
    if job.route == NOWHERE:
        return job.else_cost
    if job.last != server:
        return job.cost
    for option in options:
        if option.route != NOWHERE and option.last != server:
            return min(option.cost, job.else_cost)
    return job.else_cost
