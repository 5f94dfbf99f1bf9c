"""What charge is worth to each device over a horizon, by dynamic programming on forecasts.

Forecasts do not change with time, so the programme is solved once, for every level of charge.
Devices in like circumstances share a solution: that of the most similar device in a few trial
networks. These are the same for every run, so a batch shares them and no run depends on it.

The terminal value treats the battery as a diffusion. At a price λ, a device that takes its cheapest
option has a priced cost φ(λ) per slot, net of its income, and its charge varies by σ²(λ). The right
price at level B then solves `g = φ(λ) - σ²(λ) λ'(B) / 2` with `λ(full) = 0`, where the average cost
g is such that the price reaches its ceiling just as the battery empties.
"""

import math
from typing import NamedTuple

import numpy as np
from mecnet_agents.choosing import RIVALRY
from mecnet_agents.forecasts import even_samples, mean_samples, new_goal, plan_sample, tasks_of
from mecnet_agents.workspace import PRICE_POINTS
from scipy.spatial import KDTree

import mecnet
from mecnet import kernels
from mecnet.kernels import Record, State

_LEVELS = 65  # spaced as squares, since the value bends most near empty
_PRICES, _PRICE_RANGE = 24, 1e-6
_TRIAL_DEVICES, _MOST_TRIAL_RUNS = 640, 64
_USABLE = 0.6  # of a server's time, since it is held while tasks upload
_INTERFERENCE = 1.0  # expected, in multiples of the noise, where there can be any


class BatteryValues(NamedTuple):
    row: np.ndarray  # (runs, devices); -1 on mains power
    cost_to_go: np.ndarray  # (rows, levels): from the next boundary on


def battery_values(
    obs: mecnet.Observation, terms: np.ndarray, horizon: int, paper: bool
) -> BatteryValues:
    """With `paper`, the future is taken to be its mean, and nothing counts after the horizon."""
    scenario, state = obs.network.scenario, obs.state
    samples, share = (
        mean_samples(1) if paper else even_samples(scenario),
        _expected_share(state, obs.network.presence),
    )
    if scenario.radio.interference and obs.shape[1] > 1 and state.links.shape[2] > 1:
        samples["fading"] /= 1 + _INTERFERENCE
    if not paper:  # in an overloaded network, only some tasks find a server
        samples["fading"][np.arange(len(samples)) * math.e % 1 >= _room(scenario)] = 0.0
    row, tables = np.full(obs.shape, -1), [np.empty((0, _LEVELS))]
    if any(group.battery for group in scenario.devices.values()):
        trial = _trial_networks(scenario)
        trial_share = _expected_share(trial, obs.network.presence)
    for name, members in obs.network.device_groups.items():
        if scenario.devices[name].battery:
            known = _traits(trial, trial_share, members)
            rows, examples = _most_similar(_traits(state, share, members), known)
            examples[:, 1] += members.start
            row[:, members] = rows + sum(map(len, tables))
            tables.append(np.zeros((len(examples), _LEVELS)))
            programme = _Programme.of(obs, name, samples, paper)
            _solve(trial, terms[0], examples, trial_share, programme, horizon, tables[-1])
    return BatteryValues(row, np.concatenate(tables))


class _Programme(NamedTuple):
    samples: np.ndarray
    tasks: np.ndarray
    prices: np.ndarray
    harvest_j: float
    harvest_spread_j: float
    income_j: float
    paper: bool

    @classmethod
    def of(cls, obs: mecnet.Observation, name: str, samples: np.ndarray, paper: bool) -> _Programme:
        scenario = obs.network.scenario
        group = scenario.devices[name]
        mean_j, spread_j = scenario.harvest_moments_j(group)
        assert group.battery
        earned_j = max(scenario.income_j(group), 1e-30)
        workload, capacity = scenario.workload(name), group.battery.capacity
        drop_cost = workload.drop_cost(workload.high["size"]).max() + 1e-30
        ceiling = (
            10
            * drop_cost
            / min(earned_j, capacity if isinstance(capacity, float) else capacity.low)
        )
        prices = np.r_[0, np.geomspace(ceiling * _PRICE_RANGE, ceiling, _PRICES - 1)]
        tasks = tasks_of(scenario, name, samples)
        return cls(samples, tasks, prices, mean_j, 0.0 if paper else spread_j, earned_j, paper)


def _room(scenario: mecnet.Scenario) -> float:
    """The servers' usable speed over the work that arrives."""
    speed_hz = 0.0
    for stations in scenario.stations.values():
        helpers = stations.helpers
        helping_hz = helpers.count * helpers.availability * helpers.cpu if helpers else 0.0
        cpu = stations.server.cpu
        speed_hz += stations.size * ((cpu if isinstance(cpu, float) else cpu.mean) + helping_hz)
    demand_hz = scenario.demand_hz
    return _USABLE * speed_hz / demand_hz if demand_hz else math.inf


def _expected_share(state: State, presence: np.ndarray) -> np.ndarray:
    """Of its station, for each device, given the arrivals of the others that are nearest to it."""
    share = np.ones(state.devices.shape)
    for r in range(len(share) if state.links.shape[2] else 0):
        home, probability = (
            state.links["station"][r, :, 0],
            state.devices["probability"][r] * presence,
        )
        share[r] /= 1 + RIVALRY * (np.bincount(home, probability)[home] - probability)
    return share


def _trial_networks(scenario: mecnet.Scenario) -> State:
    runs = min(math.ceil(_TRIAL_DEVICES / scenario.device_count), _MOST_TRIAL_RUNS)
    quiet = scenario.replace(processes=()) if scenario.processes else scenario
    return mecnet.Simulation(quiet, seed=0, runs=runs, namespace="training").observe().state


def _traits(state: State, share: np.ndarray, members: slice) -> np.ndarray:
    """Shaped (runs, devices, traits), in steps that are each worth another solution."""
    gains = state.links["mean_gain"][:, members, :2] + 1e-300
    steps = np.log(gains) * np.array([5, 1])[: gains.shape[2]]
    own = [
        state.devices[name][:, members] + 1e-300 for name in ("capacity_j", "cpu_hz", "tx_power_w")
    ]
    return np.dstack([np.log(share[:, members]) * 3, steps, *np.log(own) * 3])


def _most_similar(traits: np.ndarray, known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each device's row among some examples, and those as (run, device) of `known`."""
    flat = known.reshape(-1, known.shape[2])
    distinct = np.unique(np.rint(flat), axis=0, return_index=True)[1]
    used, rows = np.unique(KDTree(flat[distinct]).query(traits)[1], return_inverse=True)
    return rows.reshape(traits.shape[:2]), np.c_[np.divmod(distinct[used], known.shape[1])]


@kernels.allocating
def _solve(
    state: State,
    terms: np.ndarray,
    examples: np.ndarray,
    share: np.ndarray,
    programme: _Programme,
    horizon: int,
    cost_to_go: np.ndarray,
) -> None:
    costs, joules = np.empty((2, len(programme.samples), _PRICES + 1))
    scratch = np.empty((3, _LEVELS))
    for row in range(len(examples)):
        r, d = examples[row, 0], examples[row, 1]
        device = state.devices[r, d]
        _list_choices(state, r, d, terms[d], share[r, d], programme, costs, joules)
        if not programme.paper:
            _terminal_value(device, programme, costs, joules, scratch, cost_to_go[row])
        for _ in range(horizon - 1):
            _step_back(device, programme, costs, joules, scratch[0], cost_to_go[row])


@kernels.kernel
def _list_choices(
    state: State,
    r: int,
    d: int,
    terms: Record,
    share: float,
    programme: _Programme,
    costs: np.ndarray,
    joules: np.ndarray,
) -> None:
    """The plain cost and the energy of each sample's best option at each price; last, of a drop."""
    device = state.devices[r, d]
    for m, sample in enumerate(programme.samples):
        drop_cost = programme.tasks[m].drop_cost
        costs[m, _PRICES], joules[m, _PRICES] = drop_cost, 0.0
        for j, price in enumerate(programme.prices):
            goal = new_goal(device, terms, programme.tasks[m], price)
            least, spent_j = drop_cost, 0.0
            for number in range(-1, kernels.route_count(state)):
                if number < 0:
                    plan = kernels.plan_local(device, goal, device.power_budget_w)
                else:
                    plan = plan_sample(state, r, d, goal, number, sample, share, least)
                if plan.cost < least:
                    least, spent_j = plan.cost, plan.device_j
            costs[m, j], joules[m, j] = least - price * spent_j, spent_j


@kernels.kernel
def _terminal_value(
    device: Record,
    programme: _Programme,
    costs: np.ndarray,
    joules: np.ndarray,
    scratch: np.ndarray,
    cost_to_go: np.ndarray,
) -> None:
    """Each step in price takes `σ² Δλ / 2 (g - φ)` of the battery; bisect g until they fit."""
    phi, mass, prices = scratch[0], scratch[1], programme.prices
    top, total = -math.inf, 0.0
    for j in range(_PRICES - 1):
        cost = spend_j = square = 0.0
        for m, sample in enumerate(programme.samples):
            for k in range(j, j + 2):
                weight = _chance(device) * sample.weight / 2
                cost += weight * (costs[m, k] + prices[k] * joules[m, k])
                spend_j += weight * joules[m, k]
                square += weight * joules[m, k] ** 2
        variance = square - spend_j**2 + programme.harvest_spread_j**2
        phi[j] = cost - programme.income_j * (prices[j] + prices[j + 1]) / 2
        mass[j] = max(variance, 1e-6 * programme.income_j**2) * (prices[j + 1] - prices[j]) / 2
        top, total = max(top, phi[j]), total + mass[j]
    low, high = 1e-30 * total / device.capacity_j, total / device.capacity_j
    for _ in range(30):
        margin, width_j = math.sqrt(low) * math.sqrt(high), 0.0
        for j in range(_PRICES - 1):
            width_j += mass[j] / (top - phi[j] + margin)
        low, high = (margin, high) if width_j > device.capacity_j else (low, margin)
    for level in range(_LEVELS):
        missing_j, cost_to_go[level] = device.capacity_j - _charge_j(device, level), 0.0
        for j in range(_PRICES - 1):
            width_j = mass[j] / (top - phi[j] + low)
            part_j = min(missing_j, width_j)
            cost_to_go[level] += part_j * (
                prices[j] + (prices[j + 1] - prices[j]) * part_j / width_j / 2
            )
            missing_j -= part_j


@kernels.inline
def _chance(device: Record) -> float:
    """That a device has a task to start in a slot; it can start no more than one."""
    return min(device.probability, 1.0)


@kernels.inline
def _charge_j(device: Record, level: int) -> float:
    return device.capacity_j * (level / (_LEVELS - 1)) ** 2


@kernels.inline
def _at(device: Record, cost_to_go: np.ndarray, charge_j: float) -> float:
    """Interpolate in the charge; what would exceed the capacity is lost."""
    square = min(max(charge_j / device.capacity_j, 0.0), 1.0) * (_LEVELS - 1) ** 2
    level = min(int(math.sqrt(square)), _LEVELS - 2)
    part = (square - level**2) / (2 * level + 1)
    return cost_to_go[level] + part * (cost_to_go[level + 1] - cost_to_go[level])


@kernels.kernel
def _step_back(
    device: Record,
    programme: _Programme,
    costs: np.ndarray,
    joules: np.ndarray,
    harvested: np.ndarray,
    cost_to_go: np.ndarray,
) -> None:
    """Put one more slot in front: a task perhaps, its best affordable choice, then the harvest."""
    mean_j, spread_j = programme.harvest_j, min(programme.harvest_spread_j, programme.harvest_j)
    for level in range(_LEVELS):
        charge_j = _charge_j(device, level) + mean_j
        lean, rich = (
            _at(device, cost_to_go, charge_j - spread_j),
            _at(device, cost_to_go, charge_j + spread_j),
        )
        harvested[level] = (lean + rich) / 2
    # Under certainty equivalence, that part of a task arrives in every slot.
    amount, chance = (_chance(device), 1.0) if programme.paper else (1.0, _chance(device))
    for level in range(_LEVELS):
        charge_j, total = _charge_j(device, level), (1 - chance) * harvested[level]
        for m, sample in enumerate(programme.samples):
            least = math.inf
            for j in range(_PRICES + 1):
                left_j = charge_j - amount * joules[m, j]
                if left_j >= 0 and amount * costs[m, j] + harvested[level] < least:
                    least = min(least, amount * costs[m, j] + _at(device, harvested, left_j))
            total += chance * sample.weight * least
        cost_to_go[level] = total


@kernels.kernel
def price_batteries(state: State, r: int, values: BatteryValues, terms: np.ndarray) -> None:
    """Give each device with a task the prices at which spending now raises its later cost."""
    for d in range(state.devices.shape[1]):
        device, own = state.devices[r, d], terms[r, d]
        if values.row[r, d] < 0 or not device.waiting:
            continue
        cost_to_go, spare_j = (
            values.cost_to_go[values.row[r, d]],
            kernels.spare_battery_j(state, r, d),
        )
        own.span_j = spend_j = max(spare_j, 0.0)
        unspent = _at(device, cost_to_go, spare_j + device.harvest_j)
        for point in range(PRICE_POINTS if spend_j else 0):
            spent = _at(device, cost_to_go, spare_j + device.harvest_j - spend_j)
            own.battery_price = own.mean_price[point] = max(spent - unspent, 0.0) / spend_j
            spend_j /= 2
