"""No command loses or damages what another wrote."""

import contextlib
import re
import subprocess
import sys

import pytest

import mecnet
from tests.support import ONE_CELL, Always, one_cell
from tests.test_study_workers import started, wait_for


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    def compare(**changes):
        given = {"scenario": "eh-mec", "set": {"slots": 5}, "runs": 2, "bound": False}
        agents = {"fixed": {}, "mine": Always(mecnet.Mode.LOCAL)}
        return mecnet.compare(**given | {"agents": agents} | changes, out=out, workers=1)

    out = tmp_path_factory.mktemp("compared")
    assert not compare(metrics="cost_per_task").failures
    return compare, out


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"set": {"slots": 6}}, "another scenario"),
        ({"agents": ["random"]}, "other agents"),
        ({"agents": {"fixed": {"cpu_share": 0.5}, "mine": Always(mecnet.Mode.LOCAL)}}, "settings"),
        ({"agents": {"fixed": {}, "mine": Always(mecnet.Mode.DROP)}}, "settings"),
        ({"seed": 1}, "other seeds"),
    ],
)
def test_another_comparison_of_the_same_scenario_needs_overwrite(compared, changes, message):
    compare, out = compared
    before = contents(out)
    with pytest.raises(mecnet.UserError, match=f"{message}.*ask to overwrite"):
        compare(**changes)
    assert contents(out) == before


def test_the_same_comparison_may_be_repeated_and_shown_otherwise(compared):
    assert compared[0](baseline="mine", metrics="cost_per_task").baseline == "mine"


def test_a_sweep_may_grow_but_not_lose_a_point(tmp_path):
    def sweep(counts, agents=("fixed",), **more):
        study = {"scenario": ONE_CELL, "agents": agents, "axes": {"slots": counts}}
        return mecnet.sweep(study, runs=2, metrics="energy_j", out=tmp_path, workers=1, **more)

    sweep([1, 2])
    grown = sweep([1, 2, 3], ["fixed", "random"])
    assert (grown.ran, grown.reused) == (4, 2)
    with pytest.raises(mecnet.UserError, match="other axes"):
        sweep([2, 3], ["fixed", "random"])
    assert len(sweep([3], overwrite=True).runs) == 2


def test_a_run_never_overwrites_a_study_or_a_training(compared, tmp_path):
    training = mecnet.train(one_cell(), "q-learning", slots=32, out=tmp_path).folder
    for folder, kind in ((compared[1], "a comparison or a sweep"), (training, "a training")):
        before = contents(folder)
        with pytest.raises(mecnet.UserError, match=f"holds {kind}"):
            mecnet.run(one_cell(), out=folder, overwrite=True)
        assert contents(folder) == before


@pytest.mark.parametrize(
    "second",
    [
        lambda out: mecnet.train(one_cell(), "q-learning", slots=32, out=out),
        lambda out: mecnet.run(one_cell(), out=out, overwrite=True),
        lambda out: mecnet.compare(ONE_CELL, ["fixed"], out=out),
    ],
    ids=["train", "run", "compare"],
)
def test_a_second_command_is_kept_out_before_a_training_has_written(second, tmp_path):
    class Interrupted(type(mecnet.make_agent("q-learning"))):
        def learn(self, arena):
            if not arena.slots:
                with pytest.raises(mecnet.UserError, match="another command is writing"):
                    second(tmp_path / "new")
            super().learn(arena)

    assert len(mecnet.train(one_cell(), Interrupted, slots=64, out=tmp_path / "new").curve) > 1


def test_what_a_killed_run_left_goes_with_the_next(tmp_path):
    with started("mecnet", "run", "eh-mec", "--set", "slots=1e9", "--out", tmp_path):
        wait_for(lambda: list(tmp_path.glob(".partial-*/*.parquet")))
    mecnet.run(one_cell(), out=tmp_path)
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize("name", ["log.txt", "summary.json"])
def test_a_file_that_appears_during_a_run_costs_neither_it_nor_the_result(name, tmp_path):
    def write(sim):
        yield sim.timeout(0)
        (tmp_path / name).write_text("mine")

    with contextlib.suppress(mecnet.UserError):
        mecnet.run(one_cell(), out=tmp_path, processes=[write])
    assert (tmp_path / name).read_text() == "mine"
    (folder,) = tmp_path.glob("[!.]*/") if name == "summary.json" else [tmp_path]
    assert len(mecnet.read_result(folder).tasks) == 20


@pytest.mark.parametrize(
    ("arguments", "file"),
    [
        (["run", "eh-mec"], "(tasks|slots).parquet"),
        (["train", "eh-mec", "--agent", "q-learning", "--slots", "32"], "last.safetensors"),
    ],
)
def test_a_failed_write_names_its_file(arguments, file, tmp_path):
    resource = pytest.importorskip("resource")
    mecnet.run("eh-mec")  # compiled code could not be kept under the limit
    done = subprocess.run(
        [sys.executable, "-m", "mecnet", *arguments, "--out", tmp_path / "out"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2
    message = f"error: cannot write {tmp_path / 'out' / file}: File too large"
    assert re.fullmatch(message, done.stderr.splitlines()[-1])
    assert not list(tmp_path.rglob(".partial*"))


def test_a_label_may_not_pass_to_another_class(tmp_path):
    def compare(kind):
        mecnet.compare(ONE_CELL, {"x": kind}, runs=2, metrics="energy_j", out=tmp_path, workers=1)

    compare(type(mecnet.make_agent("greedy")))
    with pytest.raises(mecnet.UserError, match="other agents"):
        compare(type(mecnet.make_agent("fixed")))


def test_a_sweep_is_not_replaced_when_a_file_on_an_axis_changes(tmp_path):
    def sweep(distance_m):
        for name, x_m in (("a", 0), ("b", distance_m)):
            (tmp_path / f"{name}.csv").write_text(f"x,y\n{x_m},0\n")
        axes = {"stations.macro.place": [{"file": f"{tmp_path}/{n}.csv"} for n in "ab"]}
        study = {"scenario": "eh-mec", "set": {"slots": 5}, "agents": ["fixed"], "axes": axes}
        mecnet.sweep(study, runs=2, bound=False, metrics="energy_j", out=tmp_path / "s", workers=1)

    sweep(9)
    with pytest.raises(mecnet.UserError, match="other data"):
        sweep(8)


def test_a_slip_in_an_agent_does_not_cost_its_finished_results(tmp_path):
    def compare(mode):
        source = "import mecnet\nclass A(mecnet.Agent):\n    def act(self, obs):\n"
        (tmp_path / "a.py").write_text(f"{source}        return mecnet.Action(mecnet.Mode.{mode})")
        agents = ["fixed", f"{tmp_path}/a.py:A"]
        mecnet.compare(ONE_CELL, agents, runs=2, metrics="energy_j", out=tmp_path / "s", workers=1)

    compare("DROP")
    with pytest.raises(mecnet.AgentError, match="keeps its tables"):
        compare("DORP")
    assert len(mecnet.read_study(tmp_path / "s").agents) == 2


@pytest.mark.parametrize("intruder", ["other settings", "other agents", "a run"])
def test_a_comparison_of_built_in_agents_survives_another_command(tmp_path, intruder):
    def compare(slots=5, agent="fixed"):
        options = {"runs": 2, "bound": False, "metrics": "energy_j", "workers": 1}
        mecnet.compare("eh-mec", [agent], set={"slots": slots}, out=tmp_path, **options)

    commands = {
        "other settings": lambda: compare(slots=6),
        "other agents": lambda: compare(agent="random"),
        "a run": lambda: mecnet.run(ONE_CELL, "fixed", out=tmp_path, overwrite=True),
    }
    compare()
    before = contents(tmp_path)
    with pytest.raises(mecnet.UserError, match="holds"):
        commands[intruder]()
    assert contents(tmp_path) == before
