"""The end of a task: charging, counting and logging it."""

import math

import numpy as np

from mecnet.kernels.compiling import inline, kernel
from mecnet.kernels.formulas import age_s, drop_cost
from mecnet.kernels.queues import dequeue, holds_task, oldest_task, queued_task, write_waiting
from mecnet.kernels.state import (
    BINS_PER_OCTAVE,
    COMPLETED,
    IN_FLIGHT,
    NO_TASK,
    NOWHERE,
    RESOURCES,
    SHORTEST_OCTAVE,
    STAGES,
    UNCOUNTED_DELAYS,
    Record,
    State,
    Waiting,
)

_STAGE_COUNT = len(STAGES)


@inline
def blank_task(task: Record, d: int, waiting: Waiting, waited_s: float) -> None:
    """Make a row describe a task that has only waited."""
    task.running = False
    task.fate = IN_FLIGHT
    task.device, task.cost = d, waiting.delay_price * waited_s
    write_waiting(task, waiting)
    task.site = task.link = task.uplink = task.started_slot = NOWHERE
    task.cpu_hz = task.tx_power_w = task.relay_power_w = task.device_j = task.station_j = 0.0
    for resource in range(RESOURCES):
        task.station[resource] = NOWHERE
        task.share[resource] = 0.0
    for stage in range(_STAGE_COUNT):
        task.stage_s[stage] = 0.0


@inline
def drop_oldest(state: State, r: int, d: int, reason: int, now_s: float) -> None:
    end_unstarted(state, r, d, oldest_task(state.devices[r, d]), reason, now_s)
    dequeue(state, r, d)


@kernel
def end_unstarted(state: State, r: int, d: int, waiting: Waiting, fate: int, now_s: float) -> None:
    task = state.tasks[r, NO_TASK]
    blank_task(task, d, waiting, age_s(state.runs[r], waiting.arrived_slot) + now_s)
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
        penalty = drop_cost(task, task.bits)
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
def unlink(tasks: np.ndarray, device: Record, row: int) -> None:
    """Take a task that has ended out of its device's list."""
    if device.first_task == row:
        device.first_task = tasks[row].next_task
        return
    previous = tasks[device.first_task]
    while previous.next_task != row:
        previous = tasks[previous.next_task]
    previous.next_task = tasks[row].next_task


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
            device = state.devices[r, d]
            counts[r] += device.waiting > 0 and device.task_arrived_slot >= run.warmup
            for place in range(device.queue_places):
                queued = state.queue[r, place, d]
                counts[r] += holds_task(queued) and queued.arrived_slot >= run.warmup


@kernel
def log_in_flight(state: State, place: int) -> None:
    """Log the tasks at one place of the queues; for NOWHERE, the oldest and the running ones.

    One place at a time, so that the log needs no more room than during a slot.
    """
    for r in range(state.runs.shape[0]):
        run = state.runs[r]
        for row in range(run.task_rows if place == NOWHERE else 0):
            if state.tasks[r, row].running:
                state.log[r, run.log_rows] = state.tasks[r, row]
                run.log_rows += 1
        for d in range(state.devices.shape[1]):
            device = state.devices[r, d]
            if place == NOWHERE and device.waiting:
                end_unstarted(state, r, d, oldest_task(device), IN_FLIGHT, 0.0)
            elif 0 <= place < device.queue_places and holds_task(state.queue[r, place, d]):
                end_unstarted(state, r, d, queued_task(state.queue[r, place, d]), IN_FLIGHT, 0.0)
