"""Batches, watchers and estimates on the rich generated scenarios."""

import numpy as np
import pandas as pd
import pytest

import mecnet
from mecnet import Mode
from tests.generated_rich import generate_rich_spec
from tests.support import Always, Scripted, identity, in_order, metrics, one_cell, spy_on
from tests.test_estimates import COLUMNS, steady_helpers

SEEDS = range(100, 106)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_run_does_not_depend_on_its_batch(seed, tmp_path):
    spec = generate_rich_spec(seed, tmp_path)
    scenario, agent = mecnet.load(spec), Scripted(spec, seed) if seed % 2 else "greedy"
    batch = mecnet.run(scenario, agent, seed=seed, runs=3, tasks=True)
    for run in range(3):
        alone = mecnet.run(scenario, agent, seed=seed + run, tasks=True)
        own = in_order(batch.tasks[batch.tasks.run == run])
        pd.testing.assert_frame_equal(
            own.drop(columns="run"), in_order(alone.tasks).drop(columns="run"), check_exact=True
        )
        for name in alone.per_run.keys() - {"run"}:
            np.testing.assert_equal(batch.per_run[name][run], alone.per_run[name][0], name)


@pytest.mark.parametrize("seed", SEEDS)
def test_watching_reports_every_task_once_and_changes_nothing(seed, tmp_path):
    spec, woken = generate_rich_spec(seed, tmp_path) | {"warmup": 0, "runs": 2}, []

    def watch(sim):
        while True:
            task = yield sim.task_end(run=1)
            woken.append(vars(task) | {"woken_s": sim.now_s})
            sim.snapshot(run=1)

    scenario, agent = mecnet.load(spec), Scripted(spec, seed)
    plain = mecnet.run(scenario, agent, tasks=True)
    watched = mecnet.run(scenario, agent, tasks=True, processes=[watch])
    tasks = in_order(plain.tasks)
    pd.testing.assert_frame_equal(tasks, in_order(watched.tasks), check_exact=True)
    assert metrics(plain) == metrics(watched)
    ended, told = tasks[(tasks.run == 1) & (tasks.outcome != "in_flight")], pd.DataFrame(woken)
    told = in_order(told)
    assert told[identity(told)].to_numpy().tolist() == ended[identity(ended)].to_numpy().tolist()
    assert told.reason.fillna("").tolist() == ended.reason.astype(object).fillna("").tolist()
    np.testing.assert_allclose(told[["woken_s", "cost"]], ended[["finished_s", "cost"]], rtol=1e-9)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_joint_estimate_is_exact_for_tasks_that_end_in_the_slot(seed, tmp_path):
    spec = steady_helpers(generate_rich_spec(seed, tmp_path))
    spy = spy_on(spec, Scripted(spec, seed), tasks=True)
    tasks, slot_s = spy.result.tasks, spy.scenario.slot
    # An outage cannot be foreseen, and it spares the battery that the device's other tasks share.
    cut = tasks[tasks.reason == "outage"]
    cut = set(zip(cut.device, np.ceil(cut.finished_s / slot_s - 1e-9) - 1, strict=True))
    quick = tasks[tasks.finished_s < tasks.started_s + slot_s * (1 - 1e-9)]
    assert len(quick)
    for task in quick.itertuples():
        slot = round(task.started_s / slot_s)
        if (task.device, slot) in cut:
            continue
        estimate = mecnet.estimate_joint(spy.seen[slot], spy.actions[slot])
        expected = [*(getattr(task, column) for column in COLUMNS), task.outcome == "completed"]
        found = [values[0, task.device] for values in estimate]
        assert found == pytest.approx(expected, rel=1e-12, abs=0)


@pytest.mark.parametrize(("last_x_m", "reason"), [(100, None), (900, "outage")])
def test_only_the_last_move_before_a_boundary_counts(last_x_m, reason):
    def wander(sim):
        yield sim.timeout(0.005)
        for x_m in (900, 100, 900, last_x_m):
            sim.move_device(0, x_m, 0)

    scenario = one_cell(
        cell__place={"at": [[0, 0], [1000, 0]]}, radio__reach=1, phone__tasks__size=3e5
    )
    first = mecnet.run(scenario, Always(Mode.OFFLOAD), tasks=True, processes=[wander]).tasks.iloc[0]
    assert first.upload_s >= 0.01
    assert first.reason == reason if reason else first.outcome == "completed"


def test_a_move_on_a_boundary_beats_an_earlier_one_by_another_process():
    def mover(time_s, x_m):
        def move(sim):
            yield sim.timeout(time_s)
            sim.move_device(0, x_m, 0)

        return move

    spy = spy_on(one_cell(), Always(Mode.WAIT), processes=[mover(0.005, 200), mover(0.01, 300)])
    assert spy.seen[1].route_distance_m.item() == 300


@pytest.mark.parametrize("repeat", [False, True])
def test_a_dark_row_of_a_trace_harvests_nothing_at_all(tmp_path, repeat):
    file = tmp_path / "power.csv"
    rows = [f"{row / 10},{row % 2}" for row in range(4 if repeat else 20)]
    file.write_text("\n".join(["time_s,power_w", *rows]))
    harvest = {"model": "trace", "file": str(file), "repeat": repeat}
    scenario = one_cell(slot=0.1, phone__battery={"capacity": 1}, phone__harvest=harvest)
    harvest_j = spy_on(scenario, Always(Mode.WAIT)).series("harvest_j").ravel()
    np.testing.assert_allclose(harvest_j, [0, 0.1] * 10, rtol=1e-12, atol=0)


def test_the_task_table_is_in_order_of_arrival():
    arrivals = {"model": "poisson", "rate": 300}
    scenario = one_cell(
        phone__tasks__probability=None, phone__tasks__arrivals=arrivals, phone__tasks__queue=2
    )
    tasks = mecnet.run(scenario, Always(Mode.LOCAL), tasks=True).tasks
    pd.testing.assert_frame_equal(tasks, in_order(tasks))
