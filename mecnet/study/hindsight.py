"""All the draws of a batch of runs, which are the same under every agent."""

import math
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d

from mecnet.control import Action, Agent, Observation
from mecnet.engine import Simulation
from mecnet.kernels import DROP, State, kernel, specialize
from mecnet.kernels.state import TOLERANCE
from mecnet.scenario import Scenario
from mecnet.topology.network import per_node


class Hindsight(NamedTuple):
    """Arrays shaped (runs, slots, ...). `state` is the first, but with all helpers idle."""

    state: State
    bits: np.ndarray  # 0 where nothing arrives
    harvest_j: np.ndarray
    gain: np.ndarray  # the best that a task arriving in that slot can meet before its deadline
    backhaul_gain: np.ndarray


class _Witness(Agent):
    """Drops everything, so that each slot's oldest task is its arrival."""

    def reset(self) -> None:
        self.drop = Action.blank(self.shape)
        self.drop.mode = DROP

    def act(self, obs: Observation) -> Action:
        state = obs.state
        if obs.slot == 0:
            rows = (state.devices, state.devices, obs.network.access.station, state.uplinks)
            self.arrays = [np.empty((len(a), self.scenario.slots, *a.shape[1:])) for a in rows]
            self.first = state.copy()
            self.note = specialize(_note, state, 0, *self.arrays)
        self.note(state, obs.slot, *self.arrays)
        return self.drop


@kernel
def _note(
    state: State,
    slot: int,
    bits: np.ndarray,
    harvest_j: np.ndarray,
    gain: np.ndarray,
    backhaul_gain: np.ndarray,
) -> None:
    for r in range(bits.shape[0]):
        for d in range(bits.shape[2]):
            bits[r, slot, d] = state.devices[r, d].task_bits
            harvest_j[r, slot, d] = state.devices[r, d].harvest_j
            for k in range(gain.shape[3]):
                gain[r, slot, d, k] = state.links[r, d, k].gain
        for s in range(backhaul_gain.shape[2]):
            for k in range(backhaul_gain.shape[3]):
                backhaul_gain[r, slot, s, k] = state.uplinks[r, s, k].gain


def longest_life_slots(scenario: Scenario) -> int:
    """How many slots a task can be in the system for."""
    longest_s = max(scenario.workload(name).longest_deadline_s for name in scenario.devices)
    return max(math.ceil(min(longest_s / scenario.slot - TOLERANCE / 2, scenario.slots)), 1)


def look_back(scenario: Scenario) -> Hindsight:
    witness = _Witness()
    Simulation(scenario).run(witness)
    bits, harvest_j, *gains = witness.arrays
    if (life := longest_life_slots(scenario)) > 1:
        gains = [
            maximum_filter1d(gain, life, axis=1, mode="nearest", origin=-(life // 2))
            for gain in gains
        ]
    helpers = per_node(scenario.stations, lambda group: group.helper_count)
    witness.first.stations["idle_helpers"] = helpers
    return Hindsight(witness.first.read_only(), bits, harvest_j, *gains)
