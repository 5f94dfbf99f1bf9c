"""Required processing capacity (RPC): cycles left over time left, summed over a device's tasks.

Every term changes in every slot. So in a long queue, the tasks that are far from their deadlines
are summed once into a Taylor series in time, as in a multipole expansion. It then serves for many
slots, while tasks join at the back and leave at the front.
"""

import math

import numpy as np

from mecnet.kernels.compiling import inline, kernel
from mecnet.kernels.formulas import time_left_s
from mecnet.kernels.queues import due_slot, earliest_due_slot, next_due
from mecnet.kernels.state import LOCAL, NO_TASK, NOWHERE, SERVE, Record, State, record

_LONG_QUEUE = 128
# A far task has four times as long as the series lasts, so the terms left out are below 4⁻²⁰.
_FAR, _TERMS = 4, 20

# Over the far tasks behind the oldest, as they stood at `last_slot`. Time counts from `first_slot`.
RPC_SERIES = record(
    first_slot="i8",
    slots="i8",
    last_slot="i8",
    oldest_slot="i8",  # with `oldest_sequence`, which task was the oldest
    oldest_sequence="i8",
    terms_hz=("f8", _TERMS),
)


def series_for(state: State) -> np.ndarray:
    """Zeroed RPC_SERIES rows, shaped (runs, devices), or none where no queue can be long."""
    return np.zeros(
        state.devices.shape if state.queue.shape[1] >= _LONG_QUEUE else (0, 0), RPC_SERIES
    )


@kernel
def required_hz(state: State, r: int, d: int, series: np.ndarray) -> float:
    """`series`, unless it is empty, is kept from one boundary of this state to the next."""
    run, device = state.runs[r], state.devices[r, d]
    total_hz, row = 0.0, device.first_task
    if device.waiting:
        left_s = time_left_s(run, device, device.task_arrived_slot) - device.clock_s
        total_hz += device.task_bits * device.cycles_per_bit / left_s
    if device.waiting > 1 and earliest_due_slot(state, r, d) != NOWHERE:
        if device.waiting > _LONG_QUEUE and series.size:
            total_hz += _by_series(state, r, d, series[r, d])
        else:
            place = device.queue_front
            while place != NOWHERE:
                total_hz += _term_hz(run, device, state.queue[r, place, d])
                place = state.queue[r, place, d].behind
    while row != NO_TASK:
        task = state.tasks[r, row]
        cycles = task.bits * task.cycles_per_bit if task.stage < SERVE else 0.0
        if task.stage in (SERVE, LOCAL):
            cycles = task.work_left
        total_hz += cycles / (time_left_s(run, task, task.arrived_slot) - device.clock_s)
        row = task.next_task
    return total_hz


@inline
def _term_hz(run: Record, device: Record, task: Record) -> float:
    left_s = time_left_s(run, task, task.arrived_slot) - device.clock_s
    return task.bits * task.cycles_per_bit / left_s


@inline
def _by_series(state: State, r: int, d: int, series: Record) -> float:
    _bring_up_to_date(state, r, d, series)
    run, device, total_hz = state.runs[r], state.devices[r, d], 0.0
    for power in range(_TERMS - 1, -1, -1):
        total_hz = total_hz * (run.slot - series.first_slot) / series.slots + series.terms_hz[power]
    near = series.first_slot + _FAR * series.slots
    place = next_due(state, r, d, NOWHERE, near)
    while place != NOWHERE:
        total_hz += _term_hz(run, device, state.queue[r, place, d])
        place = next_due(state, r, d, place, near)
    return total_hz


@inline
def _bring_up_to_date(state: State, r: int, d: int, series: Record) -> None:
    """Since the last boundary, a far task can have left only by becoming the oldest."""
    run, device = state.runs[r], state.devices[r, d]
    oldest = device.task_arrived_slot, np.int64(device.task_sequence)
    if (
        run.slot != series.last_slot + 1
        or run.slot >= series.first_slot + series.slots
        or device.task_arrived_slot > series.last_slot
    ):
        all_far = (earliest_due_slot(state, r, d) - run.slot - 1) // _FAR
        series.slots = max(int(2 * math.sqrt(device.waiting)), min(all_far, device.waiting))
        series.first_slot, series.last_slot = run.slot, NOWHERE
        series.terms_hz[:] = 0.0
    elif oldest != (series.oldest_slot, series.oldest_sequence):
        _add(run, series, device, oldest[0], -device.task_bits)
    place = device.queue_back
    while place != NOWHERE and state.queue[r, place, d].arrived_slot > series.last_slot:
        task = state.queue[r, place, d]
        _add(run, series, task, task.arrived_slot, task.bits)
        place = task.ahead
    series.last_slot = run.slot
    series.oldest_slot, series.oldest_sequence = oldest


@inline
def _add(run: Record, series: Record, task: Record, arrived_slot: int, bits: float) -> None:
    """`c / (T - t) = Σ (c / T) (t / T)ⁿ`, for a far task."""
    if due_slot(run, task, arrived_slot) > series.first_slot + _FAR * series.slots:
        left_s = task.deadline_s - (series.first_slot - arrived_slot) * run.slot_s
        term_hz, ratio = bits * task.cycles_per_bit / left_s, series.slots * run.slot_s / left_s
        for power in range(_TERMS):
            series.terms_hz[power] += term_hz
            term_hz *= ratio
