"""From choices of site and route to a full action."""

import math

import numpy as np

from mecnet.kernels.admission import cpu_is_open, route_is_open
from mecnet.kernels.compiling import kernel
from mecnet.kernels.formulas import drop_cost
from mecnet.kernels.jobs import clear_sites, crowding, describe_job, join, leave
from mecnet.kernels.planning import can_wait, goal_of, plan_local
from mecnet.kernels.routes import route_at
from mecnet.kernels.state import COMPUTE, DROP, NOWHERE, OFFLOAD, RESOURCES, WAIT, State
from mecnet.kernels.tuning import finish, try_alone, tune, write_action

_ROUNDS = 6


@kernel
def allocate(
    state: State,
    actions: np.ndarray,
    battery_price: np.ndarray,
    harm: np.ndarray,
    jobs: np.ndarray,
    sites: np.ndarray,
    tolls: np.ndarray,
) -> None:
    """Fill in `actions`, whose modes and routes are chosen. `jobs` and `sites` are scratch."""
    for r in range(actions.shape[0]):
        clear_sites(state, r, sites)
        count = 0
        for d in range(actions.shape[1]):
            device, action, job = state.devices[r, d], actions[r, d], jobs[count]
            if not device.waiting or action.mode < COMPUTE:
                continue
            count += 1
            goal = goal_of(state, r, d, battery_price[r, d], 0.0, math.inf)
            describe_job(job, d, goal)
            job.else_mode = WAIT if can_wait(state.runs[r], goal) else DROP
            if action.mode == OFFLOAD:
                if route_is_open(state, r, device, route_at(state, r, d, action.route)):
                    try_alone(state, r, job, action.route, sites, tolls)
            elif cpu_is_open(device):
                plan = plan_local(device, goal, device.free_power_w)
                if plan.cost < math.inf:
                    job.else_mode, job.cpu_hz = COMPUTE, plan.setting
        chosen = jobs[:count]
        for job in chosen:
            join(state, r, job, sites)
        tune(state, r, chosen, sites, tolls, _ROUNDS)
        finish(state, r, chosen, sites, tolls)
        for job in chosen:
            write_action(job, actions[r, job.device])
            if job.route != NOWHERE:
                leave(state, r, job, sites)
                harm[r, job.device] = job.nuisance
                for stage in range(RESOURCES):
                    harm[r, job.device] += crowding(state, r, job, sites, stage)
                join(state, r, job, sites)
                # A neighbour on the brink of its deadline makes the first-order harm boundless.
                most = drop_cost(state.devices[r, job.device], job.bits)
                harm[r, job.device] = min(harm[r, job.device], most)
