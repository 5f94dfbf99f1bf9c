"""The built-in agents."""

import numpy as np
import pytest
from scipy import stats

import mecnet
from tests.support import READY_AGENTS, Spy, one_cell, sized_for, spy_on


def cost(scenario, agent, **options):
    return mecnet.run(scenario, agent, **options).summary["cost_per_task"]


def test_lodco_gives_the_published_gains():
    lyapunov = cost("lodco", "lyapunov", runs=8)
    gains = [
        100 * (1 - lyapunov / cost("lodco", agent, runs=8)) for agent in ("local", "edge", "greedy")
    ]
    assert gains == pytest.approx([74.4, 51.8, 46.3], abs=1.5)


def test_lodco_keeps_its_battery_and_its_spending_within_the_papers_bounds():
    scenario = mecnet.load("lodco", {"slots": 30_000, "warmup": 0})
    result = mecnet.run(scenario, tasks=True, slots=True)
    assert 15e-3 < result.slots.device_battery_j.max() <= 18.048e-3
    spent_j = result.tasks.device_energy_j[result.tasks.outcome == "completed"]
    assert 2e-5 * (1 - 1e-9) <= spent_j.min() <= spent_j.max() <= 2e-3


def test_on_eh_mec_greedy_is_a_fair_baseline_and_lyapunov_beats_it():
    costs = {
        agent: cost("eh-mec", agent, runs=32)
        for agent in ("lyapunov", "greedy", "edge", "local", "random")
    }
    assert costs["greedy"] <= 5e-3
    assert list(costs.values()) == sorted(costs.values())


def test_on_three_tier_greedy_uses_every_tier_and_helpers_matter():
    summary = mecnet.run("three-tier", runs=8).summary
    assert (
        min(summary[f"completed_{site}"] for site in ("local", "small", "macro"))
        > 0.1 * summary["arrived"]
    )
    unhelped = mecnet.load("three-tier", {"stations.macro.helpers": None})
    assert cost(unhelped, "greedy", runs=8) > 1.1 * summary["cost_per_task"]


@pytest.mark.parametrize("agent", READY_AGENTS)
@pytest.mark.parametrize(
    "overrides",
    [
        {"stations": None},
        {"phone__tx_power": 0},
        {"phone__kappa": 0, "cost": {"energy": 0, "delay": 0, "drop": 0}},
        {"phone__battery": {"capacity": 1, "initial": 0}},
        {"phone__battery": {"capacity": 1}, "phone__tasks__probability": 0},
        {"phone__place": {"at": [[1e9, 0]]}, "cost__delay": 0},
    ],
    ids=str,
)
def test_every_agent_copes_with_degenerate_scenarios(agent, overrides):
    summary = mecnet.run(one_cell(**overrides), agent).summary
    assert summary["arrived"] == summary["completed"] + summary["dropped"] + summary["in_flight"]
    assert np.isfinite(summary["cost_per_slot"])


def test_local_and_edge_keep_to_their_side():
    local, edge = (mecnet.run("three-tier", agent).summary for agent in ("local", "edge"))
    assert local["completed_local"] == local["completed"] > 0
    assert edge["completed_local"] == 0 < edge["completed"]


def test_greedy_waits_for_a_busy_cpu_but_drops_the_hopeless():
    slow = {"phone__cpu": 5e7, "phone__tasks__probability": 0.3, "slots": 500}
    tasks = mecnet.run(one_cell(**slow), "local", tasks=True).tasks
    assert (tasks.started_s > tasks.arrived_s).any()
    assert (tasks.outcome != "dropped").all()
    tasks = mecnet.run(one_cell(**slow, phone__tasks__deadline=0.015), "local", tasks=True).tasks
    assert set(zip(tasks.reason, tasks.delay_s, strict=True)) == {("agent", 0)}


def test_fixed_scales_each_request_and_takes_the_nearest_of_its_tier():
    settings = {"target": "macro", "power_share": 0.5, "band_share": 0.25, "backhaul_share": 0.125}
    scenario = mecnet.load(
        "three-tier", {"agents.fixed": settings | {"server_share": 0.1}, "slots": 300}
    )
    sim = mecnet.Simulation(scenario, tasks=True)
    tasks = sim.run("fixed").tasks.dropna(subset="started_s")
    small = sim.network.access.station[0, tasks.device, 0]
    assert (tasks.relay == small).all()
    assert (tasks.station == sim.network.backhaul.station[0, small, 0]).all()
    most = tasks[
        ["tx_power_w", "relay_power_w", "band_share", "backhaul_share", "server_share"]
    ].max()
    assert most.tolist() == pytest.approx([10**2.3 / 2000, 0.5, 0.25, 0.125, 0.1])


def test_random_is_uniform_over_local_and_the_valid_routes():
    overrides = {"stations.macro.access.bandwidth": 1e6, "devices.sensor.tasks.probability": 1}
    spy = spy_on(mecnet.load("three-tier", overrides | {"slots": 500}), "random")
    choices = np.array(
        [np.where(a.mode == mecnet.Mode.LOCAL, -1, a.route)[0, 0] for a in spy.actions]
    )
    options, counts = np.unique(choices, return_counts=True)
    assert options.tolist() == [-1, *np.flatnonzero(spy.seen[0].route_valid[0, 0])]
    assert stats.chisquare(counts).pvalue > 1e-3
    assert (
        stats.kstest([action.cpu_hz[0, 0] / 1.5e9 for action in spy.actions], "uniform").pvalue
        > 1e-3
    )


@pytest.mark.parametrize("name", READY_AGENTS)
def test_each_action_belongs_to_whoever_gets_it(name):
    class Meddling(Spy):
        def act(self, obs):
            action = self.inner.act(obs)
            self.seen.append((action, action.rows.copy()))
            if obs.slot == 3:
                action.store_share = self.seen[-1][1]["store_share"] = 0
            return action

    scenario = sized_for(
        name, mecnet.load("eh-mec", {"slots": 12, "devices.phone.battery.capacity": 9})
    )
    spy = Meddling(name)
    mecnet.run(scenario, spy)
    assert all((action.rows == then).all() for action, then in spy.seen)
    assert any(action.store_share.any() for action, _ in spy.seen[4:])
