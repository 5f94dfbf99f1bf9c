"""A task's life outside its stages: arriving, waiting, and being counted when it ends."""

import math

import numpy as np

from mecnet.kernels.compiling import inline, kernel
from mecnet.kernels.formulas import age_s, drop_cost
from mecnet.kernels.state import (
    BINS_PER_OCTAVE,
    COMPLETED,
    IN_FLIGHT,
    NO_TASK,
    NOWHERE,
    QUEUE_FULL,
    RESOURCES,
    SHORTEST_OCTAVE,
    STAGES,
    UNCOUNTED_DELAYS,
    Record,
    State,
)

_STAGE_COUNT = len(STAGES)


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
    """Begin a slot for the devices from `first` on: fading, harvest and arrivals.

    The draws are shaped (runs, slots, devices[, reach]), and this slot's are at index `at`.
    A task arrives where `chance` is below the device's probability.
    """
    for r in range(chance.shape[0]):
        run = state.runs[r]
        for i in range(chance.shape[2]):
            d = first + i
            device = state.devices[r, d]
            for k in range(fading.shape[3]):
                link = state.links[r, d, k]
                link.gain = link.mean_gain * fading[r, at, i, k]
            device.harvest_j = harvest_j[r, at, i]
            device.cost = device.drawn_j = 0.0
            device.completed = device.dropped = 0
            device.arrived = chance[r, at, i] < device.probability
            if device.arrived:
                run.arrived += run.slot >= run.warmup
                _enqueue(state, r, d, bits[r, at, i])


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


@inline
def _enqueue(state: State, r: int, d: int, bits: float) -> None:
    run, device = state.runs[r], state.devices[r, d]
    if device.waiting == 0:
        device.task_bits, device.task_arrived_slot = bits, run.slot
    elif device.waiting < device.queue_limit:
        place = state.queue[r, _place(state, device, device.waiting), d]
        place.bits, place.arrived_slot = bits, run.slot
    else:
        _end_unstarted(state, r, d, bits, run.slot, QUEUE_FULL, 0.0)
        return
    device.waiting += 1


@inline
def _place(state: State, device: Record, position: int) -> int:
    return (device.queue_start + position - 1) % state.queue.shape[1]


@inline
def waiting_task(state: State, r: int, d: int, position: int) -> tuple[float, int]:
    """The bits and arrival slot of a device's waiting task; position 0 is the oldest."""
    device = state.devices[r, d]
    if position == 0:
        return device.task_bits, device.task_arrived_slot
    place = state.queue[r, _place(state, device, position), d]
    return place.bits, place.arrived_slot


@inline
def dequeue(state: State, r: int, d: int) -> None:
    device = state.devices[r, d]
    device.waiting -= 1
    if device.waiting == 0:
        device.task_bits = 0.0
        device.queue_start = 0  # so short queues touch only the first places
    else:
        device.task_bits, device.task_arrived_slot = waiting_task(state, r, d, 1)
        device.queue_start = _place(state, device, 2)


@inline
def drop_oldest(state: State, r: int, d: int, reason: int, now_s: float) -> None:
    device = state.devices[r, d]
    _end_unstarted(state, r, d, device.task_bits, device.task_arrived_slot, reason, now_s)
    dequeue(state, r, d)


@inline
def blank_task(task: Record, d: int, bits: float, arrived_slot: int, waiting_cost: float) -> None:
    """Make a row describe a task that has only waited."""
    task.running = False
    task.fate = IN_FLIGHT
    task.device, task.bits, task.arrived_slot, task.cost = d, bits, arrived_slot, waiting_cost
    task.site = task.link = task.uplink = task.started_slot = NOWHERE
    task.cpu_hz = task.tx_power_w = task.relay_power_w = task.device_j = task.station_j = 0.0
    for resource in range(RESOURCES):
        task.station[resource] = NOWHERE
        task.share[resource] = 0.0
    for stage in range(_STAGE_COUNT):
        task.stage_s[stage] = 0.0


@kernel
def _end_unstarted(
    state: State, r: int, d: int, bits: float, arrived_slot: int, fate: int, now_s: float
) -> None:
    task = state.tasks[r, NO_TASK]
    waited_s = age_s(state.runs[r], arrived_slot) + now_s
    blank_task(task, d, bits, arrived_slot, state.devices[r, d].delay_price * waited_s)
    end_task(state, r, task, fate, now_s)


@inline
def end_task(state: State, r: int, task: Record, fate: int, now_s: float) -> None:
    """Charge, count and log a task that ends `now_s` into the slot."""
    run, device = state.runs[r], state.devices[r, task.device]
    task.running = False
    task.fate = fate
    task.delay_s = age_s(run, task.arrived_slot) + now_s
    if fate == COMPLETED:
        device.completed += 1
    elif fate != IN_FLIGHT:
        penalty = drop_cost(run, task.bits)
        task.cost += penalty
        device.cost += penalty
        device.dropped += 1
    if task.arrived_slot >= run.warmup:
        run.ended[fate] += 1
        if fate == COMPLETED:
            _count_delay(state, r, task)
    if state.log.shape[1]:
        state.log[r, run.log_rows] = task
        run.log_rows += 1


@inline
def _count_delay(state: State, r: int, task: Record) -> None:
    run, bins = state.runs[r], state.delay_counts.shape[1]
    run.completed_at[task.site] += 1
    run.delay_s += task.delay_s
    run.shortest_delay_s = min(run.shortest_delay_s, task.delay_s)
    run.longest_delay_s = max(run.longest_delay_s, task.delay_s)
    if bins:
        octaves = max(math.log2(task.delay_s + 1e-300) - SHORTEST_OCTAVE, 0.0)
        run.uncounted_bins[run.uncounted] = min(int(octaves * BINS_PER_OCTAVE), bins - 1)
        run.uncounted += 1
        if run.uncounted == UNCOUNTED_DELAYS:
            _count_bins(run, state.delay_counts[r])


@inline
def _count_bins(run: Record, counts: np.ndarray) -> None:
    for index in range(run.uncounted):
        counts[run.uncounted_bins[index]] += 1
    run.uncounted = 0


@kernel
def take_stock(state: State, counts: np.ndarray) -> None:
    """Bring `delay_counts` up to date, and count each run's tasks in flight after the warm-up."""
    for r in range(state.runs.shape[0]):
        run = state.runs[r]
        _count_bins(run, state.delay_counts[r])
        counts[r] = 0
        for row in range(run.task_rows):
            task = state.tasks[r, row]
            counts[r] += task.running and task.arrived_slot >= run.warmup
        for d in range(state.devices.shape[1]):
            for position in range(state.devices[r, d].waiting):
                counts[r] += waiting_task(state, r, d, position)[1] >= run.warmup


@kernel
def log_in_flight(state: State, position: int) -> None:
    """Log the tasks that wait at `position`, and with position 0 the running ones too.

    One position at a time, so that the log needs no more room than during a slot.
    """
    for r in range(state.runs.shape[0]):
        run = state.runs[r]
        for row in range(run.task_rows if position == 0 else 0):
            if state.tasks[r, row].running:
                state.log[r, run.log_rows] = state.tasks[r, row]
                run.log_rows += 1
        for d in range(state.devices.shape[1]):
            if position < state.devices[r, d].waiting:
                bits, arrived_slot = waiting_task(state, r, d, position)
                _end_unstarted(state, r, d, bits, arrived_slot, IN_FLIGHT, 0.0)
