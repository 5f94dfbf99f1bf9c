"""Receding-horizon control."""

from typing import Annotated, Any, Literal

import numpy as np
from mecnet_agents.battery_value import BatteryValues, battery_values, price_batteries
from mecnet_agents.later import consider_waiting, survey_servers, update_slot_values
from mecnet_agents.options import list_jobs
from mecnet_agents.planner import Planner, commit
from mecnet_agents.rollouts import Futures, draw_futures, set_tolls
from mecnet_agents.search import search
from mecnet_agents.workspace import Workspace
from pydantic import Field

import mecnet
from mecnet import kernels, units
from mecnet.kernels import State


class Mpc(Planner):
    """Plans battery use and held servers over a horizon of forecasts, anew in each slot."""

    class Settings(Planner.Settings):
        horizon: Annotated[units.Whole, Field(ge=1, le=1000)] = 8  # slots, this one included
        preset: Literal["default", "paper"] = "default"

    @property
    def toll_slots(self) -> int:
        return self.settings.horizon + 2

    def prepare(self, obs: mecnet.Observation) -> tuple[Any, ...]:
        horizon, paper = self.settings.horizon, self.settings.preset == "paper"
        values = battery_values(obs, self.work.terms, horizon, paper)
        return _decide, values, draw_futures(obs, self.work, self.rngs, horizon, paper), horizon


@kernels.kernel
def _decide(
    state: State,
    work: Workspace,
    actions: np.ndarray,
    values: BatteryValues,
    futures: Futures,
    horizon: int,
) -> None:
    for r in range(actions.shape[0]):
        price_batteries(state, r, values, work.terms)
        survey_servers(state, r, work)
        set_tolls(state, r, work, futures, horizon)
        jobs = work.jobs[: list_jobs(state, r, work)]
        if horizon > 1:
            consider_waiting(state, r, jobs, work, horizon)
        work.objective[r] = search(state, r, jobs, work) if len(jobs) else 0.0
        commit(state, r, jobs, work, actions)
        if horizon > 1:
            update_slot_values(state, r, jobs, work)
