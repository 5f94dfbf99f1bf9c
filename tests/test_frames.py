"""The frames of the replay and the histogram of delays, against the task log and the agent."""

import numpy as np
import pandas as pd
import pytest

import mecnet
from mecnet.results import frames
from mecnet.results.series import binned_slots
from tests.support import metrics, one_cell, spy_on

SHORT = {"eh-mec": {"slots": 120}, "three-tier": {"slots": 260, "warmup": 0}}


@pytest.fixture(scope="module", params=SHORT)
def spy(request, tmp_path_factory):
    scenario = mecnet.load(request.param, SHORT[request.param])
    return spy_on(scenario, "random", runs=2, out=tmp_path_factory.mktemp("run"))


def grid(result, kind, column):
    rows = result.frames[result.frames.kind == kind]
    return rows.pivot(index="slot", columns="index", values=column).astype(float).to_numpy()


def under_way(result, time_s):
    """The tasks of the first run that have started by a boundary, and end after it."""
    tasks = result.tasks[result.tasks.run == 0]
    return tasks[(tasks.started_s < time_s + 1e-9) & ~(tasks.finished_s < time_s + 1e-9)]


def test_filming_changes_no_result(spy):
    plain = mecnet.run(spy.scenario, "random", tasks=True)
    assert metrics(plain) == metrics(spy.result)
    pd.testing.assert_frame_equal(plain.tasks, spy.result.tasks, check_exact=True)


def test_links_and_local_work_are_those_of_the_task_log(spy):
    result = spy.result
    server, access, computing = (
        grid(result, "device", c) for c in ("server", "access", "computing")
    )
    assert np.isfinite(server).any() and computing.any()
    for slot in range(len(server)):
        tasks = under_way(result, slot * spy.scenario.slot)
        assert set(np.flatnonzero(computing[slot])) == set(tasks.device[tasks.site == "local"])
        newest = tasks[tasks.site != "local"].sort_values("started_s")
        newest = newest.drop_duplicates("device", keep="last").sort_values("device")
        assert np.flatnonzero(np.isfinite(server[slot])).tolist() == newest.device.tolist()
        assert server[slot, newest.device].tolist() == newest.station.tolist()
        assert access[slot, newest.device].tolist() == newest.relay.fillna(newest.station).tolist()


def test_load_is_the_sum_of_the_shares_that_tasks_hold(spy):
    load = grid(spy.result, "station", "load")
    assert 0.5 < load.max() <= 1 + 1e-9
    for slot in range(len(load)):
        time_s = slot * spy.scenario.slot
        tasks = under_way(spy.result, time_s).dropna(subset="station")
        tasks = tasks[tasks.started_s + tasks.upload_s + tasks.relay_s + tasks.serve_s > time_s]
        held = np.bincount(tasks.station.astype(int), tasks.server_share, load.shape[1])
        np.testing.assert_allclose(load[slot], held, atol=1e-12)


def test_batteries_helpers_and_drops_are_what_the_agent_saw(spy):
    result = spy.result
    np.testing.assert_allclose(grid(result, "device", "battery_j"), spy.series("battery_j")[:, 0])
    stations = np.array([obs.state.stations[0] for obs in spy.seen])
    np.testing.assert_array_equal(grid(result, "station", "idle_helpers"), stations["idle_helpers"])
    on_battery = np.where(np.isinf(stations["battery_j"]), np.nan, stations["battery_j"])
    np.testing.assert_array_equal(grid(result, "station", "battery_j"), on_battery)
    dropped = result.slots.dropped[result.slots.run == 0]
    assert dropped.any()
    np.testing.assert_array_equal(grid(result, "device", "dropped").sum(axis=1), dropped)


def test_the_histogram_counts_the_delays_of_the_task_log(spy):
    delay_s = np.sort(spy.result.tasks.query("outcome == 'completed'").delay_s)
    delays = spy.result.delays
    np.testing.assert_array_equal(delays.completed.cumsum(), np.searchsorted(delay_s, delays.to_s))
    assert delays.completed.sum() == len(delay_s)


def test_bins_of_time_average_the_slot_table(spy):
    edges, means = binned_slots(spy.result, ["cost"], most_bins=7)
    slots = spy.result.slots
    expected = slots.groupby(["run", np.digitize(slots.slot, edges)]).cost.mean().unstack()
    assert len(edges) == 8
    np.testing.assert_allclose(means["cost"], expected)


def test_a_large_run_is_sampled_from_all_over_the_network(tmp_path, monkeypatch):
    scenario = mecnet.load("eh-mec", {"devices.phone.count": 400, "slots": 110, "warmup": 10})
    whole = mecnet.run(scenario, "random", out=tmp_path / "whole", tasks=False).frames
    monkeypatch.setattr(frames, "MOST_DEVICES", 100)
    monkeypatch.setattr(frames, "MOST_ROWS", 104 * 20)
    sample = mecnet.run(scenario, "random", out=tmp_path / "sample", tasks=False).frames
    assert sample.slot.unique().tolist() == [*range(10, 110, 5)]
    assert len(sample) == 104 * 20
    assert set(sample["index"][sample.kind == "device"] % 4) == {0, 1, 2, 3}
    assert len(sample.merge(whole)) == len(sample)


def test_a_run_of_one_slot_without_stations_has_a_frame(tmp_path):
    result = mecnet.run(one_cell(slots=1, stations=None), "local", out=tmp_path)
    assert result.frames[["kind", "computing", "x_m"]].to_numpy().tolist() == [["device", 1, 100]]
