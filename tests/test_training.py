"""Budgets, checkpoints and resuming, with a learner as a user would write it."""

import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mecnet
from tests.support import metrics, one_cell

SOURCE = """
import numpy as np

import mecnet


class Bandit(mecnet.Learner):
    training_runs = 4

    def build(self, scenario, rng):
        self.cost, self.tries = np.zeros(4), np.zeros(4)

    def weights(self):
        return {"cost": self.cost, "tries": self.tries}

    def load_weights(self, weights):
        self.cost, self.tries = weights["cost"], weights["tries"]

    def act(self, obs):
        self.choice = 1 + (self.tries if self.training else self.cost)[1:].argmin()
        return mecnet.allocate(obs, self.choice)

    def observe(self, outcome):
        if self.training:
            self.tries[self.choice] += 1
            error = outcome.cost.mean() - self.cost[self.choice]
            self.cost[self.choice] += error / self.tries[self.choice]
"""


@pytest.fixture
def bandit(tmp_path):
    (tmp_path / "bandit.py").write_text(SOURCE)
    return f"{tmp_path}/bandit.py:Bandit"


def test_a_users_learner_is_trained_and_runs_from_its_folder(bandit, tmp_path):
    training = mecnet.train(one_cell(), bandit, slots=400, out=tmp_path / "out")
    files = {
        "training.json",
        "scenario.yaml",
        "best.safetensors",
        "last.safetensors",
        "curve.csv",
        "curve.png",
    }
    assert {path.name for path in training.folder.iterdir()} == files
    pd.testing.assert_frame_equal(
        pd.read_csv(training.folder / "curve.csv"), training.curve.astype({"mean_delay_s": float})
    )
    assert training.curve.slots.iloc[[0, -1]].tolist() == [0, 400]
    assert training.curve.cost_per_task[0] == 1
    result = mecnet.run(one_cell(), training.folder, out=tmp_path / "run")
    assert result.summary["cost_per_task"] == pytest.approx(
        mecnet.run(one_cell(), "greedy").summary["cost_per_task"], rel=1e-3
    )
    assert metrics(mecnet.run(tmp_path / "run" / "scenario.yaml")) == metrics(result)


def test_training_and_validation_use_seeds_that_no_run_can_name():
    class Noting(mecnet.Learner):
        build = load_weights = lambda *_: None

        def weights(self):
            return {"nothing": np.zeros(1)}

        def act(self, obs):
            seeds[self.training].update(obs.network.seeds)
            return mecnet.Action(mecnet.Mode.LOCAL)

    seeds = {True: set(), False: set()}
    mecnet.train(one_cell(), Noting, slots=2000)
    assert len(seeds[True]) == 4 * 32
    assert not seeds[True] & seeds[False]
    with pytest.raises(mecnet.ScenarioError, match="seed"):
        mecnet.run(one_cell(), seed=min(seeds[True] | seeds[False]) - 10**6)


def test_the_best_weights_are_kept_when_later_ones_are_worse(bandit, tmp_path):
    forgetful = "\n            self.cost[1] -= 100 * (self.tries.sum() > 50)\n"
    (tmp_path / "bandit.py").write_text(SOURCE + forgetful)
    training = mecnet.train(one_cell(), bandit, slots=400)
    assert training.curve.cost_per_task.iloc[-1] == 1
    assert mecnet.run(one_cell(), training.agent).summary["cost_per_task"] < 0.01


def test_resuming_after_ctrl_c_spends_only_the_rest_of_the_budget(bandit, tmp_path):
    def interrupt(spent, _):
        if spent > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        mecnet.train(one_cell(), bandit, slots=400, out=tmp_path / "out", report=interrupt)
    with pytest.raises(mecnet.UserError, match="not empty"):
        mecnet.train(one_cell(), bandit, slots=400, out=tmp_path / "out")
    with pytest.raises(mecnet.UserError, match="another scenario"):
        mecnet.train(one_cell(slots=7), bandit, out=tmp_path / "out", resume=True)
    training = mecnet.train(one_cell(), bandit, out=tmp_path / "out", resume=True)
    assert training.curve.slots.is_monotonic_increasing
    assert (
        mecnet.control.checkpoints.read_weights(training.folder / "last.safetensors")["tries"].sum()
        == 100
    )


def test_the_command_resumes_after_a_kill(tmp_path):
    command = [sys.executable, "-m", "mecnet", "train", "eh-mec", "--agent", "q-learning"]
    command += ["--set", "slots=20", "--out", tmp_path, "--resume"]
    record = tmp_path / "training.json"
    with subprocess.Popen([*command, "--minutes", "1"]) as process:
        while process.poll() is None and not (
            record.exists() and len(json.loads(record.read_text())["curve"]) > 1
        ):
            time.sleep(0.05)
        process.kill()
    before = json.loads(record.read_text())["curve"]
    printed = subprocess.check_output(
        [*command, "--slots", str(before[-1]["slots"] + 64)], text=True
    )
    after = json.loads(record.read_text())["curve"]
    assert after[: len(before)] == before
    assert after[-1]["slots"] == before[-1]["slots"] + 64
    assert "kept" in printed


def test_what_cannot_run_or_train_is_refused_with_the_reason(tmp_path):
    with pytest.raises(mecnet.AgentError, match="untrained; run `mecnet train"):
        mecnet.run("eh-mec", "a3c")
    with pytest.raises(mecnet.AgentError, match=r"not a mecnet\.Learner"):
        mecnet.train("eh-mec", "greedy")
    with pytest.raises(mecnet.UserError, match="minutes: expected a value greater"):
        mecnet.train("eh-mec", "dqn", minutes=0)
    with pytest.raises(mecnet.UserError, match="cannot use the device 'abacus'"):
        mecnet.train(one_cell(), "dqn", slots=10, device="abacus", out=tmp_path)
    assert list(tmp_path.iterdir()) == []
    with pytest.raises(mecnet.AgentError, match="not a folder that `mecnet train` wrote"):
        mecnet.run("eh-mec", tmp_path)

    flat = mecnet.load("eh-mec", {"slots": 10, "agents.dqn.preset": "paper"})
    training = mecnet.train(flat, "dqn", slots=32, out=tmp_path)
    for agent in (tmp_path, training.agent):
        with pytest.raises(mecnet.AgentError, match="does not fit this scenario"):
            mecnet.run(mecnet.load(flat, {"devices.phone.count": 11}), agent)
    (tmp_path / "best.safetensors").write_bytes(b"cut short")
    with pytest.raises(mecnet.AgentError, match="cannot read"):
        mecnet.run(flat, tmp_path)


def test_a_missing_extra_gives_the_command_that_installs_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "safetensors.numpy", None)
    with pytest.raises(mecnet.UserError, match=r'pip install ".\[learn\]"'):
        mecnet.train(one_cell(), "q-learning", slots=10)


def test_resuming_never_overwrites_a_folder_that_holds_no_training(bandit, tmp_path):
    (tmp_path / "scenario.yaml").write_text("extends: eh-mec  # mine")
    with pytest.raises(mecnet.UserError, match="not empty"):
        mecnet.train(tmp_path / "scenario.yaml", bandit, out=tmp_path, resume=True)


def test_a_folder_is_not_mistaken_for_the_agent_of_its_name(bandit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mecnet.train(one_cell(), bandit, slots=40, out="greedy")
    for folder in ("./greedy", Path("greedy")):
        assert type(mecnet.make_agent(folder)).__name__ == "Bandit"
