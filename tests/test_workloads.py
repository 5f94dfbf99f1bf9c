"""Poisson, bursty and traced arrivals, and classes of task."""

import numpy as np
import pytest
from scipy import stats

import mecnet
from mecnet import Mode
from tests.support import Always, metrics, one_cell, spy_on

CLASSES = {
    "alarm": {"share": 1, "size": 500, "deadline": "15 ms", "weight": 4},
    "photo": {"share": 3, "size": {"uniform": [1e4, 3e4]}, "cycles_per_bit": 1000},
}


def crowd(devices, **overrides):
    return one_cell(phone__place={"at": [[100, 0]] * devices}, **overrides)


def counts(arrivals, devices, slots):
    scenario = crowd(devices, phone__tasks__arrivals=arrivals, slots=slots)
    return spy_on(scenario, Always(Mode.DROP)).outcome_series("arrived")[:, 0]


def test_poisson_counts_are_poisson():
    seen = np.bincount(
        np.minimum(counts({"model": "poisson", "rate": "150/s"}, 100, 200), 6).ravel()
    )
    law = stats.poisson(1.5)
    assert stats.chisquare(seen, seen.sum() * np.r_[law.pmf(range(6)), law.sf(5)]).pvalue > 1e-3


def test_bursts_have_the_mean_and_the_memory_of_their_markov_process():
    model = {"model": "bursty", "rate": 20, "burst_rate": 300, "calm_for": 0.3, "burst_for": 0.1}
    arrived = counts(model, 2000, 100)
    mean, between = 0.75 * 0.2 + 0.25 * 3, 0.75 * 0.25 * 2.8**2
    assert arrived[0].mean() == pytest.approx(mean, rel=0.15)
    assert arrived.mean() == pytest.approx(mean, rel=0.03)
    assert arrived.var() == pytest.approx(mean + between, rel=0.04)
    for lag in (1, 5, 15):
        covariance = np.cov(arrived[:-lag].ravel(), arrived[lag:].ravel())[0, 1]
        assert covariance == pytest.approx(between * np.exp(-lag * 0.01 * (1 / 0.3 + 10)), abs=0.06)


def test_poisson_arrivals_wait_as_in_a_slotted_queue():
    """One task starts per slot, so the mean wait is λ / 2(1 - λ) slots."""
    scenario = crowd(
        200, phone__tasks__arrivals={"model": "poisson", "rate": 60}, slots=1500, warmup=100
    )
    delay_s = mecnet.run(scenario, "fixed").summary["mean_delay_s"]
    assert delay_s == pytest.approx(0.01 * 0.6 / 0.8 + 1e-3, rel=0.03)


def test_classes_come_in_their_shares_with_their_own_sizes_work_and_weights():
    scenario = crowd(100, phone__tasks={"probability": 0.2, "classes": CLASSES}, slots=200)
    tasks = mecnet.run(scenario, "fixed", tasks=True).tasks
    alarms, photos = (tasks[tasks.task_class == name] for name in CLASSES)
    assert stats.binomtest(len(alarms), len(tasks), 0.25).pvalue > 1e-3
    assert (alarms.bits == 500).all()
    assert stats.kstest(photos.bits, stats.uniform(1e4, 2e4).cdf).pvalue > 1e-3
    for own, per_bit, weight in ((alarms, 100, 4), (photos, 1000, 1)):
        done = own[own.outcome == "completed"]
        np.testing.assert_allclose(done.local_s, done.bits * per_bit / 1e9)
        np.testing.assert_allclose(done.cost, weight * done.delay_s + done.device_energy_j)
    late = tasks[tasks.reason == "deadline"]
    assert len(late) > 20
    assert set(late.task_class) == {"alarm"}
    np.testing.assert_allclose(late.delay_s, 0.015)


def test_an_agent_sees_the_class_of_the_oldest_task():
    spy = spy_on(crowd(20, phone__tasks__classes=CLASSES), "greedy")
    alarm = spy.series("task_bits") == 500
    assert 0 < alarm.mean() < 1
    np.testing.assert_array_equal(spy.series("task_class"), 1 - alarm)
    np.testing.assert_array_equal(spy.series("task_weight"), np.where(alarm, 4, 1))
    np.testing.assert_array_equal(np.isfinite(spy.series("task_time_left_s")), alarm)


def test_one_class_changes_nothing():
    plain = mecnet.load("eh-mec", {"slots": 100})
    classed = mecnet.load(plain, {"devices.phone.tasks.classes": {"only": {}}})
    assert metrics(mecnet.run(classed, "greedy")) == metrics(mecnet.run(plain, "greedy"))


def replay(tmp_path, text, devices=3, **tasks):
    (tmp_path / "tasks.csv").write_text(text)
    arrivals = {"model": "trace", "file": tmp_path / "tasks.csv"} | tasks.pop("arrivals", {})
    scenario = crowd(devices, phone__tasks={"arrivals": arrivals, **tasks})
    return mecnet.run(scenario, "fixed", tasks=True).tasks


def test_a_trace_arrives_at_the_next_boundary(tmp_path):
    rows = (
        "0.07,2,700,alarm\n0.001,0,100,photo\n0.01,0,200,alarm\n0.195,0,900,alarm\n-1,0,9,alarm\n"
    )
    tasks = replay(tmp_path, "time,device,size,class\n" + rows, classes=CLASSES)
    assert tasks[["device", "sequence", "bits", "task_class"]].to_numpy().tolist() == [
        [0, 0, 100, "photo"],
        [0, 1, 200, "alarm"],
        [2, 0, 700, "alarm"],
    ]
    np.testing.assert_allclose(tasks.arrived_s, [0.01, 0.01, 0.07])


def test_a_trace_without_devices_is_dealt_out_from_its_start(tmp_path):
    times = "".join(f"2024-03-13 12:00:00.{n:02}\n" for n in range(0, 50, 10))
    tasks = replay(tmp_path, "time\n" + times, arrivals={"start": "2024-03-13 12:00:00.20"})
    assert tasks[["device", "bits"]].to_numpy().tolist() == [[2, 1e4], [0, 1e4]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,device\n0,a\n0,b\n0,c\n0,d\n", "has 4 devices, and the group only 3"),
        ("time,class\n0,foto\n", "no class named 'foto'; did you mean 'photo'"),
    ],
)
def test_a_trace_that_does_not_fit_is_refused(tmp_path, text, message):
    with pytest.raises(mecnet.ScenarioError, match=message):
        replay(tmp_path, text, classes=CLASSES)


def test_the_log_has_room_for_a_flood():
    flood = {"model": "bursty", "rate": 1, "burst_rate": 3e5, "calm_for": 1, "burst_for": 0.1}
    scenario = crowd(
        8, phone__tasks={"arrivals": flood, "deadline": 0.03, "queue": 2000}, slots=100
    )
    result = mecnet.run(scenario, "fixed", runs=2, tasks=True)
    assert len(result.tasks) == result.per_run["arrived"].sum() > 100_000


def test_check_explains_arrivals_that_cannot_start():
    for rate, words in ((150, "any others that arrive with it"), (500, "can start only one")):
        arrivals = {"devices.phone.tasks.arrivals": {"model": "poisson", "rate": rate}}
        assert any(
            words in found.message for found in mecnet.check(mecnet.load("eh-mec", arrivals))
        )
