"""A batch that is divided among threads."""

import threading

import pandas as pd
import pytest
from mecnet_agents.fixed import Fixed

import mecnet
from tests.support import metrics

TABLES = ("tasks", "slots", "records", "positions", "frames", "delays")


class Counting(Fixed):
    devices_per_thread = 1

    def act(self, obs):
        self.record("runs_in_sight", obs.shape[0])
        self.record("battery_j", obs.battery_j)
        return super().act(obs)


@pytest.mark.parametrize(("name", "agent"), [("eh-mec", "lyapunov"), ("three-tier", "mpc")])
def test_threads_change_no_result_and_no_table(name, agent, tmp_path):
    scenario = mecnet.load(name, {"slots": 500, "warmup": 20, "runs": 7, "seed": 3})
    one, three = (mecnet.run(scenario, agent, workers=n, out=tmp_path / str(n)) for n in (1, 3))
    assert metrics(three) == metrics(one)
    assert three.scenario == one.scenario
    for table in set(TABLES) - {"records"}:
        pd.testing.assert_frame_equal(getattr(three, table), getattr(one, table))
    pd.testing.assert_frame_equal(pd.DataFrame(three.per_run), pd.DataFrame(one.per_run))


def test_a_subclass_with_its_own_act_sees_the_whole_batch():
    class Mine(Counting):
        def act(self, obs):
            return super().act(obs)

    assert set(mecnet.run("eh-mec", Mine, runs=6, workers=3).per_run["recorded_runs_in_sight"]) == {
        6
    }


def test_a_class_that_allows_it_is_divided_and_an_instance_never():
    divided, whole = (
        mecnet.run("eh-mec", a, runs=7, workers=3, slots=True) for a in (Counting, Counting())
    )
    assert divided.per_run["recorded_runs_in_sight"].tolist() == [2, 2, 2, 2, 3, 3, 3]
    assert set(whole.per_run["recorded_runs_in_sight"]) == {7}
    batteries = (r.records.query("name == 'battery_j'") for r in (divided, whole))
    pd.testing.assert_frame_equal(*batteries)


@pytest.mark.parametrize(("seed", "error"), [(0, KeyboardInterrupt), (0, KeyError), (1, KeyError)])
def test_a_failure_in_one_thread_stops_them_all_and_leaves_no_result(seed, error, tmp_path):
    class Failing(Counting):
        devices_per_thread = 1

        def act(self, obs):
            if obs.slot == 50 and seed in self.network.seeds:
                raise error
            return super().act(obs)

    before = threading.active_count()
    with pytest.raises(error):
        mecnet.run(
            mecnet.load("eh-mec", {"slots": 10**9}),
            Failing,
            runs=2,
            workers=2,
            out=tmp_path / "out",
        )
    assert threading.active_count() <= before
    assert not (tmp_path / "out").exists()
