"""A lower bound on the cost of any policy, on the same seeds."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from mecnet.errors import UserError
from mecnet.results.summary import ratio, summarize
from mecnet.scenario import Scenario, ScenarioLike, load
from mecnet.study.bound_coverage import uncovered_keys
from mecnet.study.hindsight import Hindsight, longest_life_slots, look_back
from mecnet.study.pricing import Market, least_cost, room_for_options
from mecnet.topology.network import per_node, route_count

MOST_OPTIONS = 20_000_000  # slots × devices × routes in one run; about 2 GB
_OPTIONS_PER_BATCH = 1_000_000


class Bound(NamedTuple):
    """`cost_per_slot` and `cost_per_task`, as in a `Result`. The bound holds for each run."""

    summary: dict[str, Any]
    per_run: dict[str, np.ndarray]


def bound(
    scenario: ScenarioLike,
    *,
    seed: int | None = None,
    runs: int | None = None,
    track: Callable[[range], Iterable[int]] = iter,
) -> Bound:
    """No agent, even one that knew the future, costs less on the seeds `seed` to `seed + runs - 1`.

    `track` wraps the loop over batches of runs, for a progress bar such as `tqdm`.
    """
    scenario = load(scenario).with_runs(seed, runs)
    if reason := why_no_bound(scenario):
        raise UserError(f"cannot bound this scenario: {reason}")
    size, end = max(_OPTIONS_PER_BATCH // _options(scenario), 1), scenario.seed + scenario.runs
    bounds = []
    for first in track(range(scenario.seed, end, size)):
        seen = look_back(scenario.with_runs(first, min(size, end - first)))
        bounds += [_bound_run(scenario, seen, r) for r in range(len(seen.bits))]
    cost, arrived = np.array(bounds).T
    counted_slots = scenario.slots - scenario.warmup
    per_run = {"cost_per_slot": cost / counted_slots, "cost_per_task": ratio(cost, arrived)}
    return Bound({"seed": scenario.seed, "runs": scenario.runs, **summarize(per_run)}, per_run)


def why_no_bound(scenario: Scenario) -> str | None:
    if keys := uncovered_keys(scenario):
        return f"the proof does not cover {', '.join(keys)}"
    if (options := _options(scenario)) > MOST_OPTIONS:
        return (
            "hindsight needs a whole run in memory, and slots × nodes × routes is "
            f"{options:,}, above the limit of {MOST_OPTIONS:,}; use fewer slots"
        )
    return None


def _options(scenario: Scenario) -> int:
    nodes = scenario.device_count + scenario.station_count
    return scenario.slots * nodes * max(route_count(scenario), 1)


def _bound_run(scenario: Scenario, seen: Hindsight, r: int) -> tuple[float, int]:
    """The bound on a run's cost, and its arrivals."""
    warmup, devices, stations = scenario.warmup, seen.state.devices[r], seen.state.stations[r]
    slot, device = (np.ascontiguousarray(index) for index in np.nonzero(seen.bits[r, warmup:]))
    # Stations are taken never to fail, but one that may is charged no static power.
    steady = per_node(scenario.stations, lambda group: group.outages is None)
    static_w = (stations["energy_price"] * stations["static_power_w"] * steady).sum()
    static = static_w * scenario.slot * (scenario.slots - warmup)
    if not len(slot):
        return static, 0
    # The last slot's harvest comes too late to be spent.
    harvest_j = np.minimum(seen.harvest_j[r, :-1], devices["capacity_j"])
    charge_j = np.minimum(devices["battery_j"] + harvest_j[:warmup].sum(0), devices["capacity_j"])
    lasting = longest_life_slots(scenario) > 1
    starts = [0] if lasting else np.unique(slot, return_index=True)[1]
    budget_j = charge_j + harvest_j[warmup:].sum(0)
    market = Market(lasting, budget_j, np.r_[starts, len(slot)], slot + warmup, device)
    options = room_for_options(seen.state, len(slot))
    return static + least_cost(seen, r, market, options), len(slot)
