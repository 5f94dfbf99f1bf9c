"""How a learner sees the network: what one decision is, and what it is credited with.

A decision has `inputs`, and a `mask` shaped (heads, choices) with one choice to make per head.
"""

from typing import Any, NamedTuple

import numpy as np
from mecnet_agents.learning.credit import look_at_running

import mecnet
from mecnet import Features

# A task is credited with this multiple of its cost on an idle network when it leaves the queue.
# Otherwise the discount would make every cost look smaller for being put off.
_USUAL_MARKUP = 2.0
# Makes up for the discount on what holding a server denies in later slots.
_DENIAL_WEIGHT = 2.0
_WAIT, _LOCAL = int(mecnet.Mode.WAIT), int(mecnet.Mode.LOCAL)
_EXTRA_COST = Features.CHOICE.index("extra_cost")


class Decisions(NamedTuple):
    owner: np.ndarray  # (decisions,): who decides; an owner's decisions follow each other in time
    inputs: np.ndarray
    mask: np.ndarray
    luck: np.ndarray  # the part of its value that is known beforehand, and so need not be learned


class _QueueOfNetwork:
    """The virtual queue of the episode at hand, whose batteries may have been drawn anew."""

    _network: Any = None

    def __call__(self, obs: mecnet.Observation) -> mecnet.VirtualQueue:
        if obs.network is not self._network:
            self._network, self._queue = obs.network, mecnet.VirtualQueue.of(obs.network)
        return self._queue


class SharedView:
    """Each device with a task decides, by scoring each choice with the same small network."""

    width = len(Features.CHOICE) + len(Features.DEVICE)

    def __init__(self, scenario: mecnet.Scenario) -> None:
        self._queue = _QueueOfNetwork()
        self._unit_cost, self._price_per_cycle = 1.0, 0.0

    def calibrate(self, scenario: mecnet.Scenario) -> None:
        """For training: find what a typical task costs on an idle network."""
        busy: dict[str, Any] = {}
        for name, group in scenario.devices.items():
            busy[f"devices.{name}.tasks.probability"] = 1.0
            own = scenario.workload(name)
            means = {"size": own.mean_bits, "cycles_per_bit": own.cycles_per_bit}
            means |= {"deadline": own.deadline_s, "weight": own.weight}
            for key in group.tasks.traced_keys:
                typical = own.share @ means[key]
                busy[f"devices.{name}.tasks.{key}"] = typical if typical < np.inf else None
            if group.path:
                busy[f"devices.{name}.mobility.stay"] = True
        obs = mecnet.Simulation(
            mecnet.load(scenario, busy), seed=0, runs=8, namespace="training"
        ).observe()
        least_cost = mecnet.features(obs).least_cost
        self._unit_cost = max(float(np.median(least_cost)), 1e-30)
        self._price_per_cycle = _USUAL_MARKUP * float(np.median(least_cost / obs.task_cycles))

    def look(self, obs: mecnet.Observation) -> Decisions:
        self._price = self._queue(obs).price(obs)
        self._seen = seen = mecnet.features(obs, self._price)
        self._deciding = run, device = np.nonzero(obs.has_task)
        inputs = np.empty((len(run), 1, seen.mask.shape[2], self.width), np.float32)
        inputs[:, 0, :, : len(Features.CHOICE)] = seen.choice[run, device]
        inputs[:, 0, :, len(Features.CHOICE) :] = seen.device[run, device, None]
        self._usual = self._price_per_cycle * obs.task_cycles
        luck = (self._usual - seen.least_cost)[run, device] / self._unit_cost
        mask = seen.mask[run, device, None]
        # Waiting needs a reason: something better will be free, or nothing can start now.
        better_later = inputs[:, 0, _WAIT, _EXTRA_COST] < 0
        mask[:, 0, _WAIT] &= better_later | ~mask[:, 0, _LOCAL:].any(axis=1)
        return Decisions(run * obs.shape[1] + device, inputs, mask, luck)

    def action(self, obs: mecnet.Observation, choices: np.ndarray, _: Any = None) -> mecnet.Action:
        self._choices, self._harm = np.zeros(obs.shape, int), np.empty(obs.shape)
        self._choices[self._deciding] = choices[:, 0]
        return mecnet.allocate(obs, self._choices, self._price, harm=self._harm)

    def before_step(self, obs: mecnet.Observation) -> None:
        """While training: note what is owed, before the slot is played."""
        self._pending, self._denial = self._running(obs)
        self._base, self._paid_price = self._usual, self._price
        self._queued = obs.queue_length

    def rewards(self, outcome: mecnet.Outcome, after: mecnet.Observation) -> np.ndarray:
        """By owner, in units of a typical task's cost. `after` must have been looked at."""
        arrived = after.state.devices["arrived"]
        left_queue = self._queued > after.queue_length - arrived
        cost = outcome.device_cost + self._paid_price * outcome.drawn_j + self._harm
        cost += _DENIAL_WEIGHT * self._denial
        cost += self._running(after)[0] - self._pending - left_queue * self._base
        return -cost.ravel() / self._unit_cost

    def _running(self, obs: mecnet.Observation) -> np.ndarray:
        sums = np.zeros((2, *obs.shape))
        look_at_running(obs.state, self._price, self._seen.denied, *sums)
        return sums


class FlatView:
    """The papers' way: one decision per slot for all devices, on raw state, with one reward."""

    def __init__(self, scenario: mecnet.Scenario, lyapunov: bool) -> None:
        self._queue, self._lyapunov = _QueueOfNetwork(), lyapunov
        groups = [(group.size, scenario.workload(name)) for name, group in scenario.devices.items()]
        self._most_bits = max(own.high["size"].max() for _, own in groups)
        drops = (size * own.per_slot * own.typical_drop_cost for size, own in groups)
        self._unit_cost = sum(drops) or 1.0
        _, inputs, mask, _ = self.look(mecnet.Simulation(scenario, runs=1).observe())
        self.width, self.heads, self.choices = inputs.shape[1], *mask.shape[1:]

    def look(self, obs: mecnet.Observation) -> Decisions:
        runs, devices = obs.shape
        with np.errstate(invalid="ignore"):
            energy = np.nan_to_num(
                [obs.battery_j, 20 * obs.harvest_j] / obs.battery_capacity_j, nan=1
            )
        levels = (np.log10([obs.route_gain + 1e-18, obs.route_interference_w + 1e-18]) + 13) / 5
        parts = [obs.task_bits / self._most_bits, *energy, *levels, obs.route_free_server]
        inputs = np.concatenate(
            [part.reshape(runs, -1) for part in parts], axis=1, dtype=np.float32
        )
        mask = np.concatenate([np.ones((runs, devices, 3), bool), obs.route_valid], axis=2)
        mask[..., 1:] &= obs.has_task[..., None]
        return Decisions(np.arange(runs), inputs, mask, np.zeros(runs))

    def action(
        self, obs: mecnet.Observation, choices: np.ndarray, amounts: np.ndarray | None = None
    ) -> mecnet.Action:
        """`amounts`, from Gaussian heads, are 0 for half of the most allowed."""
        if amounts is None:
            return mecnet.allocate(obs, choices)
        return mecnet.action_from_fractions(obs, choices, np.clip((amounts + 1) / 2, 0, 1))

    def before_step(self, obs: mecnet.Observation) -> None:
        self._battery_j = obs.battery_j

    def rewards(self, outcome: mecnet.Outcome, after: mecnet.Observation) -> np.ndarray:
        reward = (
            self._queue(after).reward(self._battery_j, outcome)
            if self._lyapunov
            else outcome.reward
        )
        return reward / self._unit_cost


View = SharedView | FlatView
