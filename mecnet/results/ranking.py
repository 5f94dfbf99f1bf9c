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

    So it takes most of the tasks, or that another agent completes a notable share more while
    this one leaves as many, or more than it completes: a full queue turns the rest away.
    """
    unfinished, behind = 1 - completed - dropped, np.fmax.reduce(completed) - completed
    many = unfinished > np.minimum(_MARGIN, completed + 1e-9)
    return (many & (behind > _MARGIN)) | (unfinished > MOST_UNFINISHED)
