"""Folders that earlier releases wrote still open, report and repeat.

This is the one place for pinned output. Never write the folders under `released/` again: a failure
here means that published numbers would change.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mecnet
from mecnet.results.result import TABLES

RELEASED = Path(__file__).with_name("released") / "0.1"
RUNS = [
    *(
        f"{name}-{agent}"
        for name in ("eh-mec", "three-tier", "city")
        for agent in ("fixed", "random")
    ),
    "traces-random",
]
# What each cost per task on `eh-mec` with 40 slots, on the seeds 0 to 7.
TRAINED = {"a3c": 2.5068e-3, "dqn": 2.5076e-3, "nac": 2.4808e-3, "q-learning": 2.7728e-3}


def copied(name, tmp_path):
    return shutil.copytree(RELEASED / name, tmp_path / "released")


def assert_same(now, then):
    pd.testing.assert_frame_equal(
        now[then.columns], then, check_dtype=False, check_categorical=False, rtol=1e-9, atol=1e-15
    )


@pytest.mark.parametrize("name", RUNS)
def test_a_run_opens_whole_and_repeats(name, tmp_path):
    folder = copied(f"runs/{name}", tmp_path)
    then = mecnet.read_result(folder)
    mecnet.run(folder / "scenario.yaml", out=tmp_path / "again")
    now = mecnet.read_result(tmp_path / "again")
    written = json.loads((folder / "summary.json").read_text())
    for key in written["ci95"]:
        assert then.summary[key] == written[key] == pytest.approx(now.summary[key], rel=1e-9), key
    assert then.summary["completion_ratio"] == pytest.approx(now.summary["completion_ratio"])
    for table in TABLES.keys() - {"runs", "records"}:
        assert len(getattr(then, table))
        assert_same(getattr(now, table), getattr(then, table))
    assert_same(pd.DataFrame(now.per_run), pd.DataFrame(then.per_run))
    again = mecnet.run(tmp_path / "again" / "scenario.yaml")
    assert again.summary["cost_per_task"] == now.summary["cost_per_task"]


@pytest.mark.parametrize(
    "name", ["runs/city-random", "runs/traces-random", "study", "trainings/dqn"]
)
def test_every_kind_of_folder_reports(name, tmp_path):
    page = mecnet.report(copied(name, tmp_path)).read_text(encoding="utf-8")
    assert "Cost per task" in page
    assert "<svg" in page or "<img" in page


def test_a_changed_network_gets_todays_default_reach():
    def heard(overrides):
        scenario = mecnet.load(RELEASED / "runs" / "city-random" / "scenario.yaml", overrides)
        return mecnet.Simulation(scenario).network.heard.station.shape[2]

    assert heard({"seed": 1}) == 48
    free_space = {"model": "power_law", "exponent": 2, "gain_at_1m": 1e-3}
    assert heard({"stations.small.access.path_loss": free_space}) > 48


def test_a_study_opens_whole_repeats_and_is_not_replaced_unasked(tmp_path):
    folder = copied("study", tmp_path)
    then = mecnet.read_study(folder)
    written = {name: pd.read_parquet(folder / f"{name}.parquet") for name in ("runs", "summary")}
    assert_same(
        then.summary.query("metric != 'completion_ratio'").reset_index(), written["summary"]
    )
    assert len(then.timings) == 4
    study = {
        "scenario": "eh-mec",
        "set": {"slots": 30},
        "agents": then.agents,
        "axes": {axis.key: axis.values for axis in then.axes},
        "runs": 3,
        "bound": True,
    }
    with pytest.raises(mecnet.UserError, match="overwrite"):
        mecnet.sweep(study, out=folder)
    assert_same(mecnet.sweep(study, out=folder, overwrite=True, workers=1).runs, written["runs"])


@pytest.mark.parametrize("learner", TRAINED)
def test_weights_still_work(learner):
    scenario = mecnet.load("eh-mec", {"slots": 40})
    result = mecnet.run(scenario, RELEASED / "trainings" / learner, runs=8)
    assert result.summary["cost_per_task"] < 1.02 * TRAINED[learner]


def test_a_training_resumes(tmp_path):
    folder, scenario = (
        copied("trainings/q-learning", tmp_path),
        mecnet.load("eh-mec", {"slots": 40}),
    )
    before = pd.read_csv(folder / "curve.csv")
    curve = mecnet.train(scenario, "q-learning", out=folder, slots=22_000, resume=True).curve
    np.testing.assert_allclose(curve.cost_per_task[: len(before)], before.cost_per_task)
    assert curve.slots.iloc[-1] >= 22_000
    assert "Cost per task" in mecnet.report(folder).read_text(encoding="utf-8")
