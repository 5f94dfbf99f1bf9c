"""Each device's FIFO queue of waiting tasks, which a task leaves from anywhere when it is due.

The oldest task is in the device's own record. Those behind it have places in `State.queue`, and
form a doubly linked list. The places are also the nodes of a tournament tree, in heap order, which
finds the tasks that are due. So no step takes more than logarithmic time.
"""

import numpy as np

from mecnet.kernels.compiling import inline, kernel
from mecnet.kernels.state import NOWHERE, Record, State, Waiting

# A place's `urgency` is this, less the earliest `due_slot` at or below it in the tree. So zeroed
# memory is an empty tree.
_NEVER = 1 << 60


@inline
def oldest_task(device: Record) -> Waiting:
    return Waiting(
        device.task_bits,
        device.task_arrived_slot,
        device.cycles_per_bit,
        device.deadline_s,
        device.delay_price,
        device.weight,
        device.drop_price,
        device.drop_price_per_bit,
        np.int64(device.task_class),
        np.int64(device.task_sequence),
    )


@inline
def queued_task(row: Record) -> Waiting:
    return Waiting(
        row.bits,
        row.arrived_slot,
        row.cycles_per_bit,
        row.deadline_s,
        row.delay_price,
        row.weight,
        row.drop_price,
        row.drop_price_per_bit,
        np.int64(row.task_class),
        np.int64(row.sequence),
    )


@inline
def holds_task(row: Record) -> bool:
    return row.arrived_slot != NOWHERE


@inline
def write_waiting(row: Record, task: Waiting) -> None:
    """Into a WAITING or a TASK row."""
    row.bits, row.arrived_slot, row.sequence = task.bits, task.arrived_slot, task.sequence
    _write_terms(row, task)


@inline
def _write_terms(row: Record, task: Waiting) -> None:
    row.cycles_per_bit, row.deadline_s, row.delay_price, row.weight = task[2:6]
    row.drop_price, row.drop_price_per_bit, row.task_class = task[6:9]


@inline
def _make_oldest(device: Record, task: Waiting) -> None:
    device.task_bits, device.task_arrived_slot = task[:2]
    device.task_sequence = task.sequence
    _write_terms(device, task)


@inline
def enqueue(state: State, r: int, d: int, task: Waiting) -> None:
    device = state.devices[r, d]
    if device.waiting:
        _append(state, r, d, task)
    else:
        _make_oldest(device, task)
    device.waiting += 1


@inline
def dequeue(state: State, r: int, d: int) -> None:
    device = state.devices[r, d]
    if device.waiting > 1:
        _make_oldest(device, queued_task(state.queue[r, device.queue_front, d]))
        remove_queued(state, r, d, device.queue_front)
    else:
        device.waiting, device.task_bits = 0, 0.0


@kernel
def _append(state: State, r: int, d: int, task: Waiting) -> None:
    device, rows = state.devices[r, d], state.queue[r, :, d]
    if device.queue_places >= device.waiting:
        place = device.queue_spare
        device.queue_spare = rows[place].behind
    else:
        place = device.queue_places
        device.queue_places += 1
    row = rows[place]
    write_waiting(row, task)
    row.ahead = row.behind = NOWHERE
    if device.waiting == 1:
        device.queue_front = place
    else:
        row.ahead, rows[device.queue_back].behind = device.queue_back, place
    device.queue_back = place
    device.queue_delay_price += task.delay_price
    _replay(state.runs[r], rows, device.queue_places, place)


@kernel
def remove_queued(state: State, r: int, d: int, place: int) -> None:
    device, rows = state.devices[r, d], state.queue[r, :, d]
    row = rows[place]
    if row.ahead == NOWHERE:
        device.queue_front = row.behind
    else:
        rows[row.ahead].behind = row.behind
    if row.behind == NOWHERE:
        device.queue_back = row.ahead
    else:
        rows[row.behind].ahead = row.ahead
    row.arrived_slot, row.behind, device.queue_spare = NOWHERE, device.queue_spare, place
    _replay(state.runs[r], rows, device.queue_places, place)
    device.waiting -= 1
    device.queue_delay_price -= row.delay_price
    if device.waiting == 1:  # so short queues touch few places, and no rounding error builds up
        device.queue_places, device.queue_delay_price = 0, 0.0


@inline
def due_slot(run: Record, task: Record, arrived_slot: int) -> int:
    """The slot in which a task's deadline passes or, near a boundary, the one before."""
    slots = task.deadline_s / run.slot_s * (1 - 1e-12) - 1e-6
    return arrived_slot + int(slots) if arrived_slot != NOWHERE and slots < _NEVER / 2 else _NEVER


@inline
def _replay(run: Record, rows: np.ndarray, places: int, place: int) -> None:
    """Bring the tournament up to date, from a place that has changed toward the root."""
    while place >= 0:
        urgency = _NEVER - due_slot(run, rows[place], rows[place].arrived_slot)
        for child in range(2 * place + 1, min(2 * place + 3, places)):
            urgency = max(urgency, rows[child].urgency)
        if urgency == rows[place].urgency:
            return
        rows[place].urgency, place = urgency, (place - 1) >> 1


@inline
def earliest_due_slot(state: State, r: int, d: int) -> int:
    """Of the tasks behind the oldest; NOWHERE if none has a deadline."""
    urgency = state.queue[r, 0, d].urgency
    return _NEVER - urgency if urgency else NOWHERE


@kernel
def next_due(state: State, r: int, d: int, after: int, slot: int) -> int:
    """In pre-order, the next place with a `due_slot` up to `slot`. NOWHERE is first and last."""
    rows, places = state.queue[r, :, d], state.devices[r, d].queue_places
    place = 0 if after == NOWHERE else 2 * after + 1
    while True:
        if place < places and rows[place].urgency >= _NEVER - slot:
            if due_slot(state.runs[r], rows[place], rows[place].arrived_slot) <= slot:
                return place
            place = 2 * place + 1
            continue
        while place % 2 == 0:  # up from right children
            if place == 0:
                return NOWHERE
            place = (place - 1) >> 1
        place += 1
