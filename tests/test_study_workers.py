"""A sweep gives the same tables wherever it runs and whatever befalls it."""

import contextlib
import json
import os
import pickle
import shutil
import subprocess
import sys
import time

import psutil
import pytest

import mecnet
from mecnet import sources
from mecnet.study import CellsFailed
from mecnet.study.design import read_design
from mecnet.study.plan import Plan
from tests.support import ONE_CELL

AGENT = """
import os, pathlib, time
import mecnet

class Mine(mecnet.Agent):
    def reset(self):
        from util import SHARE
        self.share = SHARE * float(pathlib.Path(__file__).with_name("factor.txt").read_text())
        gate = pathlib.Path(os.environ.get("GATE", "absent"))
        if self.shape[1] == 3 and gate.is_dir():
            (gate / str(os.getpid())).touch()
            while gate.is_dir():
                time.sleep(0.02)

    def act(self, obs):
        return mecnet.Action(mecnet.Mode.LOCAL, cpu_hz=1.5e9 * self.share)
"""
HARVEST = """
import mecnet
class Steady(mecnet.HarvestModel):
    def power_w(self, time_s):
        return 0.05
"""
STUDY = """
scenario: eh-mec
set:
  slots: 20
  stations.macro.place: {file: sites.csv}
  devices.phone.harvest: {model: "sun.py:Steady", power: null, packet: null}
agents: [random, agent.py:Mine, q-learning]
training: {slots: 640, seeds: 2, per_point: false}
runs: 3
axes: {devices.phone.count: [1, 2, 3, 4]}
metrics: cost_per_task
files: [factor.txt]
"""
FILES = {
    "agent.py": AGENT,
    "util.py": "SHARE = 0.9",
    "factor.txt": "1",
    "sun.py": HARVEST,
    "sites.csv": "x,y\n0,0\n300,0\n",
    "study.yaml": STUDY,
}


def project(folder):
    folder.mkdir(exist_ok=True)
    for name, text in FILES.items():
        (folder / name).write_text(text)
    return folder / "study.yaml"


def tables(out):
    files = ("runs.csv", "summary.csv", "curves.csv", "runs.parquet", "table.tex")
    return {name: (out / name).read_bytes() for name in (*files, "figures/cost_per_task.pdf")}


def wait_for(condition):
    deadline = time.monotonic() + 240
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


@contextlib.contextmanager
def started(*arguments, **options):
    process = subprocess.Popen([sys.executable, "-m", *map(str, arguments)], **options)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    folder = tmp_path_factory.mktemp("one-worker")
    found = mecnet.sweep(project(folder), out=folder / "out", workers=1)
    assert not found.failures
    assert len(found.runs) == 4 * (1 + 1 + 2) * 3
    assert found.curves.groupby("training_seed").cost_per_task.last().nunique() == 2
    return tables(folder / "out")


@pytest.fixture
def gate(tmp_path, monkeypatch):
    """While this folder exists, one cell stays stuck, and leaves its process's id in it."""
    monkeypatch.setenv("GATE", str(folder := tmp_path / "gate"))
    folder.mkdir()
    return folder


def test_two_workers_killed_and_resumed(expected, gate, tmp_path):
    study, out = project(tmp_path), tmp_path / "out"
    with started("mecnet", "sweep", study, "--out", out, "--workers", 2):
        stuck = int(wait_for(lambda: list(gate.iterdir()))[0].name)
        wait_for(lambda: len(list(out.glob("cells/[!.]*"))) >= 3)
    wait_for(lambda: has_ended(stuck))
    shutil.rmtree(gate)
    with pytest.raises(mecnet.UserError, match="unfinished"):
        mecnet.read_study(out)
    next(out.glob("cells/[!.]*")).write_text('{"format": 1, "res')
    found = mecnet.sweep(study, out=out, workers=2, reuse=True)
    assert found.ran >= 2
    assert found.reused >= 2
    assert tables(out) == expected


def test_dask_without_a_shared_disk_and_with_a_lost_worker(expected, gate, tmp_path):
    study, out, record = project(tmp_path / "mine"), tmp_path / "out", tmp_path / "scheduler.json"
    quiet = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with contextlib.ExitStack() as stack:
        stack.enter_context(
            started("dask", "scheduler", *quiet, "--port", 0, "--scheduler-file", record)
        )
        address = json.loads(wait_for(lambda: record.exists() and record.read_text()))["address"]
        sweep = stack.enter_context(
            started("mecnet", "sweep", study, "--out", out, "--cluster", address)
        )
        wait_for((out / "study.json").exists)
        shutil.rmtree(study.parent)  # before any worker starts
        worker = ("dask", "worker", address, *quiet, "--nthreads", 1)
        nannies = [stack.enter_context(started(*worker, cwd=tmp_path)) for _ in range(2)]
        stuck = psutil.Process(int(wait_for(lambda: list(gate.iterdir()))[0].name))
        (nanny,) = {each.pid for each in nannies} & {each.pid for each in stuck.parents()}
        lost = stuck.parent()
        psutil.Process(nanny).kill()
        with contextlib.suppress(psutil.NoSuchProcess):
            lost.kill()
        wait_for(lambda: has_ended(stuck.pid))
        shutil.rmtree(gate)
        assert sweep.wait(240) == 0
        assert tables(out) == expected

        # A Dask worker is a daemon, which may have no children of its own.
        class Counting(type(mecnet.make_agent("a3c"))):
            def learn(self, arena):
                super().learn(arena)
                before = arena.slots
                while arena.slots == before:  # until the other worker has played
                    time.sleep(0.05)
                    self._workers.exchange(arena)

        training = {"slots": 100, "seeds": 1}
        agents = [Counting(workers=2, runs=2)]
        found = mecnet.compare(ONE_CELL, agents, training=training, bound=False, cluster=address)
        assert found.curves.trained_slots.max() >= 100


@pytest.mark.parametrize(
    ("file", "old", "new", "changed"),
    [
        ("util.py", "0.9", "0.75", {"agent.py:Mine"}),
        # The scenario has a model of the user, which may read it too.
        ("factor.txt", "1", "0.5", {"agent.py:Mine", "random", "q-learning"}),
        ("agent.py", "1.5e9", "1e9", {"agent.py:Mine"}),
        ("sites.csv", "300", "301", {"agent.py:Mine", "random", "q-learning"}),
        ("sun.py", "0.05", "0.1", {"agent.py:Mine", "random", "q-learning"}),
        ("study.yaml", "slots: 20", "slots: 21", {"agent.py:Mine", "random", "q-learning"}),
        ("study.yaml", "640", "1280", {"q-learning"}),
        (
            "study.yaml",
            "slots: 20",
            "slots: 20\n  agents.q-learning.batch: 9",
            {"agent.py:Mine", "q-learning"},
        ),
        ("study.yaml", "[1, 2, 3, 4]}", "[4, 3]}\ntitle: Fewer", set()),
    ],
)
def test_just_the_cells_that_an_edit_touches_get_new_keys(file, old, new, changed, tmp_path):
    def keys():
        cells = Plan(read_design(study, {})).cells
        return {(c.agent, c.work.key, c.training and c.training.key) for c in cells}

    study = project(tmp_path)
    before = keys()
    (tmp_path / file).write_text(FILES[file].replace(old, new))
    assert {agent for agent, *_ in keys() - before} == changed


def test_keys_cover_the_code_of_mecnet_and_its_agents(monkeypatch):
    read = []
    monkeypatch.setattr(sources.Path, "read_bytes", lambda path: read.append(path.name) or b"")
    sources.package_digest(*sources.OWN_PACKAGES)
    assert {"advancing.py", "simulation.py", "greedy.py", "a3c.py"} <= set(read)


def test_agents_keep_their_own_modules_of_the_same_name(tmp_path):
    for name, share in (("full", 1), ("half", 0.5)):
        project(tmp_path / name)
        (tmp_path / name / "util.py").write_text(f"SHARE = {share} / 1.5")
    agents = {name: f"{tmp_path / name / 'agent.py'}:Mine" for name in ("full", "half")}
    found = mecnet.compare(ONE_CELL, agents, bound=False, workers=1)
    assert list(found.means.mean_delay_s) == pytest.approx([1e-3, 2e-3])


def test_failing_and_crashing_cells_lose_no_others(tmp_path):
    mark = tmp_path / "killed once"

    class Fragile(mecnet.Agent):
        def act(self, obs):
            if self.scenario.slots == 2:
                raise RuntimeError("no luck")
            if self.scenario.slots == 3:
                os._exit(7)
            if self.scenario.slots == 4 and not mark.exists():
                mark.touch()
                os.kill(os.getpid(), 9)
            return mecnet.Action(mecnet.Mode.LOCAL)

    study = {"scenario": ONE_CELL, "agents": [Fragile, "fixed"], "axes": {"slots": [1, 2, 3, 4]}}
    with pytest.warns(CellsFailed):
        found = mecnet.sweep(study, workers=1)
    raised, died = found.failures
    assert raised["cell"] == "Fragile, slots = 2, seeds 0 to 9"
    assert raised["message"].startswith(__file__) or "Fragile.act:" in raised["message"]
    assert raised["message"].endswith("RuntimeError: no luck")
    assert "exit status 7" in died["message"]
    assert found.of("energy_j").groupby("agent").slots.agg(list).to_dict() == {
        "Fragile": [1, 4],
        "fixed": [1, 2, 3, 4],
    }


NOTEBOOK = """
import json, sys, mecnet
from tests.support import ONE_CELL
WORDS = {{"a", "b", "c"}}

def hz(share):
    return {hz} * share * len(WORDS) / 3

class Mine(mecnet.DeviceAgent):
    class Settings(mecnet.Settings):
        share: mecnet.units.Share = 1

    def decide(self, device):
        return mecnet.Local(hz(self.settings.share))

class Law(mecnet.PathLossModel):
    def loss_db(self, distance_m):
        return 0 * distance_m + 80

scenario = mecnet.load(ONE_CELL | {{"radio": {{"path_loss": {{"model": Law}}}}}})
agents = {{"class": Mine, "instance": Mine(share=0.5)}}
found = mecnet.compare(scenario, agents, bound=False, workers=1, cache=sys.argv[1], reuse=True)
print(json.dumps([found.ran, *found.means.mean_delay_s]))
"""


def test_a_notebooks_classes_travel_and_resume_until_they_change(tmp_path):
    def session(hz, blank_lines=0):
        code = "\n" * blank_lines + NOTEBOOK.format(hz=hz)
        return json.loads(subprocess.check_output([sys.executable, "-c", code, tmp_path]))

    assert session(1e9) == pytest.approx([2, 1e-3, 2e-3])
    assert session(1e9, blank_lines=3) == pytest.approx([0, 1e-3, 2e-3])
    assert session(5e8) == pytest.approx([2, 2e-3, 4e-3])


def test_studies_train_with_one_worker_unless_told_otherwise():
    agents = {
        "a3c": {},
        "paper": {"use": "a3c", "preset": "paper"},
        "two": {"use": "a3c", "workers": 2},
    }
    cells = Plan(read_design({"scenario": ONE_CELL, "agents": agents}, {})).cells
    recipes = {cell.agent: pickle.loads(cell.training.parcels[1].data) for cell in cells}
    assert [recipe.entries["agent"]["workers"] for recipe in recipes.values()] == [1, 1, 2]
    assert len({cell.training.key for cell in cells}) == 3 * 3
