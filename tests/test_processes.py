"""Users' own SimPy processes, and stepping by hand."""

import numpy as np
import pandas as pd
import pytest

import mecnet
from mecnet import Mode
from tests.generated import generate_spec
from tests.support import Always, metrics, one_cell
from tests.test_model import UPLOAD_S

HELPED = {"cell__server": {"cpu": 1e8}, "cell__helpers": {"count": 1, "cpu": 1e8, "link": 1e9}}


@pytest.mark.parametrize("seed", range(10))
def test_an_event_that_does_nothing_changes_nothing(seed):
    scenario = mecnet.load(generate_spec(seed))

    def idle(sim):
        rng = np.random.default_rng(0)
        while True:
            yield sim.timeout(rng.choice([rng.exponential(0.3), 0.5, 1]) * scenario.slot)
            sim.snapshot(run=1)

    def watch(sim):
        while True:
            yield sim.task_end(run=0)

    plain = mecnet.run(scenario, "greedy", runs=2, tasks=True)
    busy = mecnet.run(scenario, "greedy", runs=2, tasks=True, processes=[idle, watch])
    pd.testing.assert_frame_equal(plain.tasks, busy.tasks, check_exact=True)
    assert metrics(plain) == metrics(busy)


@pytest.mark.parametrize("seed", range(10))
def test_engaging_and_at_once_releasing_a_helper_changes_nothing(seed):
    scenario = mecnet.load("three-tier", {"slots": 100, "warmup": 0})

    def flicker(sim):
        while True:
            yield sim.timeout(0.0037)
            sim.engage_helper(4)
            sim.release_helper(4)

    agent = mecnet.make_agent("fixed", mecnet.load(scenario, {"agents.fixed.target": "macro"}))
    plain = mecnet.run(scenario, agent, seed=seed, tasks=True)
    busy = mecnet.run(scenario, agent, seed=seed, tasks=True, processes=[flicker])
    pd.testing.assert_frame_equal(plain.tasks, busy.tasks, rtol=1e-9, atol=1e-15)


@pytest.mark.parametrize("seed", range(25))
def test_a_watcher_wakes_once_for_every_task_at_the_instant_it_ends(seed):
    scenario = mecnet.load(generate_spec(seed), {"warmup": 0})
    woken = []

    def watch(sim):
        while True:
            task = yield sim.task_end(run=1)
            woken.append((task.arrived_s, task.device, task.outcome, sim.now_s, task.cost))

    mecnet.run(scenario, "random", runs=2, processes=[watch])
    tasks = mecnet.run(scenario, "random", runs=2, tasks=True).tasks
    ended = tasks[(tasks.run == 1) & (tasks.outcome != "in_flight")]
    woken.sort()
    assert [row[:3] for row in woken] == list(
        zip(ended.arrived_s, ended.device, ended.outcome, strict=True)
    )
    np.testing.assert_allclose([row[3:] for row in woken], ended[["finished_s", "cost"]], rtol=1e-9)


def test_engaging_a_helper_slows_a_running_task_of_that_run_only():
    def engage(sim):
        yield sim.timeout(UPLOAD_S + 2e-3)
        sim.engage_helper(0, run=1)
        task = yield sim.task_end(device=0, run=1)
        assert sim.now_s == pytest.approx(task.finished_s)
        sim.release_helper(0, run=1)

    result = mecnet.run(
        one_cell(slots=2, **HELPED), Always(Mode.OFFLOAD), runs=2, tasks=True, processes=[engage]
    )
    # 1e6 cycles: 2 ms at 200 MHz, and the rest at 100 MHz.
    assert result.tasks.serve_s.tolist() == pytest.approx([5e-3, 5e-3, 8e-3, 5e-3])


def test_a_load_set_on_a_boundary_applies_to_that_slot():
    def stop_arrivals(sim):
        for _ in range(30):
            yield sim.timeout(0.001)  # these add up to slightly more than three slots
        sim.set_load(0, devices="phone", run=1)

    result = mecnet.run(one_cell(), "fixed", runs=2, processes=[stop_arrivals])
    assert result.per_run["arrived"].tolist() == [20, 3]


def test_a_snapshot_shows_the_battery_between_boundaries():
    levels_j = []

    def look(sim):
        yield sim.timeout(0.25e-3)
        levels_j.append(sim.snapshot().battery_j.item())

    mecnet.run(one_cell(phone__battery={"capacity": 1}), "fixed", processes=[look])
    assert levels_j == [pytest.approx(1 - 0.25e-3)]


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda sim: sim.engage_helper(0, 1), "station 0 has 1 helpers"),
        (lambda sim: sim.engage_helper(3), "station: expected an index from 0 to 0"),
        (lambda sim: sim.task_end(run=1), "run: expected an index"),
        (lambda sim: sim.set_load(1.5), "probability from 0 to 1"),
        (lambda sim: sim.set_load(0.5, devices="tablet"), "no such devices"),
        (lambda sim: sim.set_load([0.1, 0.2]), "one per device"),
        (lambda sim: sim.process(None), "must be a generator"),
        (lambda sim: sim.engage_helper("cell"), "expected an index"),
        (lambda sim: sim.timeout("5 W"), "expected a time"),
        (lambda sim: sim.timeout(-1), "at least 0 s"),
        (lambda sim: sim.observe(), "cannot step the simulation"),
    ],
)
def test_mistakes_in_a_process_are_explained(act, message):
    def process(sim):
        yield sim.timeout(0.015)
        act(sim)

    with pytest.raises(mecnet.UserError, match=message):
        mecnet.run(one_cell(**HELPED), "fixed", processes=[process])


def test_stepping_by_hand_gives_what_running_gives():
    scenario = mecnet.load("three-tier", {"slots": 300})
    expected = mecnet.run(scenario, "greedy", runs=2, tasks=True)
    for slots_by_hand in (300, 100):
        sim, agent = mecnet.Simulation(scenario, runs=2, tasks=True), mecnet.make_agent("greedy")
        agent.attach(sim.network)
        costs = [sim.step(agent.act(sim.observe())).cost for _ in range(slots_by_hand)]
        result = sim.result() if sim.finished else sim.run("greedy")
        pd.testing.assert_frame_equal(result.tasks, expected.tasks, check_exact=True)
        if sim.slot == len(costs):
            assert np.mean(costs[200:]) == pytest.approx(expected.summary["cost_per_slot"])
    with pytest.raises(mecnet.UserError, match="has ended"):
        sim.observe()


def test_an_invalid_step_can_be_tried_again():
    sim = mecnet.Simulation(one_cell())
    with pytest.raises(mecnet.AgentError):
        sim.step(mecnet.Action(Mode.LOCAL, cpu_hz=np.nan))
    assert sim.step(mecnet.Action(Mode.LOCAL)).completed.item() == 1


def test_a_batch_needs_to_be_told_which_run():
    with pytest.raises(mecnet.UserError, match="which of the 2 runs"):
        mecnet.Simulation(one_cell(), runs=2).set_load(0)


def test_running_the_environment_past_a_decision_is_refused():
    sim = mecnet.Simulation(one_cell())
    sim.env.run(until=5)
    with pytest.raises(mecnet.UserError, match="went past a decision"):
        sim.run("fixed")


def test_a_snapshot_shows_what_is_held_at_its_instant():
    """Device 0 computes for 4 ms. Device 1 uploads for 0.6 ms, and is then served for 5 ms."""
    scenario = one_cell(
        slots=1,
        phone__place={"at": [[100, 0]] * 2},
        phone__power_budget=1,
        cell__static_power=2,
        cell__server__busy_power=10,
        cell__battery={"capacity": 1},
    )
    seen = []

    def look(sim):
        for wait_s in (0.0002, 0.0028, 0.005):
            yield sim.timeout(wait_s)
            seen.append(sim.snapshot())

    agent = Always([mecnet.Mode.LOCAL, mecnet.Mode.OFFLOAD], cpu_hz=2.5e8, server_share=0.02)
    upload_s = mecnet.run(scenario, agent, processes=[look], tasks=True).tasks.upload_s[1]
    assert [obs.cpu_busy[0].tolist() for obs in seen] == [[True, False]] * 2 + [[False, False]]
    assert [obs.radio_busy[0, 1] for obs in seen] == [True, False, False]
    computing_w = 1e-27 * 2.5e8**3
    free_w = [[1 - computing_w, 0.8], [1 - computing_w, 1], [1, 1]]
    np.testing.assert_allclose([obs.free_power_w[0] for obs in seen], free_w)
    np.testing.assert_allclose([obs.route_free_server[0, 0, 0] for obs in seen], [0.98, 0.98, 1])
    np.testing.assert_allclose([obs.route_free_band[0, 0, 0] for obs in seen], [0, 1, 1])
    drawn_j = 2 * np.array([0.0002, 0.003, 0.008]) + 10 * np.array([0, 0.003 - upload_s, 0.005])
    np.testing.assert_allclose([1 - obs.station_battery_j[0, 0] for obs in seen], drawn_j)
