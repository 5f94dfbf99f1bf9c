"""An agent that leaves its tasks undone is not ranked as if it had done them."""

import json

import numpy as np
import pytest

import mecnet
from tests.support import ONE_CELL, Always, one_cell

FREE_WAITING = {"cost.delay": 0, "devices.phone.tasks.deadline": None, "slots": 40}


def test_an_agent_that_only_waits_does_not_win(tmp_path, cli):
    (tmp_path / "idle.py").write_text(
        "import mecnet\nclass Idle(mecnet.Agent):\n"
        "    def act(self, obs):\n        return mecnet.Action(mecnet.Mode.WAIT)\n"
    )
    options = [f"--set={key}={json.dumps(value)}" for key, value in FREE_WAITING.items()]
    options += ["--agents", f"fixed,random,{tmp_path}/idle.py:Idle", "--runs", 2, "--workers", 1]
    status, printed, _ = cli("compare", "eh-mec", *options, "--out", tmp_path / "out")
    assert status == 0
    found = mecnet.read_study(tmp_path / "out")
    page = mecnet.report(found.folder).read_text(encoding="utf-8")
    for text in (printed, repr(found), found._repr_html_(), found.latex(), page):
        assert "Completed tasks" in text
        assert "leaves work undone" in text
    assert "Idle †" in [label.get_text() for label in found.figure().axes[0].get_yticklabels()]
    fixed, random, idle = list(found.of("cost_per_task").itertuples())[:3]
    assert idle.mean == 0 < fixed.mean
    assert (fixed.ranked, idle.ranked) == (True, False)
    assert np.isnan([idle.difference, idle.gap]).all()
    assert np.isfinite(random.difference)
    against = found.against(idle.agent).query("agent == 'fixed'").set_index("metric").difference
    assert np.isnan(against["cost_per_task"])
    assert against["completion_ratio"] > 0


def test_tasks_under_way_at_the_end_or_an_honest_overload_lose_no_comparison():
    agents = {"fast": {"use": "fixed"}, "slow": {"use": "fixed", "cpu_share": 0.06}}
    agents |= {
        "drop": {"use": "fixed", "target": "drop"},
        "long": {"use": "fixed", "cpu_share": 0.1},
    }
    rows = mecnet.compare(ONE_CELL, agents, workers=1).of("cost_per_task").set_index("agent")
    assert dict(rows.ranked[list(agents)]) == {
        "fast": True,
        "slow": False,
        "drop": True,
        "long": True,
    }
    assert rows.difference["slow"] > 0  # it costs more even so


def test_a_run_shows_the_share_completed(cli):
    assert mecnet.run(one_cell(), Always(mecnet.Mode.WAIT)).summary["completion_ratio"] == 0
    summary = mecnet.run("eh-mec", "greedy").summary
    assert summary["completion_ratio"] == pytest.approx(summary["completed"] / summary["arrived"])
    assert "completed (%)" in cli("run", "eh-mec", "--agent", "greedy")[1]


def test_training_does_not_keep_the_weights_that_only_wait():
    class Waking(mecnet.Learner):
        def build(self, scenario, rng):
            self.awake = np.zeros(1)

        def weights(self):
            return {"awake": self.awake}

        def load_weights(self, weights):
            self.awake = weights["awake"]

        def act(self, obs):
            self.awake[:] = self.training or self.awake[0]
            return mecnet.Action(mecnet.Mode.LOCAL if self.awake[0] else mecnet.Mode.WAIT)

    training = mecnet.train(one_cell(cost__delay=0), Waking, slots=64)
    assert training.curve.cost_per_task[0] == 0
    assert mecnet.run(one_cell(), training.agent).summary["completed"] == 20


def test_an_idler_is_marked_even_when_its_full_queue_drops_nearly_all():
    scenario = one_cell(slots=300, phone__tasks__queue=3)
    agents = {"fixed": {}, "idle": Always(mecnet.Mode.WAIT)}
    found = mecnet.compare(scenario, agents, runs=2, workers=1)
    assert found.of("drop_ratio")["mean"].max() > 0.95
    assert list(found.of("cost_per_task").ranked[:2]) == [True, False]
