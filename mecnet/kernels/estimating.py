"""What a choice would take, by the same stage formulas that run it."""

import math

import numpy as np

from mecnet.kernels.admission import describe_request, fit_device_budget, is_admissible, is_valid
from mecnet.kernels.advancing import running_cost
from mecnet.kernels.compiling import inline, kernel
from mecnet.kernels.formulas import age_s, drop_cost, server_speed_hz, time_left_s
from mecnet.kernels.granting import fit_station_budgets, share_if_alone
from mecnet.kernels.routes import Route, route_at, route_count, route_exists, route_has_failed
from mecnet.kernels.stages import next_stage, server_power_w, stage_pace, stage_work
from mecnet.kernels.state import (
    COMPLETED,
    DONE,
    DROP,
    NO_TASK,
    NOWHERE,
    OFFLOAD,
    RELAY,
    RESOURCES,
    SERVE,
    TOLERANCE,
    UPLOAD,
    WAIT,
    Record,
    State,
    record,
)

ESTIMATE = record(
    delay_s="f8", device_energy_j="f8", station_energy_j="f8", cost="f8", feasible="?"
)

ROUTE = record(
    index="i8",
    station="i8",
    server="i8",
    tier="i8",
    distance_m="f8",
    gain="f8",
    backhaul_gain="f8",
    interference_w="f8",
    free_band="f8",
    free_backhaul="f8",
    free_server="f8",
    server_hz="f8",
    relayed="?",
    failed="?",
    valid="?",
)


@kernel
def describe_routes(state: State, routes: np.ndarray) -> None:
    """Fill zeroed ROUTE rows, shaped (runs, devices, routes)."""
    for r in range(routes.shape[0]):
        for d in range(routes.shape[1]):
            for number in range(route_count(state)):
                _describe_route(state, r, d, number, routes[r, d, number])


@inline
def free_share(resource: Record) -> float:
    return resource.free_units / resource.units


@inline
def free_shares(state: State, r: int, route: Route) -> tuple[float, float, float]:
    """Of a route's band, backhaul and server."""
    return (
        free_share(state.resources[r, route.first, UPLOAD]),
        free_share(state.resources[r, route.last, RELAY]),
        free_share(state.resources[r, route.last, SERVE]),
    )


@inline
def _describe_route(state: State, r: int, d: int, number: int, row: Record) -> None:
    row.index, row.valid = number, route_exists(state, r, d, number)
    if not row.valid:
        row.station = row.server = row.tier = NOWHERE
        return
    route = route_at(state, r, d, number)
    last, server = state.stations[r, route.last], state.resources[r, route.last, SERVE]
    row.station, row.server, row.tier = route.first, route.last, last.tier
    row.distance_m, row.gain = route.path_m, state.links[r, d, route.link].gain
    row.interference_w = state.stations[r, route.first].interference_w
    row.free_band = free_share(state.resources[r, route.first, UPLOAD])
    row.free_server = free_share(server)
    row.server_hz = server_speed_hz(last, server.size_hz, state.devices[r, d].cycles_per_bit)
    row.relayed, row.failed = route.uplink != NOWHERE, route_has_failed(state, r, route)
    if row.relayed:
        row.backhaul_gain = state.uplinks[r, route.first, route.uplink].gain
        row.free_backhaul = free_share(state.resources[r, route.last, RELAY])


@kernel
def remaining(state: State, r: int, task: Record) -> tuple[float, float, float, float]:
    """Seconds, device joules, station joules and cost still to come, if nothing changes."""
    run = state.runs[r]
    seconds = device_j = station_j = cost = 0.0
    stage, work = task.stage, task.work_left
    while stage != DONE:
        speed, device_w, station_w = stage_pace(state, r, task, stage)
        if speed == 0:
            return math.inf, math.inf, math.inf, math.inf
        stage_s = work / speed
        seconds += stage_s
        device_j += device_w * stage_s
        station_j += station_w * stage_s
        cost += running_cost(
            state, r, task, stage, stage_s, device_w * stage_s, station_w * stage_s
        )
        stage = next_stage(task, stage)
        work = stage_work(run, task, stage)
    return seconds, device_j, station_j, cost


@inline
def spare_battery_j(state: State, r: int, d: int) -> float:
    """The charge that a device's running tasks will leave, counting on no harvest."""
    device = state.devices[r, d]
    spare_j, row = device.battery_j, device.first_task
    while row != NO_TASK and device.capacity_j < math.inf:
        spare_j -= remaining(state, r, state.tasks[r, row])[1]
        row = state.tasks[r, row].next_task
    return spare_j


@inline
def _not_started(state: State, r: int, d: int, mode: int, row: Record) -> None:
    run, device = state.runs[r], state.devices[r, d]
    row.feasible = False
    row.delay_s = row.device_energy_j = row.station_energy_j = row.cost = math.inf
    if device.waiting and mode == DROP:
        row.delay_s = age_s(run, device.task_arrived_slot)
        row.device_energy_j = row.station_energy_j = 0.0
        row.cost = device.delay_price * row.delay_s + drop_cost(device, device.task_bits)


@inline
def _project(state: State, r: int, task: Record, spare_j: float, row: Record) -> None:
    """The whole life of a task that is running, or is about to, at this boundary."""
    run = state.runs[r]
    seconds, device_j, station_j, cost = remaining(state, r, task)
    row.delay_s = age_s(run, task.arrived_slot) + seconds
    row.device_energy_j, row.station_energy_j = task.device_j + device_j, task.station_j + station_j
    row.cost = task.cost + cost
    in_time = seconds <= time_left_s(run, task, task.arrived_slot) + TOLERANCE * run.slot_s
    affordable = device_j <= max(spare_j, 0.0) * (1 + 1e-12)
    row.feasible = in_time and affordable and seconds < math.inf


@kernel
def estimate_one(state: State, r: int, d: int, action: Record, task: Record, row: Record) -> None:
    """Fill the ESTIMATE `row` as if no other device acted. `task` is scratch space."""
    device = state.devices[r, d]
    _not_started(state, r, d, action.mode, row)
    if not device.waiting or action.mode in (WAIT, DROP):
        return
    if action.mode == OFFLOAD and not route_exists(state, r, d, action.route):
        return
    if not describe_request(state, r, d, action, task) or not is_admissible(state, r, task):
        return
    fit_device_budget(device, task)
    if action.mode == OFFLOAD:
        for stage in range(RESOURCES):
            if task.station[stage] != NOWHERE:
                resource = state.resources[r, task.station[stage], stage]
                task.share[stage] = share_if_alone(resource, task.share[stage])
        fit_station_budgets(state, r, task, task.relay_power_w, server_power_w(state, r, task))
    _project(state, r, task, spare_battery_j(state, r, d), row)
    row.feasible &= device.battery_j > 0


@kernel
def estimate_valid(
    state: State, r: int, d: int, action: np.ndarray, scratch: np.ndarray, row: np.ndarray
) -> bool:
    """`estimate_one` on arrays of one record; false if the action is invalid."""
    if not is_valid(state, r, d, action[0]):
        return False
    estimate_one(state, r, d, action[0], scratch[0], row[0])
    return True


@kernel
def estimate_each(state: State, actions: np.ndarray, scratch: np.ndarray, rows: np.ndarray) -> None:
    """`estimate_one` for every device."""
    for r in range(rows.shape[0]):
        for d in range(rows.shape[1]):
            estimate_one(state, r, d, actions[r, d], scratch[0], rows[r, d])


@kernel
def estimate_played(
    before: State, after: State, actions: np.ndarray, started: np.ndarray, rows: np.ndarray
) -> None:
    """Estimates from a copy on which the slot was played; `started` holds its new tasks' rows."""
    for r in range(rows.shape[0]):
        for d in range(rows.shape[1]):
            row, task = rows[r, d], after.tasks[r, started[r, d]]
            if started[r, d] == NO_TASK:
                _not_started(before, r, d, actions[r, d].mode, row)
            elif task.running:
                spare_j = spare_battery_j(after, r, d) + remaining(after, r, task)[1]
                _project(after, r, task, spare_j, row)
            else:
                row.delay_s, row.cost, row.feasible = (
                    task.delay_s,
                    task.cost,
                    task.fate == COMPLETED,
                )
                row.device_energy_j, row.station_energy_j = task.device_j, task.station_j
