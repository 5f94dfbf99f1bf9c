"""Asking what a choice would cost, by the engine's own formulas."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mecnet.control.action import Action, Mode, valid_rows
from mecnet.control.decisions import Decision
from mecnet.control.observation import Observation
from mecnet.errors import AgentError
from mecnet.kernels import ACTION, close_slot, grant, route_count, specialize
from mecnet.kernels.estimating import ESTIMATE, estimate_each, estimate_played, estimate_valid
from mecnet.kernels.state import TASK


class Estimate(NamedTuple):
    """For each device's oldest waiting task, from arrival to end, if channels stay as they are.

    `feasible` means that it starts now and completes, in time and on the present charge. If it
    would not start, the other fields are infinite; for a drop they are those of the drop. `cost`
    is as in the task log: without static and grid costs.
    """

    delay_s: Any
    device_energy_j: Any
    station_energy_j: Any
    cost: Any
    feasible: Any


def _split(rows: np.ndarray) -> Estimate:
    return Estimate(*(rows[field] for field in Estimate._fields))


def estimate(obs: Observation, action: Action) -> Estimate:
    """Each device's part of `action` on its own, with last slot's interference."""
    rows = np.empty(obs.shape, ESTIMATE)
    estimate_each(obs.state, valid_rows(action, obs.state), np.zeros(1, TASK), rows)
    return _split(rows)


def estimate_routes(obs: Observation, **fields: ArrayLike) -> Estimate:
    """`estimate` for offloading on every route, shaped (runs, devices, routes).

    `fields` are those of an `Action`, shaped for all routes at once or with a last axis for them.
    """
    rows = np.empty((route_count(obs.state), *obs.shape), ESTIMATE)
    for name, value in fields.items():
        if np.ndim(value) == 3 and np.shape(value)[2] not in (1, len(rows)):
            raise AgentError(f"{name}: expected a last axis of {len(rows)} routes, or of 1")
    for route, estimates in enumerate(rows):
        own = {
            name: np.take(value, route, axis=2, mode="clip") if np.ndim(value) == 3 else value
            for name, value in fields.items()
        }
        # Validated as waiting, since a route that some devices lack is no mistake here.
        actions = valid_rows(Action(Mode.WAIT, route=route, **own), obs.state)
        actions["mode"] = Mode.OFFLOAD
        estimate_each(obs.state, actions, np.zeros(1, TASK), estimates)
    return _split(np.moveaxis(rows, 0, -1))


def estimate_joint(obs: Observation, action: Action) -> Estimate:
    """All of `action` together, with its real grants and interference.

    This plays the slot on a copy, so it is exact for tasks that end within the slot, unless a
    helper changes state. For those it tells what will happen, drops included.
    """
    actions = valid_rows(action, obs.state)
    played = obs.state.copy()
    grant(played, actions)
    newest = played.devices["first_task"]
    started = np.where(newest != obs.state.devices["first_task"], newest, 0)
    close_slot(played)
    rows = np.empty(obs.shape, ESTIMATE)
    estimate_played(obs.state, played.read_only(), actions, started, rows)
    return _split(rows)


class Estimator:
    """`estimate` for one device, as plain numbers. It keeps its arrays, being called so often."""

    def __init__(self) -> None:
        self._action, self._row = np.zeros(1, ACTION), np.zeros(1, ESTIMATE)
        self._arrays = self._action, np.zeros(1, TASK), self._row
        self._estimate: Any = None

    def __call__(self, obs: Observation, run: int, device: int, decision: Decision) -> Estimate:
        if self._estimate is None:
            self._estimate = specialize(estimate_valid, obs.state, 0, 0, *self._arrays)
        self._action[0] = decision.row()
        if not self._estimate(obs.state, run, device, *self._arrays):
            raise AgentError(f"cannot estimate {decision!r}: it has a NaN or an unknown route")
        return Estimate._make(self._row.item())
