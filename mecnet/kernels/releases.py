"""When what running tasks hold will be free again, in slots from now, if nothing changes."""

import numpy as np

from mecnet.kernels.compiling import inline, kernel
from mecnet.kernels.estimating import remaining
from mecnet.kernels.state import SERVE, Record, State
from mecnet.kernels.tuning import held_slots


@kernel
def find_releases(state: State, r: int, servers: np.ndarray) -> None:
    """Set `free_at`, which is at least 1, in a record per station."""
    for server in servers:
        server.free_at = 1
    for row in range(state.runs[r].task_rows):
        task = state.tasks[r, row]
        if task.running and task.stage <= SERVE:
            server = servers[task.station[SERVE]]
            # A task that holds little of a server keeps it from others for little of its time.
            held_s = remaining(state, r, task)[0] * min(2 * task.share[SERVE], 1.0)
            server.free_at = max(server.free_at, held_slots(state.runs[r], held_s))


@inline
def cpu_free_at(state: State, r: int, device: Record) -> int:
    row = device.first_task if device.cpu_busy else 0
    while row:
        task = state.tasks[r, row]
        if task.cpu_hz > 0:
            return held_slots(state.runs[r], task.work_left / task.cpu_hz)
        row = task.next_task
    return 1
