"""Drift-plus-penalty control with a virtual battery queue."""

import math
from typing import Annotated

import numpy as np
from mecnet_agents.greedy import Greedy

import mecnet
from mecnet import kernels, units


class Lyapunov(Greedy):
    """Minimizes V × cost + (θ - battery) × energy, so that scarce energy has a price."""

    class Settings(Greedy.Settings):
        v: Annotated[units.Number, units.POSITIVE] | None = None  # in J² per unit of cost
        theta: units.Joules | None = None
        min_energy: units.Joules = 0.0  # that a device spends on a task that it does not drop

    def reset(self) -> None:
        super().reset()
        self.terms["min_energy_j"] = self.settings.min_energy
        self.terms["may_decline"] = True
        self.v, self.theta_j = np.ones(self.shape[1]), np.full(self.shape[1], math.inf)
        for name, members in self.network.device_groups.items():
            if self.scenario.devices[name].battery:
                self.v[members], self.theta_j[members] = self._parameters(name)

    def _parameters(self, name: str) -> tuple[float, float]:
        """V and θ for a group of devices with batteries."""
        scenario, settings, group = self.scenario, self.settings, self.scenario.devices[name]
        assert group.battery
        tasks, cost = group.tasks, scenario.cost
        drop_cost = (cost.drop or 0.0) + (cost.drop_per_bit or 0.0) * tasks.size.mean
        theta_j = group.battery.capacity
        if settings.theta is not None:
            theta_j = settings.theta
        elif settings.v and settings.min_energy:
            # LODCO's choice: below the largest spend, any spend costs more than a drop.
            local_j = group.kappa * tasks.size.high * tasks.cycles_per_bit * group.cpu**2
            spend_j = min(
                max(local_j, group.tx_power * scenario.slot), settings.max_energy or math.inf
            )
            theta_j = min(theta_j, spend_j + settings.v * drop_cost / settings.min_energy)
        if settings.v:
            return settings.v, theta_j
        # At an empty battery, spending a task's share of the harvest costs an eighth of a drop.
        harvest_j = group.harvest.power * scenario.slot if group.harvest else 0.0
        income_j = harvest_j + group.battery.initial_j / scenario.slots
        share_j = income_j / max(tasks.probability, 1 / scenario.slots)
        return (
            8 * theta_j * share_j / drop_cost if theta_j * share_j * drop_cost else math.inf
        ), theta_j

    def act(self, obs: mecnet.Observation) -> mecnet.Action:
        _price(obs.state, self.v, self.theta_j, self.terms, self._action.rows)
        return super().act(obs)


@kernels.kernel
def _price(
    state: kernels.State, v: np.ndarray, theta_j: np.ndarray, terms: np.ndarray, actions: np.ndarray
) -> None:
    for r in range(actions.shape[0]):
        for d in range(actions.shape[1]):
            if theta_j[d] < math.inf:
                shortfall_j = theta_j[d] - state.devices[r, d].battery_j
                terms[r, d].battery_price = shortfall_j / v[d]
                actions[r, d].store_share = shortfall_j >= 0
