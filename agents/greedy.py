"""The cheapest feasible option for each task, with no thought for later ones."""

import math
from collections.abc import Callable

import numpy as np
from mecnet_agents.choosing import TERMS, choose

import mecnet
from mecnet import kernels, units


class Greedy(mecnet.Agent):
    """Gives each task, on its own, the feasible option of least estimated cost."""

    class Settings(mecnet.Settings):
        max_energy: units.Joules | None = None  # that a device spends on one task

    may_compute = may_offload = True
    devices_per_thread = 200

    def reset(self) -> None:
        self._actions = mecnet.Action(mecnet.Mode.WAIT).copies(self.shape)
        self.terms = np.zeros(1, TERMS)
        limit_j = self.settings.max_energy
        self.terms["max_energy_j"] = math.inf if limit_j is None else limit_j
        self.terms["may_compute"], self.terms["may_offload"] = self.may_compute, self.may_offload
        stations = self.network.station_position_m.shape[1]
        self._scratch = np.zeros(stations), np.zeros((stations, 3))
        self._choose: Callable[..., None] | None = None

    def act(self, obs: mecnet.Observation) -> mecnet.Action:
        action = next(self._actions)
        arguments = obs.state, self.terms, action.rows, *self._scratch
        self._choose = self._choose or kernels.specialize(choose, *arguments)
        self._choose(*arguments)
        return action


class Local(Greedy):
    """Greedy, but never offloads."""

    may_offload = False


class Edge(Greedy):
    """Greedy, but never computes on the device."""

    may_compute = False
