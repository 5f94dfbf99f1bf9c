"""Normalized observations and actions, shared by the learners and the RL environments."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mecnet.control.action import Action, Mode
from mecnet.control.observation import Observation
from mecnet.kernels.features import (
    CHOICE,
    CHOICE_FEATURES,
    DEVICE_FEATURES,
    SERVER,
    describe_choices,
)

FRACTIONS = ("cpu", "power", "band", "backhaul", "server", "relay_power", "store")


@dataclass(frozen=True)
class Features:
    """Choices are numbered as for `allocate`. Features are float32 from -1 to 1."""

    device: np.ndarray  # (runs, devices, len(DEVICE))
    choice: np.ndarray  # (runs, devices, choices, len(CHOICE)); 0 where masked
    mask: np.ndarray  # (runs, devices, choices): can work, if the task is alone
    least_cost: np.ndarray  # (runs, devices): of the waiting task's best choice; else 0
    denied: np.ndarray  # (runs, stations): what a slot of each busy server would be worth now

    DEVICE = DEVICE_FEATURES
    CHOICE = CHOICE_FEATURES

    def flat(self) -> np.ndarray:
        """All of a device's features in a row: (runs, devices, width)."""
        return np.concatenate([self.device, self.choice.reshape(*self.mask.shape[:2], -1)], axis=2)


def features(obs: Observation, battery_price: ArrayLike = 0.0) -> Features:
    """Describe every device and its choices, with `battery_price` per joule in their costs."""
    state, shape = obs.state, obs.shape
    count = int(Mode.OFFLOAD) + obs.network.route_count
    price, servers = np.empty(shape), np.empty(state.stations.shape, SERVER)
    price[:] = battery_price
    least_cost, mask = np.zeros(shape), np.zeros((*shape, count), bool)
    device = np.zeros((*shape, len(DEVICE_FEATURES)), np.float32)
    choice = np.zeros((*shape, count, len(CHOICE_FEATURES)), np.float32)
    scratch = np.empty((shape[1], count), CHOICE)
    describe_choices(state, price, scratch, servers, least_cost, mask, device, choice)
    return Features(device, choice, mask, least_cost, servers["denied"])


def action_from_fractions(obs: Observation, choices: np.ndarray, fractions: np.ndarray) -> Action:
    """An action from choices, numbered as for `allocate`, and fractions of the most allowed.

    `fractions` is (runs, devices, 7): frequency, transmit power, band, backhaul, server, relay
    power and stored harvest.
    """
    cpu, power, band, backhaul, server, relay, store = np.moveaxis(fractions, -1, 0)
    route = np.maximum(choices - int(Mode.OFFLOAD), 0)
    most_relay_w = 0.0
    if (links := obs.state.links).size:
        link = route // (1 + obs.state.uplinks.shape[2])
        first = np.take_along_axis(links["station"], link[..., None], axis=2)[..., 0]
        most_relay_w = np.take_along_axis(obs.state.stations["tx_power_w"], first, axis=1)  # type: ignore[assignment]
    return Action(
        np.minimum(choices, int(Mode.OFFLOAD)),
        route=route,
        cpu_hz=cpu * obs.max_cpu_hz,
        tx_power_w=power * obs.max_tx_power_w,
        band_share=band,
        backhaul_share=backhaul,
        server_share=server,
        relay_power_w=relay * most_relay_w,
        store_share=store,
    )
