"""A finished cell is reused only if it is certain to be the same, or if the user says so."""

import importlib.metadata
import sys

import pytest

import mecnet
from mecnet.study.design import read_design
from mecnet.study.plan import Plan
from tests.support import ONE_CELL

AGENT = """
import pathlib, mecnet
class Mine(mecnet.Agent):
    def reset(self):
        from far_away import SHARE
        self.hz = SHARE * float(pathlib.Path(__file__).with_name("hz.txt").read_text())
    def act(self, obs):
        return mecnet.Action(mecnet.Mode.LOCAL, cpu_hz=self.hz)
"""
LOAD = """
import pathlib, mecnet
class Load(mecnet.ArrivalModel):
    def arrivals(self, time_s):
        return int(pathlib.Path(__file__).with_name("tasks.txt").read_text())
"""


def test_an_agent_runs_again_whatever_it_reads_or_imports(tmp_path, monkeypatch):
    (library := tmp_path / "library").mkdir()
    monkeypatch.setattr(sys, "path", [str(library), *sys.path])
    (tmp_path / "mine.py").write_text(AGENT)

    def compare(hz, share, **options):
        (tmp_path / "hz.txt").write_text(hz)
        (library / "far_away.py").write_text(f"SHARE = {share}")
        agents = {"fixed": {}, "mine": f"{tmp_path}/mine.py:Mine"}
        options |= {"bound": False, "metrics": "mean_delay_s", "workers": 1}
        found = mecnet.compare(ONE_CELL, agents, out=tmp_path / "out", **options)
        return found.ran, pytest.approx(found.means.mean_delay_s["mine"])

    assert compare("1e9", 1) == (2, 1e-3)
    assert compare("5e8", 1) == (1, 2e-3)
    assert compare("5e8", 0.5) == (1, 4e-3)
    assert compare("5e8", 0.5, reuse=True) == (0, 4e-3)


def test_a_users_model_makes_every_cell_and_training_run_again(tmp_path):
    (tmp_path / "load.py").write_text(LOAD)
    study = {
        "scenario": ONE_CELL,
        "set": {"devices.phone.tasks.arrivals": {"model": f"{tmp_path}/load.py:Load"}},
        "agents": ["fixed", "q-learning"],
        "training": {"slots": 32, "seeds": 1},
    }

    def sweep(tasks, **options):
        (tmp_path / "tasks.txt").write_text(tasks)
        found = mecnet.sweep(study, cache=tmp_path / "cache", workers=1, **options)
        return found.ran, list(found.means.arrived)

    assert sweep("1") == (3, [20, 20])
    assert sweep("2") == (3, [40, 40])
    with pytest.raises(mecnet.AgentError):
        sweep("a slip")
    # What the failed attempt set out to replace is not to be trusted any more.
    assert sweep("3", reuse=True) == (3, [60, 60])


@pytest.mark.parametrize("library", ["numpy", "numba", "torch"])
def test_keys_cover_the_versions_of_libraries(library, monkeypatch):
    def key():
        return Plan(read_design({"scenario": ONE_CELL, "agents": "fixed"}, {})).cells[0].work.key

    before, version = key(), importlib.metadata.version
    assert key() == before
    monkeypatch.setattr(
        importlib.metadata, "version", lambda name: "99" if name == library else version(name)
    )
    assert key() != before
