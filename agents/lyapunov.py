"""Drift-plus-penalty control with a virtual battery queue."""

import math
from typing import Annotated, Any

import numpy as np
from mecnet_agents.later import consider_waiting, survey_servers, update_slot_values
from mecnet_agents.options import list_jobs
from mecnet_agents.planner import Planner, commit
from mecnet_agents.search import search
from mecnet_agents.workspace import Workspace

import mecnet
from mecnet import kernels, units
from mecnet.kernels import State

_PATIENCE_SLOTS = 10**9


class Lyapunov(Planner):
    """Minimizes V × cost + Σ (θ - battery) × energy over all devices jointly, slot by slot."""

    class Settings(Planner.Settings):
        v: Annotated[units.Number, units.POSITIVE] | None = None  # in J² per unit of cost
        theta: units.Joules | None = None

    def prepare(self, obs: mecnet.Observation) -> tuple[Any, ...]:
        settings = self.settings
        self.v, self.theta_j = mecnet.VirtualQueue.of(self.network, settings.v, settings.theta)
        if settings.v and settings.min_energy and settings.theta is None:
            for name, members in self.network.device_groups.items():
                if self.scenario.devices[name].battery:
                    self.theta_j[:, members] = self._lodco_theta_j(
                        name, obs.state.devices[:, members]
                    )
        return _decide, self.v, self.theta_j

    def _lodco_theta_j(self, name: str, devices: np.ndarray) -> np.ndarray:
        """With less than the largest spend left, any spend costs more than a drop."""
        settings, workload = self.settings, self.scenario.workload(name)
        bits, cpu_hz = workload.high["size"], devices["cpu_hz"]
        local_j = devices["kappa"] * cpu_hz**2 * (bits * workload.high["cycles_per_bit"]).max()
        spend_j = np.maximum(local_j, devices["tx_power_w"] * self.scenario.slot)
        reserve_j = settings.v * workload.drop_cost(bits).max() / settings.min_energy
        return np.minimum(
            spend_j.clip(max=settings.max_energy or math.inf) + reserve_j, devices["capacity_j"]
        )


@kernels.kernel
def pose(
    state: State, r: int, work: Workspace, actions: np.ndarray, v: np.ndarray, theta_j: np.ndarray
) -> int:
    """List this slot's jobs, with energy priced by the virtual queue, and count them."""
    for d in range(theta_j.shape[1]):
        if state.devices[r, d].capacity_j < math.inf:
            shortfall_j = theta_j[r, d] - state.devices[r, d].battery_j
            work.terms[r, d].battery_price = shortfall_j / v[r, d]
            actions[r, d].store_share = shortfall_j >= 0
    survey_servers(state, r, work)
    count = list_jobs(state, r, work)
    consider_waiting(state, r, work.jobs[:count], work, _PATIENCE_SLOTS)
    return count


@kernels.kernel
def _decide(
    state: State, work: Workspace, actions: np.ndarray, v: np.ndarray, theta_j: np.ndarray
) -> None:
    for r in range(actions.shape[0]):
        jobs = work.jobs[: pose(state, r, work, actions, v, theta_j)]
        work.objective[r] = search(state, r, jobs, work) if len(jobs) else 0.0
        commit(state, r, jobs, work, actions)
        update_slot_values(state, r, jobs, work)
