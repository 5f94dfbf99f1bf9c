"""The virtual battery queue of Lyapunov control, and its parameters."""

import math
from typing import NamedTuple

import numpy as np

from mecnet.control.observation import Observation
from mecnet.control.outcome import Outcome
from mecnet.scenario import Scenario

_EMPTY_PRICE = 0.2
_CHARGING_SHARE = 0.05  # of a run's income, the most that goes into reaching the default θ


class VirtualQueue(NamedTuple):
    """V and θ per device. On mains power, θ is 0 and V infinite."""

    v: np.ndarray  # in J² per unit of cost
    theta_j: np.ndarray

    @classmethod
    def of(
        cls, scenario: Scenario, v: float | None = None, theta_j: float | None = None
    ) -> "VirtualQueue":
        """With defaults that follow from the scenario."""
        by_group = [parameters(scenario, name, v, theta_j) for name in scenario.devices]
        sizes = [group.size for group in scenario.devices.values()]
        return cls(*np.repeat(by_group, sizes, axis=0).T.copy())

    def price(self, obs: Observation) -> np.ndarray:
        """Per joule drawn, `(θ - battery) / V`, but never below 0."""
        return np.maximum(self.theta_j - obs.battery_j, 0.0) / self.v

    def reward(self, battery_j: np.ndarray, outcome: Outcome) -> np.ndarray:
        """Per run, `-(cost + Σ (battery - θ)(stored - drawn) / V)`, from the earlier charge."""
        queue_j = np.where(np.isfinite(battery_j), battery_j - self.theta_j, 0.0)
        return -outcome.cost - (queue_j * (outcome.stored_j - outcome.drawn_j) / self.v).sum(axis=1)


def parameters(
    scenario: Scenario, name: str, v: float | None, theta_j: float | None
) -> tuple[float, float]:
    """By default, a task's fair part of the income costs `_EMPTY_PRICE` of a drop when empty."""
    group, workload = scenario.devices[name], scenario.workload(name)
    if group.battery is None:
        return math.inf, 0.0
    income_j = scenario.income_j(group)
    if theta_j is None:
        charging_j = _CHARGING_SHARE * scenario.slots * income_j
        theta_j = min(group.battery.initial_j + charging_j, group.battery.capacity)
    fair_j = min(income_j / max(workload.per_slot, 1e-9), theta_j)
    drop_cost = scenario.cost.of_drop(workload.typical_bits)
    default = theta_j * fair_j / (_EMPTY_PRICE * drop_cost) if fair_j * drop_cost else math.inf
    return v or default, theta_j
