"""The start of a slot: fading, harvest and arrivals.

Draws are shaped (runs, slots, nodes[, reach]), and this slot's are at index `at`.
"""

import numpy as np

from mecnet.kernels.compiling import inline, kernel
from mecnet.kernels.queues import enqueue, oldest_task
from mecnet.kernels.state import QUEUE_FULL, State, Waiting, record
from mecnet.kernels.tasks import end_unstarted

TASK_CLASS = record(price_per_weight="f8", drop_price="f8", drop_price_per_bit="f8")
# It happens if the device is present, and `chance` is below its probability.
ARRIVAL = record(
    device="i4",
    task_class="i4",
    bits="f8",
    cycles_per_bit="f8",
    deadline_s="f8",
    weight="f8",
    chance="f8",
)


@kernel
def open_devices(
    state: State,
    first: int,
    at: int,
    chance: np.ndarray,
    bits: np.ndarray,
    harvest_j: np.ndarray,
    fading: np.ndarray,
) -> None:
    """Begin a slot for the devices from `first` on.

    A task arrives where `chance` is below the device's probability. In all but size, it is like
    the device's oldest task, or else its last one.
    """
    for r in range(chance.shape[0]):
        slot = state.runs[r].slot
        for i in range(chance.shape[2]):
            d = first + i
            device = state.devices[r, d]
            for k in range(fading.shape[3]):
                link = state.links[r, d, k]
                link.gain = link.mean_gain * fading[r, at, i, k]
            device.harvest_j = harvest_j[r, at, i] * device.present
            device.cost = device.drawn_j = 0.0
            device.arrived = device.completed = device.dropped = 0
            if chance[r, at, i] < device.probability and device.present:
                _arrive(state, r, d, Waiting(bits[r, at, i], slot, *oldest_task(device)[2:9], 0))


@kernel
def receive_tasks(
    state: State, at: int, bounds: np.ndarray, arrivals: np.ndarray, classes: np.ndarray
) -> None:
    """After `open_devices`: run r's ARRIVAL rows are from `bounds[r, at]` to the next bound."""
    for r in range(bounds.shape[0]):
        for i in range(bounds[r, at], bounds[r, at + 1]):
            arrival = arrivals[i]
            device, own = state.devices[r, arrival.device], classes[arrival.task_class]
            if arrival.chance < device.probability and device.present:
                task = Waiting(
                    arrival.bits,
                    state.runs[r].slot,
                    arrival.cycles_per_bit,
                    arrival.deadline_s,
                    own.price_per_weight * arrival.weight,
                    arrival.weight,
                    own.drop_price,
                    own.drop_price_per_bit,
                    np.int64(arrival.task_class),
                    np.int64(device.arrived),
                )
                _arrive(state, r, arrival.device, task)


@inline
def _arrive(state: State, r: int, d: int, task: Waiting) -> None:
    run, device = state.runs[r], state.devices[r, d]
    run.arrived += run.slot >= run.warmup
    device.arrived += 1
    if device.waiting < device.queue_limit:
        enqueue(state, r, d, task)
    else:
        end_unstarted(state, r, d, task, QUEUE_FULL, 0.0)


@kernel
def open_stations(
    state: State, first: int, at: int, harvest_j: np.ndarray, fading: np.ndarray
) -> None:
    """Begin a slot for the stations from `first` on: harvest, and fading on their uplinks."""
    for r in range(harvest_j.shape[0]):
        for i in range(harvest_j.shape[2]):
            state.stations[r, first + i].harvest_j = harvest_j[r, at, i]
            for k in range(fading.shape[3]):
                uplink = state.uplinks[r, first + i, k]
                uplink.gain = uplink.mean_gain * fading[r, at, i, k]
