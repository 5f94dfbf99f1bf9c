"""Drift-plus-penalty control with a virtual battery queue."""

import math
from typing import Annotated, Any

import numpy as np
from mecnet_agents.later import consider_waiting, survey_servers, update_slot_values
from mecnet_agents.options import list_jobs
from mecnet_agents.planner import Planner, commit, income_j
from mecnet_agents.search import search
from mecnet_agents.workspace import Workspace

import mecnet
from mecnet import kernels, units
from mecnet.kernels import State

_PATIENCE_SLOTS = 10**9
_EMPTY_PRICE = 0.2
_CHARGING_SHARE = 0.05  # of a run's income, the most that goes into reaching the default θ


class Lyapunov(Planner):
    """Minimizes V × cost + Σ (θ - battery) × energy over all devices jointly, slot by slot."""

    class Settings(Planner.Settings):
        v: Annotated[units.Number, units.POSITIVE] | None = None  # in J² per unit of cost
        theta: units.Joules | None = None

    def prepare(self, obs: mecnet.Observation) -> tuple[Any, ...]:
        self.v, self.theta_j = np.ones(self.shape[1]), np.full(self.shape[1], math.inf)
        for name, members in self.network.device_groups.items():
            if self.scenario.devices[name].battery:
                self.theta_j[members] = theta_j = self._theta_j(obs, name)
                self.v[members] = self.settings.v or self._default_v(obs, name, theta_j)
        return _decide, self.v, self.theta_j

    def _default_v(self, obs: mecnet.Observation, name: str, theta_j: float) -> float:
        """On an empty battery, a task's fair part of the income costs `_EMPTY_PRICE` of a drop."""
        tasks = self.scenario.devices[name].tasks
        fair_j = min(income_j(self.scenario, name) / max(tasks.probability, 1e-9), theta_j)
        drop_cost = kernels.drop_cost(obs.state.runs[0], tasks.size.mean)
        return theta_j * fair_j / (_EMPTY_PRICE * drop_cost) if fair_j * drop_cost else math.inf

    def _theta_j(self, obs: mecnet.Observation, name: str) -> float:
        settings, group = self.settings, self.scenario.devices[name]
        assert group.battery
        if settings.theta is not None:
            return settings.theta
        if not (settings.v and settings.min_energy):
            charging_j = _CHARGING_SHARE * self.scenario.slots * income_j(self.scenario, name)
            return min(group.battery.initial_j + charging_j, group.battery.capacity)
        # LODCO's choice: with less than the largest spend left, any spend costs more than a drop.
        bits = group.tasks.size.high
        local_s = bits * group.tasks.cycles_per_bit / group.cpu
        local_j = kernels.cpu_power_w(group.kappa, group.cpu) * local_s
        spend_j = min(max(local_j, group.tx_power * obs.slot_s), settings.max_energy or math.inf)
        reserve_j = settings.v * kernels.drop_cost(obs.state.runs[0], bits) / settings.min_energy
        return min(spend_j + reserve_j, group.battery.capacity)


@kernels.kernel
def pose(
    state: State, r: int, work: Workspace, actions: np.ndarray, v: np.ndarray, theta_j: np.ndarray
) -> int:
    """List this slot's jobs, with energy priced by the virtual queue, and count them."""
    for d in range(len(theta_j)):
        if theta_j[d] < math.inf:
            shortfall_j = theta_j[d] - state.devices[r, d].battery_j
            work.terms[r, d].battery_price = shortfall_j / v[d]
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
