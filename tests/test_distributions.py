"""Drawn values against scipy's laws, for tasks and for nodes; and periodic arrivals."""

import numpy as np
import pytest
from scipy import stats

import mecnet
from mecnet.scenario.tasks import Size
from tests.support import READY_AGENTS, Always, metrics, one_cell, spy_on

LAWS = [
    ({"uniform": [2, 5]}, stats.uniform(2, 3)),
    ({"normal": [3, 2]}, stats.truncnorm(-1.5, np.inf, 3, 2)),
    ({"normal": [3, 2], "min": 1, "max": 4}, stats.truncnorm(-1, 0.5, 3, 2)),
    ({"lognormal": [3, 6]}, stats.lognorm(np.log(5) ** 0.5, scale=3 / 5**0.5)),
    ({"exponential": 3}, stats.expon(0, 3)),
    ({"exponential": 3, "min": 1, "max": 7}, stats.truncexpon(2, 1, 3)),
]
DROP = Always(mecnet.Mode.DROP)


@pytest.mark.parametrize(("written", "law"), LAWS)
def test_quantiles_and_means(written, law):
    size, chance = Size.model_validate(written), np.linspace(0.001, 0.999, 50)
    assert size.quantile(chance.copy()) == pytest.approx(law.ppf(chance))
    assert size.mean == pytest.approx(law.mean())
    assert 0 < size.quantile(np.zeros(1))[0] <= size.low


@pytest.mark.parametrize(("written", "law"), LAWS)
def test_tasks_draw_each_value_on_its_own(written, law):
    keys = {f"phone__tasks__{key}": written for key in ("size", "cycles_per_bit", "deadline")}
    tasks = mecnet.run(one_cell(slots=2000, **keys), DROP, tasks=True).tasks
    values = tasks[["bits", "cycles_per_bit", "deadline_s"]]
    assert min(stats.kstest(values[name], law.cdf).pvalue for name in values) > 1e-3
    assert np.abs(values.corr("spearman").to_numpy() - np.eye(3)).max() < 0.08


def test_a_choice_follows_its_weights():
    size = {"choice": ["3 kbit", "1 kbit", "9 kbit"], "weights": [3, 1, 0]}
    scenario = one_cell(slots=4000, phone__tasks__size=size)
    shares = mecnet.run(scenario, DROP, tasks=True).tasks.bits.value_counts(normalize=True)
    assert shares.to_dict() == pytest.approx({3000: 0.75, 1000: 0.25}, abs=0.02)
    assert scenario.workload("phone").typical_bits == 2500


def crowd(**overrides):
    return one_cell(phone__place={"around": "cell", "distance": 50}, phone__count=500, **overrides)


def test_nodes_draw_once_in_a_run_and_a_placement_seed_holds_them():
    drawn = {"lognormal": [1e9, 3e8]}
    battery = {"capacity": {"uniform": [1, 2]}, "initial": {"uniform": [0, 2]}}
    scenario = crowd(slots=2, phone__cpu=drawn, phone__battery=battery, cell__server__cpu=drawn)
    first, second = spy_on(scenario, DROP, runs=2).seen
    assert (first.max_cpu_hz == second.max_cpu_hz).all()
    assert (first.max_cpu_hz[0] != first.max_cpu_hz[1]).all()
    assert (first.max_cpu_hz.mean(), first.max_cpu_hz.std()) == pytest.approx((1e9, 3e8), 0.1)
    assert len(np.unique(first.route_server_hz)) == 2
    full = first.battery_j == first.battery_capacity_j
    assert (first.battery_j <= first.battery_capacity_j).all()
    assert full.mean() == pytest.approx(0.25, abs=0.05)
    held = spy_on(scenario.replace(placement_seed=1), DROP, runs=2).seen[0]
    assert (held.max_cpu_hz[0] == held.max_cpu_hz[1]).all()


def test_a_constant_stays_a_number_and_another_kind_replaces_the_whole(tmp_path):
    scenario = one_cell(phone__cpu={"normal": ["1 GHz", "100 MHz"], "max": "2 GHz"})
    assert one_cell().devices["phone"].cpu == 1e9
    cpu = mecnet.load(scenario, {"devices.phone.cpu.choice": [1e9, 2e9]}).devices["phone"].cpu
    assert cpu.model_dump() == {"choice": [1e9, 2e9]}
    first = mecnet.run(scenario, out=tmp_path)
    assert metrics(mecnet.run(tmp_path / "scenario.yaml")) == metrics(first)


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ({"normal": [1, 1], "uniform": [1, 2]}, "exactly one of"),
        ({"nromal": [1, 1]}, "did you mean 'normal'"),
        ({"normal": ["1 GHz", "1 W"]}, r"cpu.normal.1: expected a frequency"),
        ({"normal": [1, 1], "min": 99}, "hardly any value"),
        ({"uniform": [1, 2], "max": 3}, "cpu.max: does not go with `uniform`"),
        ({"choice": [1, 2], "weights": [1]}, "expected 2 of them"),
        ({"choice": []}, "at least one value"),
        (0, "greater than 0"),
    ],
)
def test_mistakes_are_named(written, message):
    with pytest.raises(mecnet.ScenarioError, match=message):
        one_cell(phone__cpu=written)


def test_waypoints_take_any_law():
    mobility = {"model": "waypoint", "speed": {"choice": [1, 3]}, "area": [1e6, 1e6]}
    spy = spy_on(crowd(slots=2, slot=1, phone__mobility=mobility), DROP)
    speeds = np.hypot(*(np.diff(spy.series(axis), axis=0) for axis in ("x_m", "y_m")))
    assert set(speeds.round(6).ravel()) == {1, 3}


def test_a_class_has_its_own_drop_penalty_and_agents_know_it():
    classes = {"cheap": {"drop": 1e-9}, "sized": {"drop_per_bit": 1e-3}, "plain": {}}
    scenario = one_cell(slots=60, phone__tasks__classes=classes)
    costs = mecnet.run(scenario, DROP, tasks=True).tasks.groupby("task_class").cost.mean()
    assert costs.to_dict() == pytest.approx({"cheap": 1e-9, "sized": 10, "plain": 1})
    for agent in ("lyapunov", "mpc", "optimal"):
        tasks = mecnet.run(scenario, agent, tasks=True).tasks
        assert ((tasks.outcome == "dropped") == (tasks.task_class == "cheap")).all()


@pytest.mark.parametrize("keys", [{"rate": "2 Hz"}, {"period": "500 ms"}])
def test_periodic_tasks_come_on_time(keys):
    scenario = one_cell(slot=0.1, phone__tasks__arrivals={"model": "periodic", **keys})
    assert mecnet.run(scenario, DROP, tasks=True).tasks.arrived_s.tolist() == [0, 0.5, 1, 1.5]
    other = mecnet.load(scenario, {"devices.phone.tasks.arrivals.period": "40 ms"})
    assert mecnet.run(other, DROP).summary["arrived"] == 1 + 1.9 // 0.04


def test_phases_spread_the_devices():
    arrivals = {"model": "periodic", "period": 0.1, "phase": {"uniform": [0, 0.1]}}
    tasks = mecnet.run(crowd(slots=31, phone__tasks__arrivals=arrivals), DROP, tasks=True).tasks
    assert (tasks.groupby("device").size() == 3).all()
    assert tasks.groupby("arrived_s").size().between(25, 75).all()


@pytest.mark.parametrize("agent", sorted(set(READY_AGENTS) - {"optimal"}))
def test_no_agent_beats_the_bound_on_drawn_nodes_and_sizes(agent):
    overrides = {
        "slots": 60,
        "devices.phone.cpu": {"lognormal": ["1 GHz", "500 MHz"]},
        "devices.phone.tx_power": {"choice": [0, "100 mW", "1 W"]},
        "devices.phone.battery": {"capacity": {"exponential": "3 mJ"}, "initial": "1 mJ"},
        "devices.phone.tasks.size": {"exponential": "2 kbit"},
    }
    scenario = mecnet.load("eh-mec", overrides)
    costs = mecnet.run(scenario, agent, runs=3).per_run["cost_per_slot"]
    assert (costs >= mecnet.bound(scenario, runs=3).per_run["cost_per_slot"] * (1 - 1e-9)).all()


def test_there_is_no_bound_for_drawn_deadlines():
    with pytest.raises(mecnet.UserError, match=r"devices\.phone\.tasks\.deadline"):
        mecnet.bound(one_cell(phone__tasks__deadline={"exponential": 1}))
