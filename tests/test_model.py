"""Rules of the model, on cases small enough to work out by hand."""

import math

import pytest

import mecnet
from mecnet import Mode
from tests.support import Always, one_cell
from tests.test_oracle import example_spec

UPLOAD_S = 1e4 / (1e6 * math.log2(1 + 0.2 * 1e-3 * 100**-3.5 / (10**-20.4 * 1e6)))


def tasks_of(scenario, mode, **fields):
    return mecnet.run(scenario, Always(mode, **fields), tasks=True).tasks


def test_the_worked_example():
    scenario = mecnet.load(example_spec(), {"agents.fixed.target": "macro"})
    first, second = (
        row for _, row in mecnet.run(scenario, "fixed", tasks=True).tasks[:2].iterrows()
    )
    in_thousandths = {
        "upload_s": 3.186680,
        "relay_s": 4.580579,
        "serve_s": 16.666667,
        "return_s": 0.003069,
        "delay_s": 24.436995,
        "device_energy_j": 0.679837,
        "station_energy_j": 4.580579,
    }
    assert {key: round(first[key] * 1e3, 6) for key in in_thousandths} == in_thousandths
    assert (first.site, first.relay, first.station) == ("macro", 0, 1)
    assert (second.arrived_s, second.started_s) == pytest.approx((0.01, 0.03))


def test_finishing_beats_the_deadline_and_an_empty_battery():
    scenario = one_cell(slots=1, phone__tasks__deadline=1e-3, phone__battery={"capacity": 1e-3})
    assert tasks_of(scenario, Mode.LOCAL).outcome.tolist() == ["completed"]


def test_the_deadline_beats_an_empty_battery():
    scenario = one_cell(slots=1, phone__tasks__deadline=5e-4, phone__battery={"capacity": 5e-4})
    task = tasks_of(scenario, Mode.LOCAL).iloc[0]
    assert (task.reason, task.finished_s, task.device_energy_j) == (
        "deadline",
        5e-4,
        pytest.approx(5e-4),
    )


def test_a_cpu_freed_on_the_boundary_is_granted_there():
    tasks = tasks_of(one_cell(slots=10_000), Mode.LOCAL, cpu_hz=1e8)
    assert (tasks.outcome == "completed").all()
    assert (tasks.started_s == tasks.arrived_s).all()


@pytest.mark.parametrize(("standby_w", "outcome"), [(0, "completed"), (1e-3, "dropped")])
def test_an_empty_battery_stops_only_what_draws_on_it(standby_w, outcome):
    battery = {"capacity": 0.2 * UPLOAD_S}
    scenario = one_cell(slots=1, phone__battery=battery, phone__standby_power=standby_w)
    assert tasks_of(scenario, Mode.OFFLOAD).outcome.tolist() == [outcome]


def test_a_battery_can_run_out_while_the_result_returns():
    return_s = 2 * 100 / 299_792_458
    battery = {"capacity": 0.2 * UPLOAD_S + 1.0 * (1e-4 + return_s / 2)}
    scenario = one_cell(
        slots=1, phone__battery=battery, phone__standby_power=1, radio__propagation=True
    )
    task = tasks_of(scenario, Mode.OFFLOAD).iloc[0]
    assert (task.reason, task.return_s) == ("energy", pytest.approx(return_s / 2))


def test_subcarriers_go_by_largest_remainder_and_ties_rotate():
    scenario = one_cell(slots=3, phone__place={"at": [[10, 0]] * 3}, cell__access__subcarriers=8)
    shares = tasks_of(scenario, Mode.OFFLOAD).band_share.to_numpy().reshape(3, 3)
    assert (shares * 8).tolist() == [[3, 3, 2], [2, 3, 3], [3, 2, 3]]


def test_a_power_budget_lowers_the_frequency():
    task = tasks_of(one_cell(phone__power_budget=0.125), Mode.LOCAL).iloc[0]
    assert task.cpu_hz == pytest.approx(5e8)


def test_waiting_is_never_free_and_a_full_queue_drops():
    result = mecnet.run(one_cell(slots=5, phone__tasks__queue=2), Always(Mode.WAIT))
    assert (result.summary["in_flight"], result.summary["dropped_queue_full"]) == (2, 3)
    assert result.summary["cost_per_slot"] * 5 == pytest.approx(3 + 0.05 + 0.04)


def test_the_grid_covers_what_a_stations_battery_cannot():
    scenario = one_cell(
        slots=10,
        cell__static_power=1,
        cell__battery={"capacity": 0.025},
        cost={"grid": 2, "drop": 0},
    )
    summary = mecnet.run(scenario, Always(Mode.DROP)).summary
    assert (summary["energy_j"], summary["grid_j"]) == pytest.approx((0.1, 0.075))
    assert summary["cost_per_slot"] * 10 == pytest.approx(0.1 + 2 * 0.075)


def test_the_warm_up_counts_tasks_by_arrival_and_cost_by_slot():
    # Each task takes two slots, so at the end of the warm-up old ones are still about.
    result = mecnet.run(one_cell(slots=10, warmup=4), Always(Mode.LOCAL, cpu_hz=5e7), tasks=True)
    assert result.tasks.arrived_s.min() == pytest.approx(0.04)
    assert [result.summary[key] for key in ("arrived", "completed", "in_flight")] == [6, 1, 5]
    assert result.summary["energy_j"] == pytest.approx(6 * 0.01 * 1e-27 * 5e7**3)
