"""The joint solver and the agents built on it."""

import itertools
import math
import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy import optimize

import mecnet
from mecnet import Action, Mode
from tests.support import Spy, metrics, spy_on

objective_gap = runpy.run_path(Path(__file__).parents[1] / "tools" / "baselines.py")[
    "objective_gap"
]


def crowded(count, **overrides):
    """`eh-mec` on mains power, where every device has a task in every slot."""
    phone = {"count": count, "battery": None, "harvest": None, "tasks": {"probability": 1}}
    return mecnet.load("eh-mec", {"devices.phone": phone, "slots": 1} | overrides)


def true_cost(obs, action):
    return mecnet.Lookahead(obs).step(action).cost[0]


def costs(scenario, agent, runs):
    return mecnet.run(scenario, agent, runs=runs).per_run["cost_per_task"]


@pytest.mark.parametrize("seed", range(8))
def test_allocation_under_interference_matches_a_general_solver(seed):
    loose = {"stations.macro.access.subcarriers": None, "devices.phone.tasks.deadline": None}
    scenario = crowded(
        6, slot=10, **loose, **{"devices.phone.place.distance": {"uniform": [150, 300]}}
    )
    obs = mecnet.Simulation(scenario, seed=seed).observe()
    routes = obs.route_gain.argmax(axis=2)
    same_station = np.equal.outer(
        *[np.take_along_axis(obs.route_station, routes[..., None], 2).ravel()] * 2
    )

    def cost_of(logs):
        power_w, band, server = np.exp(logs.reshape(3, 6))
        shares = {
            "band_share": band / (same_station @ band),
            "server_share": server / (same_station @ server),
        }
        return 1e3 * true_cost(
            obs, Action(Mode.OFFLOAD, route=routes, tx_power_w=power_w, **shares)
        )

    best = optimize.minimize(cost_of, np.full(18, -2.0), bounds=[(-12, math.log(2))] * 18)
    ours = 1e3 * true_cost(obs, mecnet.allocate(obs, Mode.OFFLOAD + routes))
    assert ours == pytest.approx(best.fun, rel=2e-3)


@pytest.mark.parametrize("seed", range(6))
def test_optimal_is_the_best_of_all_choices_in_the_engine(seed):
    sim = mecnet.Simulation(crowded(4, **{"radio.reach": 3}), seed=seed)
    obs, agent = sim.observe(), mecnet.make_agent("optimal")
    agent.attach(sim.network)
    achieved = true_cost(obs, agent.act(obs))
    choices = itertools.product(range(Mode.DROP, Mode.OFFLOAD + 3), repeat=4)
    least = min(true_cost(obs, mecnet.allocate(obs, choice)) for choice in choices)
    assert achieved == pytest.approx(least, rel=2e-3)
    assert agent.work.objective[0] == pytest.approx(achieved, rel=2e-3)


def test_optimal_refuses_what_it_cannot_finish():
    with pytest.raises(mecnet.AgentError, match="joint choices in a slot"):
        mecnet.run("three-tier", "optimal")


@pytest.mark.parametrize(("name", "group"), [("eh-mec", "phone"), ("three-tier", "sensor")])
def test_lyapunov_comes_within_one_percent_of_optimal(name, group):
    scenario = mecnet.load(name, {f"devices.{group}.count": 6, "slots": 210})
    assert -1e-3 < objective_gap(scenario, runs=4) < 0.01


def test_for_one_device_lyapunov_is_lodco():
    """LODCO's per-slot problem, solved here on a fine grid of frequencies and powers."""
    spy = spy_on(mecnet.load("lodco", {"slots": 6000, "warmup": 0}), "lyapunov")
    cpu_hz, power_w = np.geomspace(1e8, 1.5e9, 20_000), np.geomspace(1e-4, 1, 20_000)
    v, theta_j, checked = 1.6e-4, 0.018, set()
    for obs, action, outcome in list(zip(spy.seen, spy.actions, spy.outcomes, strict=True))[::5]:
        queue_j = obs.battery_j.item() - theta_j
        assert action.store_share.item() == (queue_j <= 0)
        if not obs.has_task.item():
            continue
        upload_s = 1000 / (1e6 * np.log2(1 + power_w * obs.route_gain.item() / 1e-13))
        seconds = np.r_[737_500 / cpu_hz, upload_s]
        joules = np.r_[1e-28 * 737_500 * cpu_hz**2, power_w * upload_s]
        allowed = (seconds <= 2e-3) & (joules >= 2e-5) & (joules <= 2e-3)
        least = min((v * seconds - queue_j * joules)[allowed].min(), v * 2e-3)
        achieved = v * outcome.cost.item() - queue_j * outcome.drawn_j.item()
        assert achieved == pytest.approx(least, rel=3e-4)
        checked.add(action.mode.item())
    assert checked == {Mode.DROP, Mode.LOCAL, Mode.OFFLOAD}


@pytest.mark.parametrize("agent", ["lyapunov", "mpc"])
def test_on_eh_mec_a_planner_halves_greedys_cost_and_its_plans_hold(agent):
    summary = mecnet.run("eh-mec", agent, runs=16).summary
    assert summary["cost_per_task"] < 0.6 * costs("eh-mec", "greedy", 16).mean()
    assert summary["dropped_deadline"] + summary["dropped_energy"] < 1e-4 * summary["arrived"]


@pytest.mark.parametrize("harvest", ["20 mW", "500 mW"])
@pytest.mark.parametrize("probability", [0.1, 1])
@pytest.mark.parametrize(("count", "runs", "slots"), [(1, 64, 1000), (10, 4, 300), (1000, 1, 100)])
def test_with_its_defaults_lyapunov_is_not_worse_than_greedy(
    harvest, probability, count, runs, slots
):
    phone = {"count": count, "harvest": {"power": harvest}, "tasks": {"probability": probability}}
    scenario = mecnet.load("eh-mec", {"devices.phone": phone, "slots": slots})
    assert costs(scenario, "lyapunov", runs).mean() < 1.001 * costs(scenario, "greedy", runs).mean()


def test_where_tasks_span_slots_looking_ahead_pays():
    agents = {"short": {"use": "mpc", "horizon": 1}, "paper": {"use": "mpc", "preset": "paper"}}
    scenario = mecnet.load("three-tier", {"agents": agents, "slots": 1200})
    cost = {name: costs(scenario, name, 3) for name in ("greedy", "lyapunov", "mpc", *agents)}
    assert (cost["mpc"] < np.minimum(cost["short"], cost["paper"])).all()
    assert (cost["lyapunov"] < cost["short"]).all()
    assert (cost["short"] < cost["greedy"]).all()


def test_without_a_terminal_value_mpc_runs_its_batteries_down():
    scenario = mecnet.load("eh-mec", {"agents.paper": {"use": "mpc", "preset": "paper"}, "runs": 8})
    default, paper = (mecnet.run(scenario, agent, slots=True) for agent in ("mpc", "paper"))
    assert paper.slots.device_battery_j.mean() < default.slots.device_battery_j.mean()
    assert paper.summary["cost_per_task"] > 1.05 * default.summary["cost_per_task"]


def test_a_planner_leaves_room_on_a_server_that_a_slow_upload_would_block():
    slow = {"stations.macro.access.bandwidth": "200 kHz", "stations.macro.server.busy_power": 0}
    slow |= {
        "devices.phone.tasks": {"deadline": None, "probability": 0.05},
        "devices.phone.cpu": 1e7,
    }
    tasks = mecnet.run(mecnet.load("eh-mec", slow | {"cost.drop": 1}), "lyapunov", tasks=True).tasks
    long = tasks[(tasks.upload_s > 0.012) & (tasks.arrived_s > 1)]
    assert len(long) > 20
    assert long.server_share.median() < 0.5


def test_mpc_values_batteries_once_for_a_batch_however_large():
    def solutions(runs):
        obs = mecnet.Simulation("eh-mec", runs=runs).observe()
        planner = mecnet.make_agent("mpc")
        planner.attach(obs.network)
        planner.work = planner._workspace(obs.state)
        return len(planner.prepare(obs)[1].cost_to_go)

    assert solutions(400) < 1.5 * solutions(100)


def test_a_planner_decides_the_same_on_a_lookahead_as_on_the_observation():
    class Ahead(Spy):
        def act(self, obs):
            ahead = mecnet.Lookahead(obs)
            ahead.step(mecnet.Action(mecnet.Mode.WAIT))
            later = ahead.observe(task_bits=np.arange(obs.shape[1]) % 2)
            assert (later.state.devices["arrived"] == np.arange(obs.shape[1]) % 2).all()
            assert (later.state.devices["probability"] == obs.state.devices["probability"]).all()
            return self.inner.act(mecnet.Lookahead(obs)._obs)

    scenario = mecnet.load("three-tier", {"slots": 450, "devices.sensor.tasks.probability": 0.1})
    assert metrics(mecnet.run(scenario, Ahead("lyapunov"))) == metrics(
        mecnet.run(scenario, "lyapunov")
    )
