"""A good full action from choices of site and route."""

import numpy as np
from numpy.typing import ArrayLike

from mecnet.control.action import Action, Mode, valid_rows
from mecnet.control.observation import Observation
from mecnet.errors import AgentError
from mecnet.kernels import JOB, SITE, allocation


def allocate(
    obs: Observation,
    choices: ArrayLike,
    battery_price: ArrayLike = 0.0,
    *,
    harm: np.ndarray | None = None,
) -> Action:
    """Choose frequencies, powers and shares for the given choices.

    `choices` broadcasts to (runs, devices). Each is `Mode.WAIT`, `Mode.DROP`, `Mode.LOCAL`, or
    `Mode.OFFLOAD + k` for route k. `battery_price` is a cost per joule that a device draws, on
    top of the scenario's. A task whose choice cannot work waits if its deadline allows, and is
    dropped if not. `harm`, if given, is filled with what each choice costs the other new tasks.
    """
    state, choices = obs.state, np.asarray(choices)
    chosen = Action(np.minimum(choices, _OFFLOAD), route=np.maximum(choices - _OFFLOAD, 0))
    action = Action(Mode.WAIT)
    action.rows = valid_rows(chosen, state)
    price, costs_others = np.empty(obs.shape), np.zeros(obs.shape)
    price[:] = battery_price
    if not np.isfinite(price).all():
        raise AgentError("battery_price: expected finite numbers")
    devices, stations = obs.shape[1], state.stations.shape[1]
    scratch = np.zeros(devices, JOB), np.zeros(stations, SITE), np.zeros((stations, 2))
    allocation.allocate(state, action.rows, price, costs_others, *scratch)
    if harm is not None:
        harm[:] = costs_others
    return action


_OFFLOAD = int(Mode.OFFLOAD)
