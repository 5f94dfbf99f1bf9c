"""What happened in a slot."""

from typing import NamedTuple

import numpy as np

from mecnet.kernels import State


class Outcome(NamedTuple):
    """One finished slot. Arrays are shaped (runs, devices) unless they say otherwise."""

    slot: int
    cost: np.ndarray  # (runs,): the devices' costs, plus stations' static and grid costs
    device_cost: np.ndarray  # all that a device's tasks cost, at the stations too
    drawn_j: np.ndarray
    stored_j: np.ndarray  # harvest that entered the battery
    battery_j: np.ndarray  # after storing
    arrived: np.ndarray
    completed: np.ndarray
    dropped: np.ndarray
    station_drawn_j: np.ndarray  # (runs, stations), as are the next two
    station_stored_j: np.ndarray
    station_grid_j: np.ndarray  # what a station's battery could not cover

    @property
    def reward(self) -> np.ndarray:
        return -self.cost

    @classmethod
    def of(cls, state: State, slot: int) -> Outcome:
        """From a state whose `slot` has just been closed."""
        devices = ("cost", "drawn_j", "stored_j", "battery_j", "arrived", "completed", "dropped")
        return cls(
            slot,
            state.slots["cost"][:, slot % state.slots.shape[1]].copy(),
            *(state.devices[field].copy() for field in devices),
            *(state.stations[field].copy() for field in ("drawn_j", "stored_j", "grid_j")),
        )
