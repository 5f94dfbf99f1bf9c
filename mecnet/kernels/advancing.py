"""Continuous time between boundaries.

Tasks hold their shares and a station never stops, so within a slot devices do not affect each
other. Each is walked on its own from one event to the next, which gives exact finishing times.
"""

from mecnet.kernels.compiling import inline, kernel
from mecnet.kernels.formulas import time_left_s
from mecnet.kernels.queues import next_due, queued_task, remove_queued
from mecnet.kernels.stages import next_stage, paying_station, stage_pace, stage_work
from mecnet.kernels.state import (
    COMPLETED,
    DEADLINE,
    DONE,
    ENERGY,
    IN_FLIGHT,
    NO_TASK,
    NOWHERE,
    TOLERANCE,
    Record,
    State,
)
from mecnet.kernels.tasks import drop_oldest, end_task, end_unstarted, unlink


@kernel
def advance(state: State, r: int, first: int, stop: int, until_s: float) -> None:
    """Bring run `r`'s devices from `first` to before `stop` to `until_s` into the slot."""
    for d in range(first, stop):
        device = state.devices[r, d]
        if device.clock_s < until_s:
            if device.waiting > 1:
                _wait_behind(state, r, d, until_s)
            if device.waiting:
                _wait(state, r, d, until_s)
            if device.first_task != NO_TASK:
                _work(state, r, device, until_s)
            device.clock_s = until_s


@kernel
def add_idle_helpers(state: State, r: int, s: int, more: int, now_s: float) -> None:
    """Change a server's speed within a slot. Only the devices that it serves are advanced."""
    row = state.stations[r, s].first_served
    while row != NO_TASK:
        task = state.tasks[r, row]
        advance(state, r, task.device, task.device + 1, now_s)
        row = task.next_served
    state.stations[r, s].idle_helpers += more


@inline
def _wait(state: State, r: int, d: int, until_s: float) -> None:
    """The oldest task, after those behind it: one that then takes its place is not due."""
    run, device = state.runs[r], state.devices[r, d]
    due_s = time_left_s(run, device, device.task_arrived_slot)
    device.cost += device.delay_price * (min(due_s, until_s) - device.clock_s)
    if due_s <= until_s + TOLERANCE * run.slot_s:
        drop_oldest(state, r, d, DEADLINE, min(due_s, until_s))


@kernel
def _wait_behind(state: State, r: int, d: int, until_s: float) -> None:
    run, device = state.runs[r], state.devices[r, d]
    place = next_due(state, r, d, NOWHERE, run.slot)
    while place != NOWHERE:
        task = queued_task(state.queue[r, place, d])
        due_s = time_left_s(run, task, task.arrived_slot)
        if due_s <= until_s + TOLERANCE * run.slot_s:
            device.cost += task.delay_price * (min(due_s, until_s) - device.clock_s)
            end_unstarted(state, r, d, task, DEADLINE, min(due_s, until_s))
            remove_queued(state, r, d, place)
        place = next_due(state, r, d, place, run.slot)
    device.cost += device.queue_delay_price * (until_s - device.clock_s)


@inline
def _set_pace(state: State, r: int, task: Record) -> None:
    task.speed, task.device_w, task.station_w = stage_pace(state, r, task, task.stage)
    task.stage_left_s = task.work_left / task.speed


@inline
def _work(state: State, r: int, device: Record, until_s: float) -> None:
    run, tasks = state.runs[r], state.tasks[r]
    instant_s = TOLERANCE * run.slot_s
    now_s = device.clock_s
    row = device.first_task
    while row != NO_TASK:  # fading, interference or helpers may have changed
        _set_pace(state, r, tasks[row])
        row = tasks[row].next_task

    while device.first_task != NO_TASK and now_s < until_s:
        step_s, power_w = until_s - now_s, 0.0
        row = device.first_task
        while row != NO_TASK:
            task = tasks[row]
            due_in_s = time_left_s(run, task, task.arrived_slot) - now_s
            step_s = min(step_s, task.stage_left_s, due_in_s)
            power_w += task.device_w
            row = task.next_task
        empties = power_w > 0 and device.battery_j <= power_w * (step_s + instant_s)
        if empties:
            step_s = min(step_s, device.battery_j / power_w)
        drawn_j = device.battery_j if empties else power_w * step_s
        device.battery_j -= drawn_j
        device.drawn_j += drawn_j
        now_s = until_s if step_s >= until_s - now_s else now_s + step_s

        row = device.first_task
        while row != NO_TASK:
            task = tasks[row]
            _progress(state, r, device, task, step_s)
            fate = _fate(state, r, device, task, now_s, instant_s)
            if fate != IN_FLIGHT:
                end_task(state, r, task, fate, now_s)
                unlink(tasks, device, row)
            row = task.next_task


@inline
def running_cost(
    state: State,
    r: int,
    task: Record,
    stage: int,
    seconds: float,
    device_j: float,
    station_j: float,
) -> float:
    """The cost of time and energy that a task spends in a stage."""
    cost = task.delay_price * seconds + state.devices[r, task.device].energy_price * device_j
    if station_j > 0:
        cost += state.stations[r, paying_station(task, stage)].energy_price * station_j
    return cost


@inline
def _progress(state: State, r: int, device: Record, task: Record, step_s: float) -> None:
    device_j, station_j = task.device_w * step_s, task.station_w * step_s
    cost = running_cost(state, r, task, task.stage, step_s, device_j, station_j)
    task.work_left -= task.speed * step_s
    task.stage_left_s -= step_s
    task.stage_s[task.stage] += step_s
    task.device_j += device_j
    task.cost += cost
    device.cost += cost
    if station_j > 0:
        task.station_j += station_j
        state.stations[r, paying_station(task, task.stage)].drawing_j += station_j


@inline
def _fate(
    state: State, r: int, device: Record, task: Record, now_s: float, instant_s: float
) -> int:
    """At one instant, finishing beats the deadline, which beats an empty battery."""
    run = state.runs[r]
    while task.stage_left_s <= instant_s:
        task.stage = next_stage(task, task.stage)
        if task.stage == DONE:
            return COMPLETED
        task.work_left = stage_work(run, task, task.stage)
        _set_pace(state, r, task)
    if time_left_s(run, task, task.arrived_slot) <= now_s + instant_s:
        return DEADLINE
    return ENERGY if device.battery_j == 0 and task.device_w > 0 else IN_FLIGHT
