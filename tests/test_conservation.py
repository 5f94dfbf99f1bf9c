"""What must add up in every scenario, under every agent."""

import numpy as np
import pytest

import mecnet
from mecnet.topology.network import per_node
from tests.generated import generate_spec
from tests.generated_rich import generate_rich_spec
from tests.oracle.inputs import outages
from tests.oracle.nodes import build_nodes
from tests.oracle_world import outage_histories
from tests.support import READY_AGENTS, identity, sized_for, spy_on

SCENARIOS = [("plain", seed) for seed in range(200, 212)] + [("rich", s) for s in (200, 201, 202)]
CASES = [(*scenario, agent) for agent in READY_AGENTS for scenario in SCENARIOS]


@pytest.fixture(scope="module", params=CASES, ids=str)
def spy(request, tmp_path_factory):
    kind, seed, agent = request.param
    folder = tmp_path_factory.getbasetemp()
    if kind == "rich":
        spec = generate_rich_spec(seed, folder, group_size=2 if agent == "optimal" else None)
        scenario = mecnet.load(spec, {"warmup": 0})
    else:
        spec = generate_spec(seed)
        scenario = sized_for(agent, mecnet.load(spec, {"warmup": 0}))
    spy = spy_on(scenario, agent, seed=seed, runs=2, tasks=True, slots=True)
    spy.up_s = sum(np.array(up_s(spec, scenario, run)) for run in (seed, seed + 1))
    return spy


def up_s(spec, scenario, seed):
    """How long each station works in a run, by the oracle's list of outages."""
    end_s, (_, stations) = scenario.slots * scenario.slot, build_nodes(spec)
    changes = outages(spec, {"spells": list(outage_histories(scenario, seed))}, stations)
    worked_s, since_s = [0.0] * len(stations), [0.0] * len(stations)
    for time_s, station, cause, down in changes + [(end_s, s, "end", True) for s in stations]:
        if not station.down_because:
            worked_s[station.index] += min(time_s, end_s) - since_s[station.index]
        since_s[station.index] = min(time_s, end_s)
        (station.down_because.add if down else station.down_because.discard)(cause)
    return worked_s


def test_every_task_is_accounted_for(spy):
    counts, tasks = spy.result.per_run, spy.result.tasks
    assert (
        counts["arrived"] == counts["completed"] + counts["dropped"] + counts["in_flight"]
    ).all()
    for outcome in ("completed", "dropped", "in_flight"):
        assert (
            np.bincount(tasks.run[tasks.outcome == outcome], minlength=2) == counts[outcome]
        ).all()
    assert not tasks.duplicated(identity(tasks)).any()
    assert not tasks.dropna(subset="started_s").duplicated(["run", "device", "started_s"]).any()
    assert spy.outcome_series("arrived").sum() == len(tasks)
    assert spy.outcome_series("dropped").sum() == counts["dropped"].sum()


def test_every_battery_balances(spy):
    for kind in ("", "station_"):
        level_j = spy.series(f"{kind}battery_j")
        drawn_j, stored_j = (spy.outcome_series(f"{kind}{f}") for f in ("drawn_j", "stored_j"))
        if kind:
            drawn_j = drawn_j - spy.outcome_series("station_grid_j")
        after_j = level_j - drawn_j + stored_j
        np.testing.assert_allclose(level_j[1:], after_j[:-1], rtol=0, atol=1e-12)
        assert (level_j >= 0).all()
        assert (stored_j <= spy.series(f"{kind}harvest_j") + 1e-12).all()
    assert (spy.series("battery_j") <= spy.seen[0].battery_capacity_j).all()


def test_tasks_slots_and_summary_tell_the_same_story(spy):
    scenario, tasks, totals = spy.scenario, spy.result.tasks, spy.result.per_run
    static_j = per_node(scenario.stations, lambda group: group.static_power) * spy.up_s
    task_j = (tasks.device_energy_j + tasks.station_energy_j).sum()
    assert task_j + static_j.sum() == pytest.approx(totals["energy_j"].sum())
    counted = per_node(scenario.stations, lambda group: group.tier in scenario.cost.energy_of)
    shared = scenario.cost.energy * static_j[counted].sum()
    grid = scenario.cost.grid * spy.outcome_series("station_grid_j")[..., counted].sum()
    total = totals["cost_per_slot"].sum() * scenario.slots
    assert tasks.cost.sum() + shared + grid == pytest.approx(total)
    assert spy.result.slots.cost.sum() == pytest.approx(total)
    assert spy.outcome_series("device_cost").sum() == pytest.approx(tasks.cost.sum())


def peak(tasks, node, amount, stages, slot_s):
    """The most that any node has granted at once; a grant lasts through `stages`."""
    tasks = tasks.assign(
        node=node, amount=amount, until_s=tasks.started_s + tasks[stages].sum(axis=1)
    )
    worst = {}
    for (_, index), held in tasks[tasks.amount > 0].groupby(["run", "node"]):
        at_s = held.started_s.to_numpy()[:, None]
        holding = (held.started_s.to_numpy() <= at_s) & (
            held.until_s.to_numpy() > at_s + 2e-9 * slot_s
        )
        worst[index] = np.maximum(worst.get(index, 0), (holding @ held.amount.to_numpy()).max())
    return worst


def test_no_resource_is_over_granted(spy):
    scenario, tasks = spy.scenario, spy.result.tasks
    first = tasks.relay.fillna(tasks.station)
    stages = ["upload_s", "relay_s", "serve_s"]
    claims = [
        (first, tasks.band_share, stages[:1]),
        (tasks.station, tasks.backhaul_share, stages[:2]),
        (tasks.station, tasks.server_share, stages),
        (tasks.device, 1.0 * (tasks.cpu_hz > 0), ["local_s"]),
        (tasks.device, 1.0 * (tasks.tx_power_w > 0), stages[:1]),
    ]
    for claim in claims:
        assert max(peak(tasks, *claim, scenario.slot).values(), default=0) <= 1 + 1e-9
    subcarriers = per_node(scenario.stations, lambda g: (g.access and g.access.subcarriers) or 0)
    granted = (tasks.band_share * subcarriers[first.fillna(0).astype(int)]).to_numpy()
    np.testing.assert_allclose(granted, np.round(granted), atol=1e-9)


def test_no_power_budget_is_exceeded(spy):
    assert spy.series("free_power_w").min() >= -1e-9
    assert spy.series("station_free_power_w").min() >= -1e-9
