"""What is stored says which code wrote it, holds no absolute path, and chooses no code to run."""

import importlib
import json
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import pytest

import mecnet
from tests.support import metrics, one_cell
from tests.test_training import SOURCE as BANDIT

FILES = {
    "mine.py": (
        "import mecnet\nfrom helper_of_mine import SHARE\n"
        "class Mine(mecnet.Agent):\n    def act(self, obs):\n"
        "        assert self.scenario.slots != 13\n"
        "        return mecnet.Action(mecnet.Mode.LOCAL, cpu_hz=1e9 * SHARE)\n"
    ),
    "helper_of_mine.py": "SHARE = 0.9\n",
    "sun.py": (
        "import mecnet\nclass Sun(mecnet.HarvestModel):\n"
        "    def power_w(self, time_s):\n        return 0.05\n"
        "def storm(sim):\n    yield sim.timeout(0.01)\n"
    ),
    "bandit.py": BANDIT,
    "a.csv": "x,y\n0,0\n",
    "b.csv": "x,y\n9,0\n",
    "town.yaml": (
        "extends: eh-mec\nslots: 10\nagent: mine.py:Mine\nprocesses: [sun.py:storm]\n"
        "devices: {phone: {harvest: {model: sun.py:Sun}}}\n"
        "stations: {macro: {place: {file: a.csv}}}\n"
    ),
}


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    sys.modules.pop("helper_of_mine", None)
    (folder := tmp_path / "my paper").mkdir()
    for name, text in FILES.items():
        (folder / name).write_text(text)
    return folder


def command(folder, *arguments):
    """In a process of its own, which has loaded none of the user's code."""
    words = [sys.executable, "-m", "mecnet", *map(str, arguments)]
    return subprocess.run(words, cwd=folder, capture_output=True, text=True)


def test_nothing_stored_holds_an_absolute_path_and_all_can_move(home, tmp_path):
    town, out = home / "town.yaml", home / "out"
    first = mecnet.run(town, out=out / "run")
    training = mecnet.train(town, f"{home}/bandit.py:Bandit", slots=40, out=out / "training")
    trained = mecnet.run(town, training.folder, out=out / "trained")
    agents = [f"{home}/mine.py:Mine", f"{home}/bandit.py:Bandit", str(training.folder)]
    axes = {"stations.macro.place.file": [f"{home}/a.csv", f"{home}/b.csv"], "slots": [10, 13]}
    with pytest.warns(mecnet.study.CellsFailed):
        found = mecnet.sweep(
            scenario=town,
            set={"stations.macro.place": {"file": f"{home}/b.csv"}},
            agents=agents,
            axes=axes,
            runs=2,
            training={"slots": 40, "seeds": 1, "per_point": False},
            out=out / "study",
            workers=1,
        )
    assert list(found.runs.agent.unique()) == agents
    for folder in out.iterdir():
        mecnet.report(folder)
    roots = [tmp_path.name, str(Path(mecnet.__file__).parents[1]), sys.prefix]
    for file in filter(Path.is_file, out.rglob("*")):
        assert not [root for root in roots if root.encode() in file.read_bytes()], file

    out = home.rename(tmp_path / "moved") / "out"
    assert metrics(mecnet.run(out / "run" / "scenario.yaml")) == metrics(first)
    assert metrics(mecnet.run(out / "trained" / "scenario.yaml")) == metrics(trained)
    (kept,) = (out / "study" / "trainings").iterdir()
    assert mecnet.run(kept / "scenario.yaml", kept).summary["arrived"] > 0
    assert mecnet.read_study(out / "study").means.shape == found.means.shape


@pytest.mark.parametrize(
    ("file", "old", "new", "key"),
    [
        ("mine.py", "1e9", "2e8", "agents.Mine"),
        ("helper_of_mine.py", "0.9", "0.25", "agents.Mine"),
        ("sun.py", "0.05", "0.5", "devices.phone.harvest"),
    ],
)
def test_repeating_a_run_whose_code_has_changed_says_so(home, cli, file, old, new, key):
    out = home / "out"
    summary = mecnet.run(home / "town.yaml", out=out).summary
    assert summary["mecnet_version"] == mecnet.__version__
    assert "changed" not in cli("run", out / "scenario.yaml")[2]
    (home / file).write_text(FILES[file].replace(old, new))
    sys.modules.pop("helper_of_mine")  # as for a new command
    status, _, told = cli("run", out / "scenario.yaml", "--out", home / "again")
    assert (status, told.count(f"warning: {key} has changed since")) == (0, 1)
    then, now = (mecnet.read_result(each).scenario.provenance for each in (out, home / "again"))
    assert then.code[key] != now.code[key]


def test_a_module_from_the_python_path_counts_as_the_agents_code(home, tmp_path):
    (home / "helper_of_mine.py").rename(elsewhere := tmp_path / "helper_of_mine.py")
    sys.path.insert(0, str(tmp_path))
    mecnet.run(home / "town.yaml", out=home / "out")
    elsewhere.write_text("SHARE = 0.25\n")
    importlib.reload(sys.modules["helper_of_mine"])
    with pytest.warns(UserWarning, match=r"agents\.Mine has changed"):
        mecnet.run(home / "out" / "scenario.yaml")


def test_a_training_knows_its_learners_code_and_a_run_its_weights(home):
    learner, out = f"{home}/bandit.py:Bandit", home / "trained"
    record = mecnet.train(one_cell(), learner, slots=4, out=out).record
    assert record["mecnet_version"] == mecnet.__version__
    with warnings.catch_warnings(action="error"):
        mecnet.run(one_cell(), out, out=home / "run")
    shutil.rmtree(out)
    mecnet.train(one_cell(), learner, slots=400, out=out)
    with pytest.warns(UserWarning, match=r"agents\.trained has changed"):
        mecnet.run(home / "run" / "scenario.yaml")
    (home / "bandit.py").write_text(BANDIT + "\nEDITED = True\n")
    with pytest.warns(UserWarning, match="learner has changed since .* was trained"):
        mecnet.run(one_cell(), out)
    with pytest.warns(UserWarning, match="learner has changed since the training"):
        mecnet.train(one_cell(), learner, slots=420, out=out, resume=True)


def test_a_study_records_what_was_asked(home, cli):
    options = ["--set", "cost.delay=2", "--set", "agents.fixed.cpu_share=0.5", "--runs", 2]
    options += ["--agents", f"fixed,{home}/mine.py:Mine", "--workers", 1, "--out", home / "out"]
    assert cli("compare", home / "town.yaml", *options)[0] == 0
    found = mecnet.read_study(home / "out")
    record = found.record
    assert (record["scenario"], record["set"]["cost.delay"]) == ("town", 2)
    assert record["mecnet_version"] == mecnet.__version__
    assert (
        record["agent_settings"]["fixed"].items() >= {"cpu_share": 0.5, "target": "local"}.items()
    )
    assert len(record["code"]) == 3
    again = mecnet.run(home / "out" / "scenario.yaml", "fixed").per_run["cost_per_task"]
    assert list(again) == list(found.runs.query("agent == 'fixed'").cost_per_task)


def test_loading_weights_runs_only_code_that_the_user_names(home):
    marking = "import pathlib\npathlib.Path(__file__).with_name('ran').touch()\n"
    (home / "bandit.py").write_text(marking + BANDIT)
    short = ["eh-mec", "--set", "slots=10"]
    done = command(
        home, "train", *short, "--agent", "bandit.py:Bandit", "--slots", 40, "--out", "t"
    )
    record = json.loads((home / "t" / "training.json").read_text())
    for use in (f"{home}/bandit.py:Bandit", "bandit:Bandit", record["agent"]["use"]):
        (home / "ran").unlink(missing_ok=True)
        (home / "t" / "training.json").write_text(json.dumps(record | {"agent": {"use": use}}))
        refused = command(home, "run", *short, "--agent", "./t")
        assert not (home / "ran").exists()
        assert refused.returncode == 2
        assert f"Bandit@{home}/t" in refused.stderr
    assert command(home, "run", *short, "--agent", done.stdout.split()[-1]).returncode == 0
    agents = "fixed,bandit.py:Bandit@t"
    assert command(home, "compare", *short, "--agents", agents, "--no-bound").returncode == 0


def test_the_scenario_in_a_training_folder_runs_no_code_unasked(home):
    folder = mecnet.train(home / "town.yaml", "q-learning", slots=32, out=home / "t").folder
    (home / "sun.py").write_text("raise SystemExit('it ran')")
    with pytest.raises(mecnet.AgentError, match=r"would run .*sun\.py:Sun"):
        mecnet.make_agent(folder)
    assert mecnet.run(one_cell(), folder).summary["arrived"] == 20


def test_the_digest_is_of_the_module_that_ran_not_of_its_edited_file(home):
    mecnet.run(home / "town.yaml")
    (home / "helper_of_mine.py").write_text("SHARE = 0.25\n")
    mecnet.run(home / "town.yaml", out=home / "out")
    assert "agents.Mine has changed" in command(home, "run", "out/scenario.yaml").stderr


def test_a_wrapped_agent_of_ones_own_is_recorded_repeated_and_compared(home):
    (home / "outer.py").write_text(
        "import mecnet\nclass Outer(mecnet.Agent):\n    def reset(self):\n"
        "        self.inner = mecnet.make_agent('inner', self.scenario)\n"
        "        self.inner.attach(self.network)\n"
        "    def act(self, obs):\n        return self.inner.act(obs)\n"
    )
    (home / "s.yaml").write_text("extends: eh-mec\nslots: 9\nagents: {inner: {use: mine.py:Mine}}")
    agent = f"{home}/outer.py:Outer"
    first = mecnet.run(home / "s.yaml", agent, runs=2, out=home / "out")
    found = mecnet.compare(home / "s.yaml", [agent], runs=2, bound=False, workers=1)
    assert list(found.runs.energy_j) == list(first.per_run["energy_j"])
    (home / "mine.py").write_text(FILES["mine.py"].replace("1e9", "2e8"))
    with pytest.warns(mecnet.CodeChanged, match="what agents.Outer wraps has changed"):
        mecnet.run(home / "out" / "scenario.yaml")


def test_paths_among_settings_repeat_and_a_default_path_is_not_stored(home):
    (home / "paths.py").write_text(
        "import pathlib, mecnet\nclass A(mecnet.Agent):\n    class Settings(mecnet.Settings):\n"
        "        given: pathlib.Path | None = None\n        beside: str = __file__\n"
        "    def act(self, obs):\n        return mecnet.Action(mecnet.Mode.DROP)\n"
    )
    agents = {"a": {"use": f"{home}/paths.py:A", "given": Path("b.csv")}}
    mecnet.run(one_cell().replace(agents=agents), "a", out=home / "out")
    assert str(home) not in (home / "out" / "scenario.yaml").read_text()
    assert mecnet.run(home / "out" / "scenario.yaml").scenario.agents["a"]["given"] == "b.csv"


def test_annotations_may_name_what_only_a_type_checker_imports(home):
    (home / "typed.py").write_text(
        "import mecnet\nclass A(mecnet.Agent):\n    def act(self, obs: Unseen) -> Unseen:\n"
        "        return mecnet.Action(mecnet.Mode.DROP)\n"
        "def wait(sim: Unseen):\n    yield sim.timeout(0.01)\n"
    )
    scenario, agent = one_cell(processes=[f"{home}/typed.py:wait"]), f"{home}/typed.py:A"
    found = mecnet.compare(scenario, [agent], runs=2, workers=1)
    assert list(found.runs.dropped) == [mecnet.run(scenario, agent).summary["dropped"]] * 2
