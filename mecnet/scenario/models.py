"""The base classes of users' own models, which a scenario names as `model: file.py:Class`."""

import numpy as np
from numpy.typing import ArrayLike

from mecnet.scenario.plugins import Configurable


class Model(Configurable):
    """Takes its nested `Settings` from the `settings` beside `model`."""


class PathLossModel(Model):
    """A law of distance. Shadowing and fading come on top of it."""

    def loss_db(self, distance_m: np.ndarray) -> ArrayLike:
        """For each distance on the ground."""
        raise NotImplementedError(f"{type(self).__name__} must define loss_db(self, distance_m)")


class GroupModel(Model):
    """Serves one group in one run. It is called for each slot in turn, with the slot's start."""

    count: int  # nodes in the group
    slot_s: float
    rng: np.random.Generator  # this model's own stream in this run

    def reset(self) -> None:
        """Prepare for the run. `count`, `slot_s` and `rng` are set."""


class HarvestModel(GroupModel):
    """What the harvesters of one group deliver in one run."""

    def power_w(self, time_s: float) -> ArrayLike:
        """The mean power in this slot: one number for all nodes, or one for each."""
        raise NotImplementedError(f"{type(self).__name__} must define power_w(self, time_s)")


class ArrivalModel(GroupModel):
    """When the tasks of one group arrive in one run."""

    def arrivals(self, time_s: float) -> ArrayLike:
        """How many tasks arrive: one whole number for all devices, or one for each."""
        raise NotImplementedError(f"{type(self).__name__} must define arrivals(self, time_s)")


class MobilityModel(GroupModel):
    """Where the devices of one group go in one run."""

    def move(self, time_s: float, position_m: np.ndarray) -> ArrayLike:
        """The positions (devices, 2) at `time_s`, from those a slot earlier."""
        raise NotImplementedError(
            f"{type(self).__name__} must define move(self, time_s, position_m)"
        )
