"""What a slot is charged to each device, for learning. Reported costs are always the plain ones.

A device pays its own cost, the price of its battery energy, and what it does to its neighbours.
Cost that is foreseen is moved forward to the decision that causes it, and corrected as the real
cost comes in; that shifts when it is paid, not how much.
"""

import numpy as np

from mecnet import kernels
from mecnet.kernels import SERVE, State


@kernels.kernel
def look_at_running(
    state: State, price: np.ndarray, denied: np.ndarray, pending: np.ndarray, denial: np.ndarray
) -> None:
    """Add up, by device, what running tasks will still cost, and what they deny in this slot."""
    for r in range(pending.shape[0]):
        for row in range(state.runs[r].task_rows):
            task = state.tasks[r, row]
            if task.running:
                _, joules, _, cost = kernels.remaining(state, r, task)
                most = kernels.drop_cost(task, task.bits)
                foreseen = cost + price[r, task.device] * joules
                pending[r, task.device] += foreseen if foreseen < most else most
                if task.stage <= SERVE:
                    held = task.share[SERVE] * denied[r, task.station[SERVE]]
                    denial[r, task.device] += held
