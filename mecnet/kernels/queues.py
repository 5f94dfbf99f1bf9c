"""Each device's waiting tasks: the oldest in the device's own record, the others in a ring."""

import numpy as np

from mecnet.kernels.compiling import inline
from mecnet.kernels.state import Record, State, Waiting


@inline
def oldest_task(device: Record) -> Waiting:
    return Waiting(
        device.task_bits,
        device.task_arrived_slot,
        device.cycles_per_bit,
        device.deadline_s,
        device.delay_price,
        np.int64(device.task_class),
        np.int64(device.task_sequence),
    )


@inline
def waiting_task(state: State, r: int, d: int, position: int) -> Waiting:
    """Position 0 is the oldest."""
    device = state.devices[r, d]
    if position == 0:
        return oldest_task(device)
    row = state.queue[r, _place(state, device, position), d]
    return Waiting(
        row.bits,
        row.arrived_slot,
        row.cycles_per_bit,
        row.deadline_s,
        row.delay_price,
        np.int64(row.task_class),
        np.int64(row.sequence),
    )


@inline
def write_waiting(row: Record, task: Waiting) -> None:
    """Into a WAITING or a TASK row."""
    row.bits, row.arrived_slot, row.cycles_per_bit, row.deadline_s, row.delay_price = task[:5]
    row.task_class, row.sequence = task[5:]


@inline
def put_waiting(state: State, r: int, d: int, position: int, task: Waiting) -> None:
    device = state.devices[r, d]
    if position == 0:
        device.task_bits, device.task_arrived_slot = task[:2]
        device.cycles_per_bit, device.deadline_s, device.delay_price = task[2:5]
        device.task_class, device.task_sequence = task[5:]
    else:
        write_waiting(state.queue[r, _place(state, device, position), d], task)


@inline
def shorten_queue(device: Record, length: int) -> None:
    device.waiting = length
    if length == 0:
        device.task_bits = 0.0
        device.queue_start = 0  # so short queues touch only the first places


@inline
def dequeue(state: State, r: int, d: int) -> None:
    device = state.devices[r, d]
    if device.waiting > 1:
        put_waiting(state, r, d, 0, waiting_task(state, r, d, 1))
        device.queue_start = _place(state, device, 2)
    shorten_queue(device, device.waiting - 1)


@inline
def _place(state: State, device: Record, position: int) -> int:
    return (device.queue_start + position - 1) % state.queue.shape[1]
