"""Sharing bands, servers and power budgets among admitted tasks, and setting them going."""

import numpy as np

from mecnet.kernels.admission import admit, units_asked
from mecnet.kernels.compiling import inline, kernel
from mecnet.kernels.stages import server_power_w, stage_pace
from mecnet.kernels.state import (
    NO_TASK,
    SERVE,
    TOLERANCE,
    UPLOAD,
    Record,
    State,
)
from mecnet.kernels.subcarriers import per_subcarrier, pick_subcarriers


@kernel
def grant(state: State, actions: np.ndarray) -> None:
    """All of a boundary's grants for valid `actions`, in the order that the processes keep."""
    admit(state, actions)
    share_out(state, 0, state.stations.shape[1], UPLOAD, SERVE)
    launch(state)


@kernel
def share_out(state: State, first: int, stop: int, first_stage: int, last_stage: int) -> None:
    """Grant the resources of some stages at the stations from `first` to before `stop`."""
    for r in range(state.runs.shape[0]):
        for s in range(first, stop):
            for stage in range(first_stage, last_stage + 1):
                resource = state.resources[r, s, stage]
                if resource.first_request == NO_TASK:
                    continue
                scale = 1.0
                if resource.asked_units > resource.free_units:
                    scale = resource.free_units / resource.asked_units
                if resource.whole_units:
                    _grant_subcarriers(state.tasks[r], resource, stage, scale)
                    if per_subcarrier(state):
                        pick_subcarriers(state, r, s, stage)
                else:
                    _grant_fractions(state.tasks[r], resource, stage, scale)
                resource.first_request, resource.asked_units = NO_TASK, 0.0


@inline
def _grant_fractions(tasks: np.ndarray, resource: Record, stage: int, scale: float) -> None:
    row = resource.first_request
    while row != NO_TASK:
        tasks[row].share[stage] *= scale
        row = tasks[row].next_request[stage]
    resource.free_units -= scale * resource.asked_units


@inline
def _round_down(units: float) -> float:
    return np.floor(units + TOLERANCE)


@inline
def _grant_subcarriers(tasks: np.ndarray, resource: Record, stage: int, scale: float) -> None:
    spare = _round_down(scale * resource.asked_units)
    resource.free_units -= spare
    row = resource.first_request
    while row != NO_TASK:
        task = tasks[row]
        wanted = scale * units_asked(resource, task.share[stage])
        whole = _round_down(wanted)
        task.share[stage], task.remainder = (1.0 + whole) / resource.units, wanted - whole
        spare -= whole
        row = task.next_request[stage]
    for _ in range(int(spare)):
        best = row = resource.first_request
        while row != NO_TASK:
            if tasks[row].remainder > tasks[best].remainder + TOLERANCE:
                best = row
            row = tasks[row].next_request[stage]
        task = tasks[best]
        task.share[stage] = (np.rint(task.share[stage] * resource.units) + 1.0) / resource.units
        task.remainder = -1.0


@inline
def share_if_alone(resource: Record, share: float) -> float:
    """What a request gets from a resource with something free, if nobody else asks."""
    if not resource.whole_units:
        return min(share, resource.free_units)
    extra = min(units_asked(resource, share), resource.free_units - 1.0)
    return (1.0 + _round_down(extra)) / resource.units


@kernel
def launch(state: State) -> None:
    """Fit new tasks into the stations' power budgets, and fix this slot's interference."""
    for r in range(state.runs.shape[0]):
        run = state.runs[r]
        if run.station_budgets:
            _fit_station_budgets(state, r)
        for s in range(state.stations.shape[1]):
            state.stations[r, s].interference_w = 0.0
        for row in range(run.task_rows):
            task = state.tasks[r, row]
            if not task.running or task.stage > SERVE:
                continue
            server = state.stations[r, task.station[SERVE]]
            task.next_served, server.first_served = server.first_served, row
            if run.interference and task.stage == UPLOAD:
                for k in range(state.links.shape[2]):
                    station = state.stations[r, state.links[r, task.device, k].station]
                    gain = interfering_gain(state, r, task.device, task.link, k)
                    station.interference_w += task.tx_power_w * gain


@inline
def interfering_gain(state: State, r: int, d: int, used: int, other: int) -> float:
    """The gain with which an upload on a device's link `used` disturbs the station of `other`."""
    link = state.links[r, d, other]
    if other == used or link.band != state.links[r, d, used].band:
        return 0.0
    return link.mean_gain if per_subcarrier(state) else link.gain


@kernel
def count_slow_stations(
    state: State, min_rate_bps: np.ndarray, total_bps: np.ndarray, counts: np.ndarray
) -> None:
    """After `launch`, count by run the stations with a floor and an upload, then those below it.

    `total_bps` is scratch space, by station.
    """
    for r in range(state.runs.shape[0]):
        total_bps[:] = -1.0
        for row in range(state.runs[r].task_rows):
            task = state.tasks[r, row]
            if task.running and task.stage == UPLOAD and min_rate_bps[task.station[UPLOAD]] > 0:
                s = task.station[UPLOAD]
                total_bps[s] = max(total_bps[s], 0.0) + stage_pace(state, r, task, UPLOAD)[0]
        for s in range(len(total_bps)):
            counts[0, r] += total_bps[s] >= 0
            counts[1, r] += 0 <= total_bps[s] < min_rate_bps[s]


@inline
def _is_new_upload(run: Record, task: Record) -> bool:
    return task.running and task.stage == UPLOAD and task.started_slot == run.slot


@inline
def _fit_station_budgets(state: State, r: int) -> None:
    run = state.runs[r]
    for s in range(state.stations.shape[1]):
        state.stations[r, s].asked_power_w = 0.0
    for row in range(run.task_rows):
        task = state.tasks[r, row]
        if _is_new_upload(run, task):
            state.stations[r, task.station[UPLOAD]].asked_power_w += task.relay_power_w
            state.stations[r, task.station[SERVE]].asked_power_w += server_power_w(state, r, task)
    for row in range(run.task_rows):
        task = state.tasks[r, row]
        if _is_new_upload(run, task):
            relay_w = state.stations[r, task.station[UPLOAD]].asked_power_w
            server_w = state.stations[r, task.station[SERVE]].asked_power_w
            fit_station_budgets(state, r, task, relay_w, server_w)


@inline
def fit_station_budgets(
    state: State, r: int, task: Record, asked_at_first_w: float, asked_at_last_w: float
) -> None:
    """Scale a task's relay power and server share, given all that is asked of each station."""
    first, last = state.stations[r, task.station[UPLOAD]], state.stations[r, task.station[SERVE]]
    if task.relay_power_w > 0 and asked_at_first_w > first.free_power_w:
        task.relay_power_w *= first.free_power_w / asked_at_first_w
    if last.kappa > 0 and asked_at_last_w > last.free_power_w:
        task.share[SERVE] *= (last.free_power_w / asked_at_last_w) ** (1 / 3)
