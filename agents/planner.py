"""What the agents that solve a joint problem in each slot have in common."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from mecnet_agents.forecasts import typical_fading
from mecnet_agents.workspace import MOST_OPTIONS, Workspace

import mecnet
from mecnet import kernels, units
from mecnet.kernels import State


class Planner(mecnet.Agent):
    """Calls one kernel per slot: `kernel(state, workspace, actions, *extras)`."""

    class Settings(mecnet.Settings):
        min_energy: units.Joules = 0.0  # that a device spends on a task that it does not drop
        max_energy: units.Joules | None = None

    options = MOST_OPTIONS
    devices_per_thread = 20

    @property
    def toll_slots(self) -> int:
        return 3

    def prepare(self, obs: mecnet.Observation) -> tuple[Any, ...]:
        """The kernel, then its extra arguments. Called once, when `work` has been made."""
        raise NotImplementedError

    def reset(self) -> None:
        self._actions = mecnet.Action(mecnet.Mode.WAIT).copies(self.shape)
        self._decide: Callable[..., None] | None = None

    def act(self, obs: mecnet.Observation) -> mecnet.Action:
        action = next(self._actions)
        if self._decide is None:
            self.work = self._workspace(obs.state)
            kernel, *self._extras = self.prepare(obs)
            self._decide = kernels.specialize(
                kernel, obs.state, self.work, action.rows, *self._extras
            )
        self._decide(obs.state, self.work, action.rows, *self._extras)
        return action

    def _workspace(self, state: State) -> Workspace:
        scenario, settings = self.scenario, self.settings
        work = Workspace.of(state, self.options, self.toll_slots, typical_fading(scenario))
        work.terms["min_energy_j"] = settings.min_energy
        work.terms["max_energy_j"] = (
            math.inf if settings.max_energy is None else settings.max_energy
        )
        for name, members in self.network.device_groups.items():
            work.terms["income_j"][:, members] = scenario.mean_harvest_j(scenario.devices[name])
        return work


@kernels.kernel
def commit(state: State, r: int, jobs: np.ndarray, work: Workspace, actions: np.ndarray) -> None:
    """Turn tuned jobs into run `r`'s actions."""
    kernels.finish(state, r, jobs, work.sites, work.tolls)
    for job in jobs:
        kernels.write_action(job, actions[r, job.device])
