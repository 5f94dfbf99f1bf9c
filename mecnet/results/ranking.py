"""Which agents leave their work undone. A task that never ends pays no penalty and no energy."""

import re

import numpy as np

from mecnet.control.checkpoints import MOST_UNFINISHED

_MARGIN = 0.05  # of the arrivals
_FLATTERED = re.compile(r"cost_per_.*|drop.*|.*delay.*_s|.*energy_j|grid_j")
MARK = " †"
NOTE = (
    "† leaves work undone at the end, which its figures do not count; "
    "so it gets no gap, and no difference in its favour."
)


def is_flattered(metric: str) -> bool:
    """Whether this is a metric that an agent can lower by leaving tasks unfinished."""
    return bool(_FLATTERED.fullmatch(metric))


def leaves_work_undone(completed: np.ndarray, dropped: np.ndarray) -> np.ndarray:
    """From the shares of several agents. Some tasks are under way whenever a run ends.

    So it takes most of the tasks, or a notable share of them that another agent completes.
    """
    unfinished, behind = 1 - completed - dropped, np.fmax.reduce(completed) - completed
    return (np.minimum(unfinished, behind) > _MARGIN) | (unfinished > MOST_UNFINISHED)
