"""Long queues are right, and the work on them grows about linearly."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

import mecnet
from tests.support import one_cell

DEADLINES_S = {"never": None, "soon": 0.205, "later": 4.0, "last": 9.0}


def backlog(slots, deadlines_s, **overrides):
    """Three tasks arrive in a slot, and one can start."""
    classes = {
        name: {"deadline": each, "weight": 1 + len(name)} for name, each in deadlines_s.items()
    }
    tasks = {"arrivals": {"model": "poisson", "rate": 300}, "queue": 10 * slots, "classes": classes}
    return one_cell(slots=slots, phone__tasks=tasks, metrics=["apc"], **overrides)


class Fitful(mecnet.Agent):
    def reset(self):
        self.rpc_hz = []

    def act(self, obs):
        self.rpc_hz.append(obs.rpc_hz[0, 0])
        return mecnet.Action(self.rngs[0].integers(3))


@pytest.mark.parametrize("names", [list(DEADLINES_S), ["later"], ["never", "last"]], ids=str)
def test_order_deadlines_costs_and_rpc_follow_from_the_task_log(names):
    deadlines_s, agent = {name: DEADLINES_S[name] for name in names}, Fitful()
    result = mecnet.run(backlog(1500, deadlines_s), agent, tasks=True, slots=True)
    tasks = result.tasks
    assert result.slots.waiting.max() > 500
    assert len(tasks) == result.summary["arrived"]
    left_s = tasks.started_s.fillna(tasks.finished_s)
    assert left_s[(tasks.reason != "deadline") & left_s.notna()].is_monotonic_increasing
    deadline_s = tasks.task_class.map(deadlines_s).astype(float).fillna(np.inf)
    late = tasks.reason == "deadline"
    np.testing.assert_allclose(tasks.delay_s[late], deadline_s[late], rtol=1e-9)
    assert (tasks.delay_s.fillna(15 - tasks.arrived_s) <= deadline_s + 1e-9).all()
    assert result.slots.cost.sum() == pytest.approx(tasks.cost.sum(), rel=1e-9)

    now_s = np.arange(1500)[:, None] * 0.01
    ends_s = tasks.finished_s.fillna(np.inf) + 2e-9 * (tasks.reason == "agent")
    present = (tasks.arrived_s.to_numpy() < now_s + 1e-9) & (now_s + 1e-9 < ends_s.to_numpy())
    time_left_s = np.where(present, (tasks.arrived_s + deadline_s).to_numpy() - now_s, np.inf)
    np.testing.assert_allclose(agent.rpc_hz, (1e6 / time_left_s).sum(axis=1), rtol=1e-9)


COUNTING = """
import cProfile, json, pstats, mecnet
from tests.test_long_queues import backlog

def calls(scenario, agent):
    with cProfile.Profile() as profile:
        mecnet.run(scenario, agent)
    stats = pstats.Stats(profile).stats
    return sum(own[0] for (file, *_), own in stats.items() if "kernels" in file)

cases = {
    "classes": lambda n: calls(backlog(n, {"a": None, "b": 0.05}), "fixed"),
    "apc": lambda n: calls(backlog(n, {"a": 1e4}, phone__cpu=1e6, phone__tx_power=0), "apc"),
}
print(json.dumps({name: count(1200) / count(300) for name, count in cases.items()}))
"""


def test_four_times_the_queue_and_the_slots_take_about_four_times_the_steps():
    """Counted as calls of uncompiled kernels. A walk over the queue in each slot gives about 15."""
    plain = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    growth = json.loads(subprocess.check_output([sys.executable, "-c", COUNTING], env=plain))
    assert max(growth.values()) < 6, growth
