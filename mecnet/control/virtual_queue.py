"""The virtual battery queue of Lyapunov control, and its parameters."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mecnet.control.observation import Observation
from mecnet.control.outcome import Outcome
from mecnet.scenario import DeviceGroup, Scenario
from mecnet.scenario.distributions import mean_of
from mecnet.topology.network import Network, group_slices, per_node
from mecnet.topology.node_values import node_values

_EMPTY_PRICE = 0.2
_CHARGING_SHARE = 0.05  # of a run's income, the most that goes into reaching the default θ


class VirtualQueue(NamedTuple):
    """V and θ per device. On mains power, θ is 0 and V infinite."""

    v: np.ndarray  # in J² per unit of cost
    theta_j: np.ndarray

    @classmethod
    def of(
        cls, scenario: Scenario | Network, v: float | None = None, theta_j: float | None = None
    ) -> VirtualQueue:
        """With defaults that follow from the scenario, shaped (devices,).

        Of `obs.network`, they are shaped (runs, devices), and fit the batteries drawn in each run.
        """
        if isinstance(network := scenario, Network):
            scenario = network.scenario
            capacity_j, initial_j = (
                node_values(scenario, network.seeds, "devices", name)
                for name in ("capacity_j", "battery_j")
            )
        else:
            capacity_j, initial_j = per_node(network.devices, _typical_j).T
        assert isinstance(scenario, Scenario)
        queue = cls(np.full(capacity_j.shape, math.inf), np.zeros(capacity_j.shape))
        for name, members in group_slices(scenario.devices).items():
            if scenario.devices[name].battery:
                own = ..., members
                queue.v[own], queue.theta_j[own] = _parameters(
                    scenario, name, capacity_j[own], initial_j[own], v, theta_j
                )
        return queue

    def price(self, obs: Observation) -> np.ndarray:
        """Per joule drawn, `(θ - battery) / V`, but never below 0."""
        return np.maximum(self.theta_j - obs.battery_j, 0.0) / self.v

    def reward(self, battery_j: np.ndarray, outcome: Outcome) -> np.ndarray:
        """Per run, `-(cost + Σ (battery - θ)(stored - drawn) / V)`, from the earlier charge."""
        queue_j = np.where(np.isfinite(battery_j), battery_j - self.theta_j, 0.0)
        return -outcome.cost - (queue_j * (outcome.stored_j - outcome.drawn_j) / self.v).sum(axis=1)


def _typical_j(group: DeviceGroup) -> tuple[float, float]:
    return (mean_of(group.battery.capacity), group.battery.initial_j) if group.battery else (0, 0)


def _parameters(
    scenario: Scenario,
    name: str,
    capacity_j: np.ndarray,
    initial_j: np.ndarray,
    v: float | None,
    theta_j: ArrayLike | None,
) -> tuple[ArrayLike, ArrayLike]:
    """By default, a task's fair part of the income costs `_EMPTY_PRICE` of a drop when empty."""
    workload = scenario.workload(name)
    income_j = scenario.mean_harvest_j(scenario.devices[name]) + initial_j / scenario.slots
    if theta_j is None:
        theta_j = np.minimum(initial_j + _CHARGING_SHARE * scenario.slots * income_j, capacity_j)
    fair_j = np.minimum(income_j / max(workload.per_slot, 1e-9), theta_j)
    priced = fair_j * workload.typical_drop_cost > 0
    default = np.multiply(theta_j, fair_j) / (_EMPTY_PRICE * workload.typical_drop_cost or 1.0)
    return v or np.where(priced, default, math.inf), theta_j
