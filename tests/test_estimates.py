"""Estimates, look-ahead and allocation against what then happens."""

import numpy as np
import pytest

import mecnet
from mecnet import Action, Mode
from tests.generated import generate_spec
from tests.support import Always, Scripted, one_cell, spy_on
from tests.test_oracle import example_spec

COLUMNS = ["delay_s", "device_energy_j", "station_energy_j", "cost"]


def steady_helpers(spec):
    for group in spec["stations"].values():
        for key in ("idle_for", "engaged_for"):
            group.get("helpers", {}).pop(key, None)
    return spec | {"warmup": 0}


def test_a_lone_tasks_estimate_is_what_happens_across_slots():
    scenario = mecnet.load(example_spec(), {"stations.small.access.subcarriers": 7})
    fields = {"band_share": 0.5, "server_share": 0.9, "relay_power_w": 0.3}
    spy = spy_on(scenario, Always(Mode.OFFLOAD, route=1, **fields), tasks=True)
    obs, action, expected = spy.seen[0], spy.actions[0], spy.result.tasks.loc[0, COLUMNS].tolist()
    for estimate in (mecnet.estimate(obs, action), mecnet.estimate_joint(obs, action)):
        assert [value.item() for value in estimate] == pytest.approx([*expected, 1], rel=1e-12)
    by_route = mecnet.estimate_routes(obs, **fields)
    assert by_route.cost[0, 0, 1] == pytest.approx(expected[3], rel=1e-12)
    assert by_route.station_energy_j[0, 0, 0] == 0


def test_feasible_means_in_time_and_within_the_battery():
    scenario = one_cell(phone__tasks__deadline=4e-3, phone__battery={"capacity": 2.5e-4})
    obs = mecnet.Simulation(scenario).observe()
    feasible = [
        mecnet.estimate(obs, Action(Mode.LOCAL, cpu_hz=cpu_hz)).feasible.item()
        for cpu_hz in (0, 2.49e8, 2.5e8, 5e8, 5.01e8)
    ]
    assert feasible == [False, False, True, True, False]
    assert mecnet.estimate(obs, Action(Mode.DROP)).cost.item() == 1


def test_a_device_agent_gets_the_same_estimates():
    class Asking(mecnet.DeviceAgent):
        def decide(self, device):
            for route in device.routes:
                cost = device.estimate(mecnet.Offload(route, tx_power_w=0.1)).cost
                asked[device.index, route.index] = cost
            return mecnet.Wait()

    asked, scenario = {}, mecnet.load("eh-mec", {"slots": 1})
    mecnet.run(scenario, Asking)
    costs = mecnet.estimate_routes(mecnet.Simulation(scenario).observe(), tx_power_w=0.1).cost[0]
    assert len(asked) > 8
    assert asked == {key: costs[key] for key in asked}


@pytest.mark.parametrize("seed", range(12))
def test_a_joint_estimate_is_exact_for_tasks_that_end_in_the_slot(seed):
    spec = steady_helpers(generate_spec(seed))
    spy = spy_on(spec, Scripted(spec, seed), tasks=True)
    tasks, slot_s = spy.result.tasks, spy.scenario.slot
    quick = tasks[tasks.finished_s < tasks.started_s + slot_s]
    assert len(quick)
    for task in quick.itertuples():
        slot = round(task.started_s / slot_s)
        estimate = mecnet.estimate_joint(spy.seen[slot], spy.actions[slot])
        expected = [*(getattr(task, column) for column in COLUMNS), task.outcome == "completed"]
        assert [values[0, task.device] for values in estimate] == expected


@pytest.mark.parametrize("seed", range(12))
def test_looking_ahead_with_the_true_future_repeats_the_run(seed):
    spec = steady_helpers(generate_spec(seed))
    spy = spy_on(spec, Scripted(spec, seed), tasks=True)
    bits = np.zeros((spy.scenario.slots, spy.shape[1]))
    tasks = spy.result.tasks
    bits[np.round(tasks.arrived_s / spy.scenario.slot).astype(int), tasks.device] = tasks.bits
    ahead = mecnet.Lookahead(spy.seen[5])
    costs = [ahead.step(spy.actions[5]).cost]
    for obs, action in zip(spy.seen[6:], spy.actions[6:], strict=True):
        links, uplinks = obs.state.links, obs.state.uplinks
        ahead.observe(
            task_bits=bits[obs.slot],
            harvest_j=obs.harvest_j,
            station_harvest_j=obs.station_harvest_j,
            fading=links["gain"] / links["mean_gain"],
            backhaul_fading=uplinks["gain"] / uplinks["mean_gain"],
        )
        costs.append(ahead.step(action).cost)
    np.testing.assert_allclose(costs, spy.outcome_series("cost")[5:], rtol=1e-9)


def test_looking_ahead_leaves_the_run_alone():
    class Dreamer(Always):
        def act(self, obs):
            ahead = mecnet.Lookahead(obs)
            for _ in range(3):
                ahead.step(Action(Mode.LOCAL))
                ahead.observe(task_bits=1e5, harvest_j=1)
            return self.action

    scenario = mecnet.load("three-tier", {"slots": 250})
    costs = {
        mecnet.run(scenario, kind(Mode.OFFLOAD)).summary["cost_per_slot"]
        for kind in (Always, Dreamer)
    }
    assert len(costs) == 1


@pytest.mark.parametrize("choice", [Mode.LOCAL, Mode.OFFLOAD])
@pytest.mark.parametrize("seed", range(15))
def test_a_lone_tasks_allocation_beats_a_fine_grid(seed, choice):
    rng = np.random.default_rng(seed)
    scenario = one_cell(
        runs=2000,
        phone__place={"at": [[rng.uniform(50, 600), 0]]},
        phone__tx_power=2,
        phone__standby_power=2e-3,
        phone__tasks__deadline=rng.uniform(1e-3, 5e-3),
        phone__battery={"capacity": 10 ** rng.uniform(-4, -2)},
        cost__energy=10 ** rng.uniform(-1, 2),
    )
    obs = mecnet.Simulation(scenario).observe()
    share = np.geomspace(1e-4, 1, 2000)[:, None]
    grid = mecnet.estimate(obs, Action(choice, cpu_hz=1e9 * share, tx_power_w=2 * share))
    best = mecnet.estimate(obs, mecnet.allocate(obs, choice))
    assert best.feasible[0, 0] == grid.feasible.any()
    if grid.feasible.any():
        assert best.cost[0, 0] <= grid.cost[grid.feasible].min() * (1 + 1e-5)


def test_allocation_beats_asking_for_everything():
    class Nearest(mecnet.Agent):
        def act(self, obs):
            return mecnet.allocate(obs, Mode.OFFLOAD + obs.route_gain.argmax(axis=2), 2.0)

    class Naive(mecnet.Agent):
        def act(self, obs):
            return Action(Mode.OFFLOAD, route=obs.route_gain.argmax(axis=2), tx_power_w=0.2)

    scenario = mecnet.load("eh-mec", {"slots": 200, "runs": 16})
    good, naive = (
        mecnet.run(scenario, agent).summary["cost_per_task"] for agent in (Nearest, Naive)
    )
    assert good < 0.7 * naive


def test_estimates_refuse_invalid_actions():
    obs = mecnet.Simulation("eh-mec").observe()
    with pytest.raises(mecnet.AgentError, match="mode 5"):
        mecnet.estimate(obs, Action(Mode.OFFLOAD + 2))
    with pytest.raises(mecnet.AgentError, match="NaN"):
        mecnet.estimate_routes(obs, tx_power_w=np.nan)
    with pytest.raises(mecnet.AgentError, match="last axis of 4"):
        mecnet.estimate_routes(obs, band_share=np.ones((1, 10, 2)))
