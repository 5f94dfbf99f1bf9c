"""The same request for every task."""

from typing import Literal

import numpy as np

import mecnet
from mecnet import kernels, units

_TIERS = {"small": kernels.SMALL_TIER, "macro": kernels.MACRO_TIER}


class Fixed(mecnet.Agent):
    """Makes the same request for every task, without looking."""

    class Settings(mecnet.Settings):
        target: Literal["local", "drop", "small", "macro"] = "local"
        cpu_share: units.Share = 1.0
        power_share: units.Share = 1.0  # of the device's power, and of the relay's
        band_share: units.Share = 1.0
        backhaul_share: units.Share = 1.0
        server_share: units.Share = 1.0

    devices_per_thread = 400

    def reset(self) -> None:
        self._action: mecnet.Action | None = None

    def act(self, obs: mecnet.Observation) -> mecnet.Action:
        if self._action is None:
            self._action = self._request(obs)
        elif obs.reroutes != self._reroutes:
            self._aim(obs, self._action)
        return next(self._actions)

    def _request(self, obs: mecnet.Observation) -> mecnet.Action:
        settings, action = self.settings, mecnet.Action.blank(obs.shape)
        action.mode = mecnet.Mode.LOCAL if settings.target == "local" else mecnet.Mode.DROP
        action.cpu_hz = settings.cpu_share * obs.max_cpu_hz
        action.tx_power_w = settings.power_share * obs.max_tx_power_w
        action.band_share = settings.band_share
        action.backhaul_share = settings.backhaul_share
        action.server_share = settings.server_share
        self._aim(obs, action)
        if settings.target in _TIERS and (action.mode == mecnet.Mode.DROP).all():
            raise mecnet.AgentError(f"no device has a route to a {settings.target} station")
        return action

    def _aim(self, obs: mecnet.Observation, action: mecnet.Action) -> None:
        self._reroutes = obs.reroutes
        if tier := _TIERS.get(self.settings.target):
            _aim(obs.state, tier, self.settings.power_share, action.rows)
        self._actions = action.copies(obs.shape)


@kernels.kernel
def _aim(state: kernels.State, tier: int, power_share: float, actions: np.ndarray) -> None:
    """Take the nearest station of `tier`, or failing that the first relayed route to one."""
    for r in range(actions.shape[0]):
        for d in range(actions.shape[1]):
            action = actions[r, d]
            action.mode = kernels.DROP
            for number in range(kernels.route_count(state)):
                route = kernels.route_at(state, r, d, number)
                direct = route.uplink == kernels.NOWHERE
                if (
                    kernels.route_exists(state, r, d, number)
                    and state.stations[r, route.last].tier == tier
                    and (direct or action.mode != kernels.OFFLOAD)
                ):
                    action.mode, action.route = kernels.OFFLOAD, number
                    action.relay_power_w = power_share * state.stations[r, route.first].tx_power_w
                    if direct:
                        break
