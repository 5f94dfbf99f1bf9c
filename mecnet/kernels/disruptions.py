"""Stations that fail, devices that move or leave, and the tasks that these cut off.

Such a task is first marked, and then ended by `drop_cut_off`. In between, a slot may open, so that
a drop on a boundary is charged to the slot that begins there. A failure marks with the fate
`OUTAGE`; a move marks an upload with no `link`, which another move on that boundary can undo; and
a device that has left is not `present`.
"""

import numpy as np

from mecnet.kernels.advancing import advance
from mecnet.kernels.closing import count_holdings_anew
from mecnet.kernels.compiling import inline, kernel
from mecnet.kernels.state import (
    COVERAGE,
    NO_TASK,
    NOWHERE,
    OUTAGE,
    RELAY,
    SERVE,
    UPLOAD,
    Record,
    State,
)
from mecnet.kernels.tasks import drop_oldest, end_task, unlink

CUT_OFF = 2


@inline
def _needs(task: Record, s: int) -> bool:
    sends = task.stage <= RELAY and task.station[UPLOAD] == s
    return task.running and (sends or (task.stage <= SERVE and task.station[SERVE] == s))


@kernel
def set_failed(state: State, r: int, s: int, failed: bool, now_s: float) -> None:
    """Fail or restore a station. Only the devices whose tasks need it are advanced."""
    run, station = state.runs[r], state.stations[r, s]
    station.failed = failed
    station.failed_s += (run.slot_s - now_s) * (1 if failed else -1)
    for row in range(run.task_rows if failed else 0):
        task = state.tasks[r, row]
        if _needs(task, s):
            advance(state, r, task.device, task.device + 1, now_s)
            if _needs(task, s):
                task.fate = OUTAGE


@kernel
def set_present(state: State, first: int, present: np.ndarray) -> None:
    for r in range(state.runs.shape[0]):
        for i in range(len(present)):
            state.devices[r, first + i].present = present[i]


@kernel
def drop_cut_off(state: State, r: int, before_grants: bool) -> None:
    """End the marked tasks. Before a boundary's grants, what they held is free at once."""
    for row in range(state.runs[r].task_rows):
        task = state.tasks[r, row]
        if task.running:
            device = state.devices[r, task.device]
            lost = task.fate == OUTAGE or (task.stage == UPLOAD and task.link == NOWHERE)
            if lost or not device.present:
                end_task(state, r, task, OUTAGE if lost else COVERAGE, device.clock_s)
                unlink(state.tasks[r], device, row)
    if before_grants:
        for d in range(state.devices.shape[1]):
            while state.devices[r, d].waiting and not state.devices[r, d].present:
                drop_oldest(state, r, d, COVERAGE, 0.0)
        count_holdings_anew(state, r)


@kernel
def relink(
    state: State,
    first_run: int,
    first: int,
    at: int,
    position_m: np.ndarray,
    station: np.ndarray,
    distance_m: np.ndarray,
    mean_gain: np.ndarray,
    band: np.ndarray,
    cut_off: np.ndarray,
) -> int:
    """Before a slot opens, put devices in new places; arrays are (runs, slots, devices, ...).

    Returns 0 if all keep their stations in order, `CUT_OFF` if an upload has lost its station, and
    else 1. Runs with such an upload are marked in `cut_off`.
    """
    change = 0
    for run in range(station.shape[0]):
        r = first_run + run
        for i in range(station.shape[2]):
            device, links = state.devices[r, first + i], state.links[r, first + i]
            device.x_m, device.y_m = position_m[run, at, i, 0], position_m[run, at, i, 1]
            reordered = False
            for k in range(station.shape[3]):
                link = links[k]
                link.distance_m, link.mean_gain = (
                    distance_m[run, at, i, k],
                    mean_gain[run, at, i, k],
                )
                if link.station != station[run, at, i, k]:
                    link.station, reordered = station[run, at, i, k], True
                    link.band = band[link.station]
            if reordered:
                lost = _follow_upload(state.tasks[r], device, links[: state.runs[r].route_links])
                cut_off[r] |= lost
                change = max(change, CUT_OFF if lost else 1)
    return change


@inline
def _follow_upload(tasks: np.ndarray, device: Record, links: np.ndarray) -> bool:
    """Point a device's upload at its station's new place among the links; true if it has none."""
    row = device.first_task
    while row != NO_TASK:
        task = tasks[row]
        if task.stage == UPLOAD:
            for k in range(len(links)):
                if links[k].station == task.station[UPLOAD]:
                    task.link = k
                    return False
            task.link = NOWHERE
            return True
        row = task.next_task
    return False
