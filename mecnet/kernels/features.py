"""Each device's situation and choices as numbers from -1 to 1, for learners.

Choices are numbered as for `allocate`: wait, drop, local, then the routes. Costs are relative to
the task's cheapest choice, so the numbers mean the same in networks of any size and scale.
"""

import math

import numpy as np

from mecnet.kernels.admission import cpu_is_open, route_is_open
from mecnet.kernels.compiling import inline, kernel
from mecnet.kernels.estimating import free_share, free_shares
from mecnet.kernels.formulas import drop_cost
from mecnet.kernels.jobs import add_running_interference
from mecnet.kernels.planning import (
    Goal,
    Offer,
    Plan,
    can_wait,
    fading_now,
    goal_of,
    no_plan,
    offer_idle,
    offer_now,
    plan_local,
    plan_offload,
    station_price,
)
from mecnet.kernels.releases import cpu_free_at, find_releases
from mecnet.kernels.routes import route_at, route_count, route_exists
from mecnet.kernels.state import (
    COMPUTE,
    DROP,
    MACRO_TIER,
    NOWHERE,
    OFFLOAD,
    SERVE,
    WAIT,
    Record,
    State,
    record,
)
from mecnet.kernels.tuning import held_slots

DEVICE_FEATURES = (
    "has_task",
    "work",
    "time_left",
    "queue",
    "battery",
    "harvest",
    "cpu_busy",
    "radio_busy",
    "least_cost",
)
CHOICE_FEATURES = (
    "wait",
    "drop",
    "local",
    "macro",
    "extra_cost",
    "log_extra_cost",
    "delay",
    "energy",
    "held_slots",
    "upload",
    "crowding",
)
_EXTRA_COST, _LOG_EXTRA_COST, _DELAY, _ENERGY, _HELD_SLOTS, _UPLOAD, _CROWDING = range(4, 11)
_MACRO = 3

CHOICE = record(cost="f8", weight="f8", server="i8", expected="?")
# denied: what a slot of it would be worth, were it free
SERVER = record(load="f8", free_at="i8", denied="f8", interference_w="f8")


@kernel
def describe_choices(
    state: State,
    battery_price: np.ndarray,
    choices: np.ndarray,
    servers: np.ndarray,
    least_cost: np.ndarray,
    mask: np.ndarray,
    device_features: np.ndarray,
    choice_features: np.ndarray,
) -> None:
    """Fill the last four arrays, which must be zeroed, and `servers`. `choices` is scratch."""
    for r in range(mask.shape[0]):
        for server in servers[r]:
            server.load = server.denied = server.interference_w = 0.0
        add_running_interference(state, r, servers[r])
        find_releases(state, r, servers[r])
        for d in range(mask.shape[1]):
            device = state.devices[r, d]
            mask[r, d, WAIT] = True
            if device.waiting:
                goal = goal_of(state, r, d, battery_price[r, d], 0.0, math.inf)
                rows = choice_features[r, d]
                least_cost[r, d] = _plan_choices(state, r, d, goal, choices[d], servers[r], rows)
                _compare(choices[d], least_cost[r, d], servers[r], mask[r, d], rows)
            _describe_device(state.runs[r], device, least_cost[r, d], device_features[r, d])
        for d in range(mask.shape[1]):
            if state.devices[r, d].waiting:
                _describe_crowding(choices[d], least_cost[r, d], servers[r], choice_features[r, d])


@inline
def _squash(ratio: float) -> float:
    return 1.0 - 1.0 / (1.0 + ratio)


@inline
def _describe_device(run: Record, device: Record, least_cost: float, row: np.ndarray) -> None:
    if device.waiting:
        row[0] = 1.0
        row[1] = _squash(device.task_bits * device.cycles_per_bit / (device.cpu_hz * run.slot_s))
        row[2] = 1.0 - (run.slot - device.task_arrived_slot) * run.slot_s / device.deadline_s
        row[3] = _squash((device.waiting - 1) / 2)
        row[8] = max(
            math.log(least_cost / (drop_cost(device, device.task_bits) + least_cost)) / 5, -1.0
        )
    row[4] = 2 * device.battery_j / device.capacity_j - 1 if device.capacity_j < math.inf else 1.0
    row[5] = _squash(20 * device.harvest_j / device.capacity_j)
    row[6], row[7] = device.cpu_busy, device.radio_busy


@inline
def _note_plan(run: Record, goal: Goal, plan: Plan, choice: Record, row: np.ndarray) -> None:
    choice.cost, choice.server = plan.cost, NOWHERE
    if plan.cost < math.inf:
        row[_DELAY] = min(plan.seconds / goal.time_left_s, 1.0)
        row[_ENERGY] = min(plan.device_j / goal.max_energy_j, 1.0)
        row[_HELD_SLOTS] = _squash((held_slots(run, plan.seconds) - 1) / 4)
        row[_UPLOAD] = plan.upload_s / plan.seconds


@kernel
def _plan_choices(
    state: State,
    r: int,
    d: int,
    goal: Goal,
    choices: np.ndarray,
    servers: np.ndarray,
    rows: np.ndarray,
) -> float:
    """Cost each choice as if the task were alone, and return the least."""
    run, device = state.runs[r], state.devices[r, d]
    local = plan_local(device, goal, device.free_power_w)
    _note_plan(
        run,
        goal,
        local if cpu_is_open(device) else no_plan(math.inf),
        choices[COMPUTE],
        rows[COMPUTE],
    )
    choices[DROP].cost, choices[DROP].server = drop_cost(state.devices[r, d], goal.bits), NOWHERE
    least = min(choices[DROP].cost, choices[COMPUTE].cost)
    for number in range(route_count(state)):
        choice, route, plan = (
            choices[OFFLOAD + number],
            route_at(state, r, d, number),
            no_plan(math.inf),
        )
        if route_exists(state, r, d, number) and route_is_open(state, r, device, route):
            shares = free_shares(state, r, route)
            # Of last slot's interference, only that of the uploads which go on is sure to last.
            offer = offer_now(state, r, d, route, shares)
            lasting = Offer(*offer[:5], servers[route.first].interference_w, *offer[6:])
            plan = plan_offload(state, r, d, goal, route, lasting, math.inf)
        _note_plan(run, goal, plan, choice, rows[OFFLOAD + number])
        if plan.cost < math.inf:
            last = state.stations[r, route.last]
            serve_cost = (goal.time_price + station_price(last) * last.busy_power_w) * plan.serve_s
            choice.server, choice.weight = route.last, math.sqrt(serve_cost)
            rows[OFFLOAD + number, _MACRO] = last.tier == MACRO_TIER
            least = min(least, plan.cost)
    choices[WAIT].cost, choices[WAIT].server = math.inf, NOWHERE
    if can_wait(run, goal):
        slot_cost = goal.time_price * run.slot_s * device.waiting
        after_cpu = local.cost + slot_cost * cpu_free_at(state, r, device)
        after_server = _least_if_idle(state, r, d, goal, least, slot_cost, servers)
        choices[WAIT].cost = min(least + slot_cost, after_cpu, after_server)
    return max(abs(least), 1e-300)


@inline
def _least_if_idle(
    state: State, r: int, d: int, goal: Goal, least: float, slot_cost: float, servers: np.ndarray
) -> float:
    """The best that waiting for a server would bring; notes what its holders deny to this task."""
    best = math.inf
    for number in range(route_count(state)):
        route = route_at(state, r, d, number)
        if (
            route_exists(state, r, d, number)
            and free_share(state.resources[r, route.last, SERVE]) < 1
        ):
            offer = offer_idle(state, r, d, route, 1.0, fading_now(state, r, d, route))
            plan = plan_offload(state, r, d, goal, route, offer, least)
            if plan.cost < math.inf:
                per_slot = (least - plan.cost) / held_slots(state.runs[r], plan.seconds)
                servers[route.last].denied = max(servers[route.last].denied, per_slot)
                best = min(best, plan.cost + slot_cost * servers[route.last].free_at)
    return best


@inline
def _compare(
    choices: np.ndarray, least: float, servers: np.ndarray, mask: np.ndarray, rows: np.ndarray
) -> None:
    """Also guess the choice: the cheapest, given the guesses for the devices before this one."""
    cheapest, guess = math.inf, DROP
    for index, choice in enumerate(choices):
        mask[index], choice.expected = choice.cost < math.inf, False
        if mask[index]:
            extra = max(choice.cost / least - 1, -1.0)
            rows[index, _EXTRA_COST] = min(extra / 2, 1.0)
            rows[index, _LOG_EXTRA_COST] = min(math.log(1 + max(extra, 0.0)) / 4, 1.0)
            if index < OFFLOAD:
                rows[index, index] = 1.0
            crowded = choice.cost
            if choice.server != NOWHERE:
                crowded += 2 * servers[choice.server].load * choice.weight
            if index != WAIT and crowded < cheapest:
                cheapest, guess = crowded, index
    choices[guess].expected = True
    _add_load(choices, servers, 1.0)


@inline
def _add_load(choices: np.ndarray, servers: np.ndarray, sign: float) -> None:
    for choice in choices:
        if choice.expected and choice.server != NOWHERE:
            servers[choice.server].load += sign * choice.weight


@inline
def _describe_crowding(
    choices: np.ndarray, least: float, servers: np.ndarray, rows: np.ndarray
) -> None:
    """What sharing each server would cost a task, if the others chose as guessed."""
    _add_load(choices, servers, -1.0)
    for index, choice in enumerate(choices):
        if choice.server != NOWHERE:
            others = max(servers[choice.server].load, 0.0)
            rows[index, _CROWDING] = min(others * choice.weight / least / 2, 1.0)
    _add_load(choices, servers, 1.0)
