"""Fading per subcarrier: who gets which, and the rate with power water-filled across them.

The rows of `State.carriers` hold the fading of each device's route links, then that of each
station's uplinks, then for each station's two bands the task row last given each subcarrier.
"""

import math

import numpy as np

from mecnet.kernels.compiling import inline, kernel
from mecnet.kernels.formulas import rate_bps
from mecnet.kernels.state import NO_TASK, UPLOAD, Record, State

BANDS = 2  # of a station: those of UPLOAD and RELAY


@inline
def per_subcarrier(state: State) -> bool:
    return state.carriers.shape[2] > 0


@inline
def _fading_row(state: State, stage: int, node: int, k: int) -> int:
    links = state.runs[0].route_links
    if stage == UPLOAD:
        return node * links + k
    return state.devices.shape[1] * links + node * state.uplinks.shape[2] + k


@inline
def _task_fading_row(state: State, task: Record, stage: int) -> int:
    if stage == UPLOAD:
        return _fading_row(state, stage, task.device, task.link)
    return _fading_row(state, stage, task.station[UPLOAD], task.uplink)


@inline
def _holder_row(state: State, s: int, stage: int) -> int:
    return state.carriers.shape[1] - BANDS * (s + 1) + stage


@kernel
def open_subcarriers(state: State, stage: int, first: int, at: int, fading: np.ndarray) -> None:
    """Take `fading`, shaped (runs, slots, nodes, reach, subcarriers), for links or uplinks.

    A link's `gain` becomes the geometric mean over its band. On the whole band, the rate is at
    least that of a flat channel with this gain, so it is a figure to plan on.
    """
    links = state.links if stage == UPLOAD else state.uplinks
    for r in range(fading.shape[0]):
        for i in range(fading.shape[2]):
            for k in range(fading.shape[3]):
                link, row = links[r, first + i, k], _fading_row(state, stage, first + i, k)
                count = int(state.resources[r, link.station, stage].units)
                log_sum, product = 0.0, 1.0
                for n in range(count):
                    state.carriers[r, row, n] = fading[r, at, i, k, n]
                    product *= fading[r, at, i, k, n]
                    if not 1e-100 < product < 1e100:  # spares a logarithm per subcarrier
                        log_sum, product = log_sum + math.log(product), 1.0
                link.gain = link.mean_gain * math.exp((log_sum + math.log(product)) / count)


@kernel
def pick_subcarriers(state: State, r: int, s: int, stage: int) -> None:
    """The tasks that have just got their shares take turns, each at its best free subcarrier."""
    resource, tasks = state.resources[r, s, stage], state.tasks[r]
    holders, count = state.carriers[r, _holder_row(state, s, stage)], int(resource.units)
    for n in range(count):
        task = tasks[int(holders[n])]
        holds = task.running and task.stage <= stage and task.station[stage] == s
        if not holds or task.started_slot == state.runs[r].slot:  # or its row has a new task
            holders[n] = NO_TASK
    if np.rint(tasks[resource.first_request].share[stage] * count) == count:
        holders[:count] = resource.first_request  # nothing to choose
        return
    for turn in range(count):
        row, picked = resource.first_request, False
        while row != NO_TASK:
            task = tasks[row]
            if turn < np.rint(task.share[stage] * count):
                fading = state.carriers[r, _task_fading_row(state, task, stage)]
                best, highest = 0, -1.0
                for n in range(count):
                    if holders[n] == NO_TASK and fading[n] > highest:
                        best, highest = n, fading[n]
                holders[best], picked = row, True
            row = task.next_request[stage]
        if not picked:
            break


@inline
def subcarrier_rate_bps(state: State, r: int, task: Record, stage: int, snr: float) -> float:
    """Of a running task, whose whole power would give `snr` on one subcarrier without fading."""
    s = task.station[stage]
    band = state.resources[r, s, stage]
    fading = state.carriers[r, _task_fading_row(state, task, stage)]
    holders = state.carriers[r, _holder_row(state, s, stage), : int(band.units)]
    return _water_filled_bps(fading, holders, state.tasks[r], task, snr, band.size_hz / band.units)


@inline
def _holds(tasks: np.ndarray, row: float, task: Record) -> bool:
    """A device starts one task in a slot, so these two fields tell tasks apart."""
    holder = tasks[int(row)]
    return holder.running and (holder.device, holder.started_slot) == (
        task.device,
        task.started_slot,
    )


@kernel
def _water_filled_bps(
    fading: np.ndarray,
    holders: np.ndarray,
    tasks: np.ndarray,
    task: Record,
    snr: float,
    subcarrier_hz: float,
) -> float:
    """Subcarrier n gets `max(level - 1 / fading[n], 0)` of `snr`, and these add up to all of it.

    Leaving out the subcarriers above the level lowers it, so a few passes settle who is under.
    """
    level, under = math.inf, len(holders) + 1
    while True:
        floors, count = 0.0, 0
        for n in range(len(holders)):
            if fading[n] * level > 1 and _holds(tasks, holders[n], task):
                floors, count = floors + 1 / fading[n], count + 1
        if count == 0 or count >= under:
            break
        level, under = (snr + floors) / count, count
    total_bps = 0.0
    for n in range(len(holders)):
        if fading[n] * level > 1 and _holds(tasks, holders[n], task):
            total_bps += rate_bps(subcarrier_hz, fading[n] * level - 1)
    return total_bps
