"""What holding a server costs later tasks, from schedules of forecast arrivals.

Each run has a timeline of forecast tasks, with their costs and durations on a few servers. Windows
of it are scheduled once for every slot until which a server might be held, from the servers'
present state, and the differences in cost are the tolls.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from mecnet_agents.forecasts import (
    LINKS,
    NEW_TASK,
    mean_samples,
    new_goal,
    plan_sample,
    samples_from,
    tasks_of,
)
from mecnet_agents.workspace import Workspace

import mecnet
from mecnet import kernels
from mecnet.kernels import NOWHERE, SERVE, Record, State

_SERVERS = 4  # per forecast task
_MOST_WINDOWS, _FEWEST_WINDOWS = 64, 16
_EFFORT = 100_000  # placements of a forecast task, per decision

FORECAST = kernels.record(
    slot="i8",
    device="i8",
    else_cost="f8",
    cycles_per_bit="f8",
    delay_price="f8",
    wait_price="f8",  # per slot
    deadline_slots="f8",
    servers="i8",
    server=("i8", _SERVERS),
    # Apart from serving, whose time depends on the helpers.
    other_cost=("f8", _SERVERS),
    other_s=("f8", _SERVERS),
    serve_cycles=("f8", _SERVERS),  # over the share
    # With the helpers that are idle now.
    cost=("f8", _SERVERS),
    slots=("i8", _SERVERS),
)


class Futures(NamedTuple):
    tasks: np.ndarray  # FORECAST (runs, tasks), by slot
    first: np.ndarray  # (runs, windows + 1): where each window's tasks begin
    free_at: np.ndarray  # (stations,): scratch
    terminal: float  # 1 if holding a server beyond the horizon counts, else 0


def draw_futures(
    obs: mecnet.Observation,
    work: Workspace,
    rngs: Sequence[np.random.Generator],
    horizon: int,
    paper: bool,
) -> Futures:
    """With `paper`, one window with mean tasks at even intervals. A large network gets none."""
    scenario, state, slots = obs.network.scenario, obs.state, horizon - 1
    probability = state.devices["probability"][0] * obs.network.presence
    stations = len(work.sites)
    placements = max(probability.sum() * slots, stations) * stations * horizon
    windows = min(int(_EFFORT / max(placements, 1)), _MOST_WINDOWS)
    lasting = any(
        scenario.workload(name).deadline_s.max() > scenario.slot for name in scenario.devices
    )
    if windows < _FEWEST_WINDOWS or not (slots and stations and lasting):
        windows = 0
    elif paper:
        windows = 1
    timelines = [_timeline(probability, windows * slots, None if paper else rng) for rng in rngs]
    tasks = np.zeros((len(rngs), max(len(slot) for slot, _ in timelines)), FORECAST)
    first = np.zeros((len(rngs), windows + 1), np.int64)
    for r, (slot, device) in enumerate(timelines if windows else ()):
        own = tasks[r, : len(slot)]
        own["slot"], own["device"] = 1 + slot % slots, device
        first[r] = np.searchsorted(slot, np.arange(windows + 1) * slots)
        samples = mean_samples(len(own))
        if not paper:
            samples = samples_from(scenario, rngs[r].random((len(own), 1 + 2 * LINKS)))
        new = np.zeros(len(own), NEW_TASK)
        for name, members in obs.network.device_groups.items():
            mine = (members.start <= device) & (device < members.stop)
            new[mine] = tasks_of(scenario, name, samples[mine])
        _plan_tasks(state, r, work.terms, samples, new, own)
    return Futures(tasks, first, np.zeros(stations, np.int64), float(not paper))


def _timeline(
    probability: np.ndarray, slots: int, rng: np.random.Generator | None
) -> tuple[np.ndarray, ...]:
    """The slots and devices of arrivals: drawn, or without `rng` evenly spaced."""
    if rng is not None:
        return np.nonzero(rng.random((slots, len(probability))) < probability)
    phase = np.arange(len(probability)) / len(probability)
    return np.nonzero(
        np.diff(np.floor(np.outer(np.arange(slots + 1), probability) + phase), axis=0)
    )


@kernels.kernel
def _plan_tasks(
    state: State,
    r: int,
    terms: np.ndarray,
    samples: np.ndarray,
    new: np.ndarray,
    tasks: np.ndarray,
) -> None:
    run = state.runs[r]
    for i, task in enumerate(tasks):
        d, device = task.device, state.devices[r, task.device]
        goal = new_goal(device, terms[r, d], new[i], 0.0)
        local = kernels.plan_local(device, goal, device.power_budget_w)
        task.else_cost = min(new[i].drop_cost, local.cost)
        task.cycles_per_bit, task.delay_price = new[i].cycles_per_bit, goal.time_price
        task.wait_price = goal.time_price * run.slot_s
        task.deadline_slots = goal.time_left_s / run.slot_s
        for number in range(kernels.route_count(state)):
            s, place = kernels.route_at(state, r, d, number).last, 0
            while place < task.servers and task.server[place] != s:
                place += 1
            if place == _SERVERS:
                continue
            to_beat = task.cost[place] if place < task.servers else task.else_cost
            plan = plan_sample(state, r, d, goal, number, samples[i], 1.0, to_beat)
            if plan.cost < math.inf:
                task.servers = max(task.servers, place + 1)
                task.server[place], task.cost[place] = s, plan.cost
                task.other_cost[place] = plan.cost - goal.time_price * plan.serve_s
                task.other_s[place] = plan.seconds - plan.serve_s
                task.serve_cycles[place] = plan.serve_s * _speed_hz(state, r, s, task)


@kernels.inline
def _speed_hz(state: State, r: int, s: int, task: Record) -> float:
    cpu_hz = state.resources[r, s, SERVE].size_hz
    return kernels.server_speed_hz(state.stations[r, s], cpu_hz, task.cycles_per_bit)


@kernels.inline
def _bring_up_to_date(state: State, r: int, task: Record) -> None:
    for place in range(task.servers):
        serve_s = task.serve_cycles[place] / _speed_hz(state, r, task.server[place], task)
        task.cost[place] = task.other_cost[place] + task.delay_price * serve_s
        task.slots[place] = kernels.held_slots(state.runs[r], task.other_s[place] + serve_s)


@kernels.inline
def _schedule(tasks: np.ndarray, slot_value: np.ndarray, futures: Futures, horizon: int) -> float:
    """The cost of a window in which each task takes what is cheapest at the slots' mean values."""
    total, free_at = 0.0, futures.free_at
    for task in tasks:
        least, cost, chosen, until = task.else_cost, task.else_cost, NOWHERE, 0
        for place in range(task.servers):
            s, slots = task.server[place], task.slots[place]
            waited = max(free_at[s] - task.slot, 0)
            own = task.cost[place] + waited * task.wait_price
            priced = own + slot_value[s] * (slots - (waited == 0))
            if priced < least and waited + slots < task.deadline_slots + 1:
                least, chosen, until = priced, s, task.slot + waited + slots
                cost = own + futures.terminal * slot_value[s] * min(max(until - horizon, 0), slots)
        if chosen != NOWHERE:
            free_at[chosen] = until
        total += cost
    return total


@kernels.kernel
def set_tolls(state: State, r: int, work: Workspace, futures: Futures, horizon: int) -> None:
    """Within the horizon, replace the tolls that `survey_servers` took from the mean values."""
    windows, stations = futures.first.shape[1] - 1, len(work.outlook)
    for task in futures.tasks[r, : futures.first[r, windows]]:
        _bring_up_to_date(state, r, task)
    for s in range(stations):
        before, mean_toll = math.nan, work.slot_value[r, s]
        for until in range(1, work.tolls.shape[1]):
            step = mean_toll * (futures.terminal if until > horizon else 1.0)
            if windows and work.outlook[s].free_at <= until <= horizon:
                total = 0.0
                for window in range(windows):
                    for other in range(stations):
                        futures.free_at[other] = (
                            until if other == s else work.outlook[other].free_at
                        )
                    tasks = futures.tasks[
                        r, futures.first[r, window] : futures.first[r, window + 1]
                    ]
                    total += _schedule(tasks, work.slot_value[r], futures, horizon)
                if not math.isnan(before):
                    step = max(total - before, 0.0) / windows
                before = total
            work.tolls[s, until] = work.tolls[s, until - 1] + step if until > 1 else 0.0
