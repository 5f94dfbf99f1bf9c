"""The exact optimum of the problem that `lyapunov` searches in each slot."""

import math
from typing import Any

import numpy as np
from mecnet_agents.later import update_slot_values
from mecnet_agents.lyapunov import Lyapunov, pose
from mecnet_agents.planner import commit
from mecnet_agents.search import copy_rows, take
from mecnet_agents.workspace import Workspace

import mecnet
from mecnet import kernels
from mecnet.kernels import NOWHERE, State

MOST_COMBINATIONS = 5_000_000
_ROUNDS = 20


class Optimal(Lyapunov):
    """Tries every joint choice for lyapunov's problem of each slot; for small networks only."""

    options = 1 << 30

    def prepare(self, obs: mecnet.Observation) -> tuple[Any, ...]:
        digits = np.log10(1 + obs.route_valid.sum(axis=2)).sum(axis=1).max()
        if digits > math.log10(MOST_COMBINATIONS):
            raise mecnet.AgentError(
                f"{self.shape[1]} devices have about 10^{digits:.0f} joint choices in a slot, and "
                f"the limit is {MOST_COMBINATIONS:,}; use fewer devices, or lower radio.reach"
            )
        _, *parameters = super().prepare(obs)
        return _decide, *parameters, np.zeros(self.shape[1], np.int64)


@kernels.kernel
def _decide(
    state: State,
    work: Workspace,
    actions: np.ndarray,
    v: np.ndarray,
    theta_j: np.ndarray,
    picks: np.ndarray,
) -> None:
    for r in range(actions.shape[0]):
        jobs = work.jobs[: pose(state, r, work, actions, v, theta_j)]
        work.objective[r] = _enumerate(state, r, jobs, work, picks[: len(jobs)])
        commit(state, r, jobs, work, actions)
        update_slot_values(state, r, jobs, work)


@kernels.inline
def _least_cost(jobs: np.ndarray, work: Workspace, picks: np.ndarray) -> float:
    """Company never makes a job cheaper than it is alone, its toll aside."""
    total = 0.0
    for index, pick in enumerate(picks):
        option = work.options[index, pick - 1] if pick else jobs[index]
        total += option.cost - option.toll if pick else jobs[index].else_cost
    return total


@kernels.inline
def _next_picks(work: Workspace, picks: np.ndarray) -> bool:
    """Count up like an odometer. A pick is 0 for no route, or one more than an option's place."""
    for index in range(len(picks)):
        if (
            picks[index] < work.options.shape[1]
            and work.options[index, picks[index]].route != NOWHERE
        ):
            picks[index] += 1
            return True
        picks[index] = 0
    return False


@kernels.kernel
def _enumerate(state: State, r: int, jobs: np.ndarray, work: Workspace, picks: np.ndarray) -> float:
    least = math.inf
    while True:
        if _least_cost(jobs, work, picks) < least:
            kernels.clear_sites(state, r, work.sites)
            for index, pick in enumerate(picks):
                jobs[index].route = NOWHERE
                if pick:
                    take(jobs, index, work.options[index, pick - 1])
                    kernels.join(state, r, jobs[index], work.sites)
            total = kernels.tune(state, r, jobs, work.sites, work.tolls, _ROUNDS)
            if total < least:
                least = total
                copy_rows(jobs, work.saved_jobs, len(jobs))
                copy_rows(work.sites, work.saved_sites, len(work.sites))
        if not _next_picks(work, picks):
            copy_rows(work.saved_jobs, jobs, len(jobs))
            copy_rows(work.saved_sites, work.sites, len(work.sites))
            return least
