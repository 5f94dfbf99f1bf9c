"""Turning an action into requests, and deciding which tasks start."""

import math

import numpy as np

from mecnet.kernels.compiling import allocating, inline, kernel
from mecnet.kernels.formulas import age_s, frequency_within_hz
from mecnet.kernels.queues import dequeue, oldest_task
from mecnet.kernels.routes import Route, relays_by_radio, route_at, route_exists
from mecnet.kernels.stages import stage_work
from mecnet.kernels.state import (
    BY_AGENT,
    COMPUTE,
    DEVICE_TIER,
    DROP,
    ENERGY,
    LOCAL,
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
)
from mecnet.kernels.tasks import blank_task, drop_oldest


@kernel
def first_invalid(state: State, actions: np.ndarray) -> int:
    """The flat index of the first action with a NaN, an unknown mode or an unknown route, or -1.

    A device with no waiting task uses nothing of its action but `store_share`.
    """
    devices = state.devices.shape[1]
    for r in range(state.runs.shape[0]):
        for d in range(devices):
            action = actions[r, d]
            if math.isnan(action.store_share) or (
                state.devices[r, d].waiting and not is_valid(state, r, d, action)
            ):
                return r * devices + d
    return -1


@inline
def is_valid(state: State, r: int, d: int, action: Record) -> bool:
    # Magnitudes, since infinities of both signs are allowed and would add up to NaN.
    shares = abs(action.band_share) + abs(action.backhaul_share) + abs(action.server_share)
    rest = abs(action.cpu_hz) + abs(action.tx_power_w) + abs(action.relay_power_w)
    if math.isnan(shares + rest) or not WAIT <= action.mode <= OFFLOAD:
        return False
    return action.mode != OFFLOAD or route_exists(state, r, d, action.route)


@kernel
def admit_if_valid(state: State, actions: np.ndarray, known_valid: bool) -> int:
    """`first_invalid`, and `admit` if none is. In a small network a call costs more than both."""
    index = -1 if known_valid else first_invalid(state, actions)
    if index < 0:
        admit(state, actions)
    return index


@kernel
def admit(state: State, actions: np.ndarray) -> None:
    """Take valid `actions`, oldest task first, and queue the admitted at their resources."""
    devices = state.devices.shape[1]
    for r in range(state.runs.shape[0]):
        run, order = state.runs[r], state.order[r]
        turn = run.slot % devices
        requests = 0
        in_order = True
        for rank in range(devices):
            d = _device_at(rank, turn, devices)
            device, action = state.devices[r, d], actions[r, d]
            device.store_share = _clip(action.store_share, 1.0)
            if device.waiting and action.mode != WAIT:
                order[requests] = (device.task_arrived_slot - run.slot) * devices + rank
                in_order &= requests == 0 or order[requests - 1] < order[requests]
                requests += 1
        if not in_order:
            _sort(order[:requests])
        row = 1
        for key in order[:requests]:
            d = _device_at(key if key >= 0 else key % devices, turn, devices)
            while state.tasks[r, row].running:
                row += 1
            if _dispatch(state, r, d, actions[r, d], row):
                row += 1
                run.task_rows = max(run.task_rows, row)


@allocating
def _sort(keys: np.ndarray) -> None:
    keys.sort()


@inline
def _device_at(rank: int, turn: int, devices: int) -> int:
    return rank + turn - (devices if rank + turn >= devices else 0)


@inline
def _clip(value: float, most: float) -> float:
    return min(max(value, 0.0), most)


@inline
def _dispatch(state: State, r: int, d: int, action: Record, row: int) -> bool:
    device, task = state.devices[r, d], state.tasks[r, row]
    if action.mode == DROP:
        drop_oldest(state, r, d, BY_AGENT, 0.0)
        return False
    if not describe_request(state, r, d, action, task):
        return False
    if device.battery_j == 0:
        drop_oldest(state, r, d, ENERGY, 0.0)
        return False
    if not is_admissible(state, r, task):
        return False
    fit_device_budget(device, task)
    for stage in range(RESOURCES):
        if task.station[stage] != NOWHERE:
            _queue_request(state, r, row, stage)
    task.running = True
    task.next_task, device.first_task = device.first_task, row
    dequeue(state, r, d)
    return True


@inline
def describe_request(state: State, r: int, d: int, action: Record, task: Record) -> bool:
    """Fill `task` with the clipped request for a device's oldest task; false if it must wait."""
    run, device = state.runs[r], state.devices[r, d]
    blank_task(task, d, oldest_task(device), age_s(run, device.task_arrived_slot))
    task.started_slot = run.slot
    task.stage = LOCAL if action.mode == COMPUTE else UPLOAD
    task.work_left = stage_work(run, task, task.stage)
    if action.mode == COMPUTE:
        task.site = DEVICE_TIER
        task.cpu_hz = _clip(action.cpu_hz, device.cpu_hz)
        return task.cpu_hz > 0 and not device.cpu_busy
    route = route_at(state, r, d, action.route)
    task.link, task.uplink, task.path_m = route.link, route.uplink, route.path_m
    task.site = state.stations[r, route.last].tier
    task.tx_power_w = _clip(action.tx_power_w, device.tx_power_w)
    task.station[UPLOAD], task.share[UPLOAD] = route.first, _clip(action.band_share, 1.0)
    task.station[SERVE], task.share[SERVE] = route.last, _clip(action.server_share, 1.0)
    least = min(task.tx_power_w, task.share[UPLOAD], task.share[SERVE])
    if route.uplink != NOWHERE:
        task.station[RELAY], task.share[RELAY] = route.last, _clip(action.backhaul_share, 1.0)
        least = min(least, task.share[RELAY])
    if relays_by_radio(state, r, route):
        task.relay_power_w = _clip(action.relay_power_w, state.stations[r, route.first].tx_power_w)
        least = min(least, task.relay_power_w)
    return least > 0 and not device.radio_busy


@inline
def is_admissible(state: State, r: int, task: Record) -> bool:
    device = state.devices[r, task.device]
    if task.stage == LOCAL:
        return cpu_is_open(device)
    route = Route(task.link, task.uplink, task.station[UPLOAD], task.station[SERVE], task.path_m)
    return route_is_open(state, r, device, route)


@inline
def cpu_is_open(device: Record) -> bool:
    """Whether a local task could start now."""
    return not device.cpu_busy and (device.free_power_w > TOLERANCE or device.kappa == 0)


@inline
def route_is_open(state: State, r: int, device: Record, route: Route) -> bool:
    """Whether the radio, and every resource and power budget on the route, has something free."""
    last = state.stations[r, route.last]
    least = min(
        device.free_power_w,
        state.resources[r, route.first, UPLOAD].free_units,
        state.resources[r, route.last, SERVE].free_units,
        last.free_power_w if last.kappa > 0 else math.inf,
    )
    if route.uplink != NOWHERE:
        least = min(least, state.resources[r, route.last, RELAY].free_units)
    if relays_by_radio(state, r, route):
        least = min(least, state.stations[r, route.first].free_power_w)
    return least > TOLERANCE and not device.radio_busy


@inline
def fit_device_budget(device: Record, task: Record) -> None:
    """A device starts one task at a time, so scaling its new powers is clipping that task's."""
    if task.stage == UPLOAD:
        task.tx_power_w = min(task.tx_power_w, device.free_power_w)
    else:
        task.cpu_hz = frequency_within_hz(device.kappa, device.free_power_w, task.cpu_hz)


@inline
def units_asked(resource: Record, share: float) -> float:
    """What a request asks for, beyond the subcarrier that admission sets aside."""
    return max(share * resource.units - 1.0, 0.0) if resource.whole_units else share


@inline
def _queue_request(state: State, r: int, row: int, stage: int) -> None:
    task = state.tasks[r, row]
    resource = state.resources[r, task.station[stage], stage]
    resource.asked_units += units_asked(resource, task.share[stage])
    if resource.whole_units:
        resource.free_units -= 1.0
    task.next_request[stage] = NO_TASK
    if resource.first_request == NO_TASK:
        resource.first_request = row
    else:
        state.tasks[r, resource.last_request].next_request[stage] = row
    resource.last_request = row
