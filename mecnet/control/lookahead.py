"""Playing slots ahead on a copy of the state, with the agent's own forecast."""

import numpy as np
from numpy.typing import ArrayLike

from mecnet.control.action import Action, valid_rows
from mecnet.control.observation import Observation
from mecnet.control.outcome import Outcome
from mecnet.errors import AgentError
from mecnet.kernels import RELAY, UPLOAD, close_slot, grant, open_devices, open_stations
from mecnet.kernels.subcarriers import open_subcarriers


class Lookahead:
    """A private copy of the present. It knows no future draw, and nothing moves or fails."""

    def __init__(self, obs: Observation) -> None:
        self._state = obs.state.copy()
        self._network, self._slot, self._reroutes = obs.network, obs.slot, obs.reroutes
        self._obs: Observation | None = self._observation()

    def step(self, action: Action) -> Outcome:
        """Play `action` to the next boundary. Without an `observe` before it, nothing arrives."""
        obs = self._obs or self.observe()
        grant(self._state, valid_rows(action, obs.state))
        obs.expire()
        if close_slot(self._state):
            self._state = self._state.with_room()
        self._obs, self._slot = None, self._slot + 1
        return Outcome.of(self._state, self._slot - 1)

    def observe(
        self,
        *,
        task_bits: ArrayLike = 0.0,
        harvest_j: ArrayLike = 0.0,
        fading: ArrayLike = 1.0,
        station_harvest_j: ArrayLike = 0.0,
        backhaul_fading: ArrayLike = 1.0,
    ) -> Observation:
        """Begin the next slot with a forecast. A task arrives where `task_bits` is above 0.

        The arguments broadcast to (runs, devices) or (runs, stations); fading has one more axis,
        for the stations in reach, and multiplies the mean gain.
        """
        if self._obs:
            raise AgentError("this slot has begun already: call step(action) before observe()")
        state = self._state
        bits = _forecast("task_bits", task_bits, state.devices.shape)
        chance = np.where(bits > 0, -np.inf, np.inf)  # below any probability, or above
        links, uplinks = (
            _forecast("fading", fading, state.links.shape),
            _forecast("backhaul_fading", backhaul_fading, state.uplinks.shape),
        )
        open_devices(
            state,
            0,
            0,
            chance,
            bits,
            _forecast("harvest_j", harvest_j, state.devices.shape),
            links,
        )
        open_stations(
            state,
            0,
            0,
            _forecast("station_harvest_j", station_harvest_j, state.stations.shape),
            uplinks,
        )
        if count := state.carriers.shape[2]:
            for stage, flat in (
                (UPLOAD, links[..., : self._network.scenario.radio.usable]),
                (RELAY, uplinks),
            ):
                open_subcarriers(state, stage, 0, 0, np.repeat(flat[..., None], count, axis=-1))
        self._obs = self._observation()
        return self._obs

    def _observation(self) -> Observation:
        return Observation(self._state.read_only(), self._network, self._slot, self._reroutes)


def _forecast(name: str, value: ArrayLike, shape: tuple[int, ...]) -> np.ndarray:
    """`value` as the draws of a block of one slot."""
    block = np.empty((shape[0], 1, *shape[1:]))
    try:
        block[:, 0] = value
    except ValueError:
        raise AgentError(f"{name}: expected numbers that broadcast to {shape}") from None
    if not (np.isfinite(block) & (block >= 0)).all():
        raise AgentError(f"{name}: expected finite values of at least 0")
    return block
