"""The end of a slot: batteries are charged, resources released, and the books kept."""

import math

import numpy as np

from mecnet.kernels.advancing import advance
from mecnet.kernels.compiling import inline, kernel
from mecnet.kernels.formulas import cpu_power_w
from mecnet.kernels.stages import server_power_w
from mecnet.kernels.state import (
    DEVICE_TIER,
    LOCAL,
    NO_TASK,
    NOWHERE,
    RELAY,
    RESOURCES,
    SERVE,
    TOLERANCE,
    UPLOAD,
    Record,
    State,
)

_CHUNK = 256  # devices advanced and then settled while they are still in the cache


@kernel
def close_slot(state: State) -> bool:
    """Advance every run to the next boundary. True if the next slot needs `State.with_room`."""
    devices = state.devices.shape[1]
    cramped = False
    for r in range(state.runs.shape[0]):
        run = state.runs[r]
        books = state.slots[r, run.slot % state.slots.shape[1]]
        _clear(books)
        busy = False
        for first in range(0, devices, _CHUNK):
            stop = min(first + _CHUNK, devices)
            advance(state, r, first, stop, run.slot_s)
            for d in range(first, stop):
                _settle_device(run, state.devices[r, d], books)
                busy |= state.devices[r, d].first_task != NO_TASK
        for s in range(state.stations.shape[1]):
            _settle_station(state, r, s, books)
        run.task_rows *= busy  # spares a pass over the rows where every task has ended
        books.running = _hold_resources(state, r)
        if run.slot >= run.warmup:
            run.cost += books.cost
            run.harvested_j += books.harvested_j
            run.stored_j += books.stored_j
            run.grid_j += books.grid_j
        run.slot += 1
        rows, log_rows = state.tasks.shape[1], state.log.shape[1]
        cramped |= 1 + devices + books.running > rows
        cramped |= 0 < log_rows < run.log_rows + rows + books.waiting + run.most_arrivals
    return cramped


@inline
def _clear(books: Record) -> None:
    books.arrived = books.completed = books.dropped = books.waiting = books.idle_helpers = 0
    books.cost = books.energy_j = books.harvested_j = books.stored_j = books.grid_j = 0.0
    books.device_battery_j = books.station_battery_j = 0.0


@inline
def _settle_energy(run: Record, node: Record, tier: int, kept_j: float, books: Record) -> float:
    """Book a node's energy and charge its battery. Returns the charge; 0 on mains power."""
    books.energy_j += node.drawn_j
    if run.slot >= run.warmup:
        run.drawn_j[tier] += node.drawn_j
    if node.capacity_j == math.inf:
        books.grid_j += node.drawn_j
        return 0.0
    charged_j = min(node.capacity_j, node.battery_j + kept_j)
    node.stored_j, node.battery_j = charged_j - node.battery_j, charged_j
    books.harvested_j += node.harvest_j
    books.stored_j += node.stored_j
    return charged_j


@inline
def _settle_device(run: Record, device: Record, books: Record) -> None:
    kept_j = device.store_share * device.harvest_j
    books.device_battery_j += _settle_energy(run, device, DEVICE_TIER, kept_j, books)
    books.cost += device.cost
    books.arrived += device.arrived
    books.completed += device.completed
    books.dropped += device.dropped
    books.waiting += device.waiting
    device.clock_s = 0.0
    _free_device(device)


@inline
def _free_device(device: Record) -> None:
    device.cpu_busy = device.radio_busy = False
    device.free_power_w = device.power_budget_w


@inline
def _settle_station(state: State, r: int, s: int, books: Record) -> None:
    run, station = state.runs[r], state.stations[r, s]
    static_j = station.static_power_w * max(run.slot_s - station.failed_s, 0.0)
    if run.slot >= run.warmup:
        run.failed_s += station.failed_s
    station.failed_s = run.slot_s * station.failed
    station.drawn_j, station.drawing_j = station.drawing_j + static_j, 0.0
    station.grid_j = max(station.drawn_j - station.battery_j, 0.0)
    station.battery_j = max(station.battery_j - station.drawn_j, 0.0)
    books.station_battery_j += _settle_energy(run, station, station.tier, station.harvest_j, books)
    books.grid_j += station.grid_j
    books.cost += station.energy_price * static_j + station.grid_price * station.grid_j
    books.idle_helpers += station.idle_helpers
    station.first_served = NO_TASK
    _free_station(state, r, s)


@inline
def _free_station(state: State, r: int, s: int) -> None:
    station = state.stations[r, s]
    station.free_power_w = station.power_budget_w
    for stage in range(RESOURCES):
        resource = state.resources[r, s, stage]
        resource.free_units = 0.0 if station.failed else resource.units


@kernel
def count_holdings_anew(state: State, r: int) -> None:
    """For when tasks end or stations change on a boundary, after its slot has closed."""
    for d in range(state.devices.shape[1]):
        _free_device(state.devices[r, d])
    for s in range(state.stations.shape[1]):
        _free_station(state, r, s)
    _hold_resources(state, r)


@inline
def _hold_resources(state: State, r: int) -> int:
    """Take what running tasks hold from what is free, and count them.

    Counting afresh at each boundary, rather than giving back, lets no rounding error build up.
    """
    run = state.runs[r]
    rows, run.task_rows, running = run.task_rows, 0, 0
    for row in range(rows):
        task = state.tasks[r, row]
        if not task.running:
            continue
        run.task_rows, running = row + 1, running + 1
        device = state.devices[r, task.device]
        if task.stage == LOCAL:
            device.cpu_busy = True
            device.free_power_w -= cpu_power_w(device.kappa, task.cpu_hz)
        if task.stage == UPLOAD:
            device.radio_busy = True
            device.free_power_w -= task.tx_power_w
        if task.stage <= RELAY:
            state.stations[r, task.station[UPLOAD]].free_power_w -= task.relay_power_w
        if task.stage <= SERVE:
            state.stations[r, task.station[SERVE]].free_power_w -= server_power_w(state, r, task)
        for stage in range(task.stage, RESOURCES):
            if task.station[stage] != NOWHERE:
                resource = state.resources[r, task.station[stage], stage]
                held = task.share[stage] * resource.units
                resource.free_units -= np.rint(held) if resource.whole_units else held
                if resource.free_units <= TOLERANCE:
                    resource.free_units = 0.0
    return running
