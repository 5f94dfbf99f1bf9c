"""The summary and the result folder."""

import json
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from scipy import stats

import mecnet
from mecnet.results import recording
from tests.support import Always, metrics, one_cell
from tests.test_plugins import PLUGIN

SHORT = mecnet.load("three-tier", {"slots": 400})


def test_the_summary_averages_what_each_runs_tasks_say():
    result = mecnet.run(SHORT, "random", runs=5, tasks=True)
    done = result.tasks[result.tasks.outcome == "completed"].groupby("run")
    means = done.delay_s.mean()
    low, high = stats.t.interval(0.95, 4, means.mean(), stats.sem(means))
    assert result.summary["mean_delay_s"] == pytest.approx(means.mean())
    assert result.summary["ci95"]["mean_delay_s"] == pytest.approx((high - low) / 2)
    for percent in (50, 95, 99):
        exact_s = [np.percentile(run.delay_s, percent, method="inverted_cdf") for _, run in done]
        np.testing.assert_allclose(result.per_run[f"delay_p{percent}_s"], exact_s, rtol=3e-3)
    for reason, count in result.tasks.reason.value_counts().items():
        assert result.summary[f"dropped_{reason}"] == count / 5
    for site, count in done.obj.site.value_counts().items():
        assert result.summary[f"completed_{site}"] == count / 5


def test_what_is_undefined_is_null(tmp_path):
    result = mecnet.run(one_cell(phone__tasks__probability=0), out=tmp_path)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert [summary[key] for key in ("drop_ratio", "mean_delay_s", "cost_per_task")] == [None] * 3
    assert set(summary["ci95"].values()) == {None}
    assert len(result.tasks) == 0


def test_tables_are_kept_only_when_asked_for():
    with pytest.raises(mecnet.UserError, match="pass tasks=True"):
        _ = mecnet.run(one_cell()).tasks


def test_tables_do_not_depend_on_how_often_they_are_written(monkeypatch):
    whole = mecnet.run(SHORT, "random", runs=3, tasks=True, slots=True)
    monkeypatch.setattr(recording, "ROWS_PER_WRITE", 20)
    pieces = mecnet.run(SHORT, "random", runs=3, tasks=True, slots=True)
    assert pq.read_metadata(pieces.folder / "tasks.parquet").num_row_groups > 5
    pd.testing.assert_frame_equal(whole.tasks, pieces.tasks, check_exact=True)
    pd.testing.assert_frame_equal(whole.slots, pieces.slots, check_exact=True)
    assert whole.slots.slot.tolist() == [*range(200, 400)] * 3


def test_memory_does_not_grow_with_the_slots(tmp_path, monkeypatch):
    monkeypatch.setattr(recording, "ROWS_PER_WRITE", 2000)
    peaks = []
    for number, slots in enumerate((10, 3000, 15_000)):
        tracemalloc.start()
        mecnet.run(mecnet.load("eh-mec", {"slots": slots}), "greedy", out=tmp_path / str(number))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.1 * peaks[1]


def test_a_batch_beyond_the_machines_memory_is_refused():
    with pytest.raises(mecnet.ScenarioError, match=r"need about .* GB"):
        mecnet.run(mecnet.load("eh-mec", {"devices.phone.count": 10**7}), runs=10**6)


@pytest.mark.parametrize("agent", ["random", "lyapunov", "{}/slow.py:Slow", "instance"])
def test_the_folders_scenario_repeats_the_run_without_the_original_files(tmp_path, agent):
    (tmp_path / "slow.py").write_text(PLUGIN)
    (tmp_path / "spots.csv").write_text("lat,lon\n48.1371,11.5753\n48.1391,11.5802\n")
    scenario = mecnet.load(
        "eh-mec", {"slots": 50, "stations.macro.place": {"file": tmp_path / "spots.csv"}}
    )
    if agent == "instance":
        agent = mecnet.make_agent(
            "greedy", mecnet.load(scenario, {"agents.greedy.max_energy": 1e-4})
        )
    else:
        agent = agent.format(tmp_path)
    first = mecnet.run(scenario, agent, seed=11, runs=2, out=tmp_path / "a")
    (tmp_path / "spots.csv").unlink()
    (tmp_path / "a").rename(tmp_path / "moved")
    again = mecnet.run(tmp_path / "moved" / "scenario.yaml", tasks=True)
    stored = mecnet.read_result(tmp_path / "moved")
    assert metrics(again) == metrics(first) == metrics(stored)
    pd.testing.assert_frame_equal(again.tasks, stored.tasks, check_exact=True)
    assert stored.positions.groupby("tier").size().to_dict() == {"device": 20, "macro": 4}


def test_stored_files_carry_a_format_and_a_later_one_is_refused(tmp_path):
    mecnet.run(one_cell(), out=tmp_path)
    for table in tmp_path.glob("*.parquet"):
        assert pq.read_schema(table).metadata[b"mecnet_format"] == b"1"
    assert (tmp_path / "scenario.yaml").read_text().startswith("format: 1\n")
    summary = tmp_path / "summary.json"
    summary.write_text(summary.read_text().replace('"format": 1', '"format": 2'))
    with pytest.raises(mecnet.UserError, match="result format 2"):
        mecnet.read_result(tmp_path)


def test_nothing_is_overwritten_unasked_and_then_only_results(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(mecnet.UserError, match="not empty"):
        mecnet.run(one_cell(), out=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
    old = mecnet.run(one_cell(), out=tmp_path, overwrite=True)
    mecnet.run(one_cell(slots=5), out=tmp_path, overwrite=True, tasks=False)
    assert (tmp_path / "notes.txt").read_text() == "mine"
    assert not (tmp_path / "tasks.parquet").exists()
    with pytest.raises(mecnet.UserError, match="overwritten"):
        _ = old.slots


def test_an_interrupted_run_leaves_nothing_and_spares_the_old_result(tmp_path):
    def interrupt(sim):
        yield sim.timeout(0.05)
        raise KeyboardInterrupt

    mecnet.run(one_cell(), out=tmp_path / "old")
    before = {path: path.read_bytes() for path in tmp_path.glob("*/*")}
    for name in ("old", "new"):
        with pytest.raises(KeyboardInterrupt):
            mecnet.run(one_cell(), out=tmp_path / name, overwrite=True, processes=[interrupt])
    assert {path: path.read_bytes() for path in tmp_path.glob("*/*")} == before
    assert not (tmp_path / "new").exists()


def test_a_scenario_or_positions_of_the_users_own_are_never_overwritten(tmp_path):
    (tmp_path / "place-sites.csv").write_text("x,y\n0,0\n")
    for _ in range(2):
        mecnet.run(one_cell(), out=tmp_path, overwrite=True)
    assert (tmp_path / "place-sites.csv").exists()
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "scenario.yaml").write_text("extends: eh-mec")
    with pytest.raises(mecnet.UserError, match="that no run wrote"):
        mecnet.run(one_cell(), out=tmp_path / "mine", overwrite=True)


def test_a_run_that_cannot_be_repeated_says_so(tmp_path):
    mecnet.run(one_cell(), Always(mecnet.Mode.LOCAL), out=tmp_path)
    with pytest.raises(mecnet.AgentError, match=r"not recorded: \['mode'\]"):
        mecnet.run(tmp_path / "scenario.yaml")


def test_the_folder_keeps_the_settings_of_other_agents(tmp_path):
    mecnet.run(mecnet.load("lodco", {"slots": 5, "warmup": 0}), "fixed", out=tmp_path)
    assert (
        mecnet.make_agent("greedy", mecnet.read_result(tmp_path).scenario).settings.max_energy
        == 2e-3
    )


def test_a_result_can_be_pickled_with_its_tables():
    result = mecnet.run(one_cell(), tasks=True)
    result.summary["label"] = "mine"
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(result)).tasks, result.tasks)
