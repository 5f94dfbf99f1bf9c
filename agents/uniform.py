"""Decisions by chance."""

import numpy as np

import mecnet
from mecnet import kernels

_NUMBERS = 6  # per device and slot
_DEVICE_SLOTS_PER_DRAW = 256


class Random(mecnet.Agent):
    """Picks among local and the valid routes, with frequency, power and shares all uniform."""

    devices_per_thread = 400

    def reset(self) -> None:
        self._actions = mecnet.Action(mecnet.Mode.WAIT).copies(self.shape)
        runs, devices = self.shape
        slots = max(_DEVICE_SLOTS_PER_DRAW // devices, 1)
        self._chance = np.empty((runs, slots, devices, _NUMBERS))
        self._at = -1

    def act(self, obs: mecnet.Observation) -> mecnet.Action:
        self._at = (self._at + 1) % self._chance.shape[1]
        if self._at == 0:
            for rng, block in zip(self.rngs, self._chance, strict=True):
                rng.random(out=block)
        action = next(self._actions)
        _pick(obs.state, self._chance, self._at, action.rows)
        return action


@kernels.kernel
def _pick(state: kernels.State, chance: np.ndarray, at: int, actions: np.ndarray) -> None:
    for r in range(actions.shape[0]):
        for d in range(actions.shape[1]):
            device, action, drawn = state.devices[r, d], actions[r, d], chance[r, at, d]
            if not device.waiting:
                continue
            options = 1
            for number in range(kernels.route_count(state)):
                options += kernels.route_exists(state, r, d, number)
            action.mode, action.cpu_hz = kernels.COMPUTE, drawn[1] * device.cpu_hz
            skip = int(drawn[0] * options)
            for number in range(kernels.route_count(state) if skip else 0):
                skip -= kernels.route_exists(state, r, d, number)
                if skip == 0:
                    first = state.stations[r, kernels.route_at(state, r, d, number).first]
                    action.mode, action.route = kernels.OFFLOAD, number
                    action.tx_power_w = drawn[1] * device.tx_power_w
                    action.relay_power_w = drawn[2] * first.tx_power_w
                    action.band_share, action.backhaul_share = drawn[3], drawn[4]
                    action.server_share = drawn[5]
                    break
