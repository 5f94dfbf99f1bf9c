"""Available and required processing capacity."""

import numpy as np
import pytest

import mecnet
from mecnet import Mode
from tests.support import Always, metrics, one_cell, spy_on


@pytest.mark.parametrize("budget_w", [0.02, 0.11, 0.25, 1])
def test_apc_is_the_best_route_at_the_best_split_of_power(budget_w):
    far = {"power_budget": budget_w, "place": {"around": "small", "distance": 900}}
    spy = spy_on(
        mecnet.load("three-tier", {"devices.sensor": far, "slots": 40, "warmup": 0}), "fixed"
    )
    obs = spy.seen[-1]
    radio_w = np.linspace(0, min(budget_w, 10**2.3 / 1000), 4001)[:, None, None]
    local_hz = np.minimum(1.5e9, np.cbrt((budget_w - radio_w) / 3e-29))
    upload_bps = 5e6 * np.log2(1 + radio_w * obs.route_gain[0] / (10**-20.4 * 5e6))
    relay_bps = 1e7 * np.log2(1 + obs.route_backhaul_gain[0] / (10**-20.4 * 1e7))
    hops_hz = 500 * np.minimum(upload_bps, np.where(obs.route_relayed[0], relay_bps, np.inf))
    expected_hz = (local_hz + np.minimum(hops_hz, obs.route_server_hz[0])).max(axis=(0, 2))
    np.testing.assert_allclose(obs.apc_hz[0], expected_hz, rtol=5e-4)


def test_apc_counts_only_what_is_free():
    spy = spy_on(one_cell(slots=2, cell__server__cpu=1e8), Always(Mode.OFFLOAD, server_share=0.75))
    assert spy.series("apc_hz").ravel() == pytest.approx([1e9 + 1e8, 1e9 + 0.25e8])


def test_rpc_sums_cycles_left_over_time_left():
    spy = spy_on(one_cell(slots=3, phone__tasks__deadline=0.1), Always(Mode.LOCAL, cpu_hz=2e7))
    assert spy.seen[2].rpc_hz.item() == pytest.approx(0.6e6 / 0.08 + 1e6 / 0.09 + 1e6 / 0.1)


def test_the_metric_is_computed_only_when_asked_for():
    plain = one_cell(slots=4, phone__tx_power=0, phone__cpu=2.5e7, phone__tasks__deadline=0.1)
    without, asked = (
        metrics(mecnet.run(each, Always(Mode.WAIT)))
        for each in (plain, mecnet.load(plain, {"metrics": ["apc"]}))
    )
    assert "apc_met_ratio" not in without
    assert asked["apc_met_ratio"] == 0.5  # 10 and 21 MHz are met; 34 and 48 MHz are not


def test_the_apc_agent_keeps_capacity_covered_better_than_greedy_under_load():
    scenario = mecnet.load(
        "three-tier", {"devices.sensor.tasks.probability": 0.3, "slots": 600, "runs": 4}
    )
    apc = mecnet.run(scenario, "apc").summary
    greedy = mecnet.run(mecnet.load(scenario, {"metrics": ["apc"]}), "greedy").summary
    assert apc["apc_met_ratio"] > greedy["apc_met_ratio"]


def test_the_apc_agent_splits_a_tight_budget_between_cpu_and_radio():
    scenario = mecnet.load("three-tier", {"devices.sensor.power_budget": "80 mW", "slots": 500})
    tasks = mecnet.run(scenario, "apc", tasks=True).tasks
    assert 0 < tasks.tx_power_w[tasks.tx_power_w > 0].median() < 0.04
    assert (tasks.outcome == "completed").mean() > 0.9
