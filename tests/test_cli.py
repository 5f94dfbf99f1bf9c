"""The `mecnet` command."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import mecnet


def test_json_is_one_object_even_if_the_agent_prints(cli, tmp_path):
    (tmp_path / "loud.py").write_text(
        "import mecnet\nclass Loud(mecnet.Agent):\n"
        "    def act(self, obs):\n        print('hi')\n"
        "        return mecnet.Action(mecnet.Mode.LOCAL)\n"
    )
    options = ["--seed", 4, "--runs", 3, "--set", "slots=20", "--json"]
    status, out, _ = cli("run", "eh-mec", "--agent", f"{tmp_path}/loud.py:Loud", *options)
    expected = mecnet.run(mecnet.load("eh-mec", {"slots": 20}), "fixed", seed=4, runs=3).summary
    assert status == 0
    assert json.loads(out) | {"agent": "fixed", "elapsed_s": expected["elapsed_s"]} == expected


def test_the_table_shows_intervals_percentiles_reasons_and_sites(cli):
    status, out, _ = cli("run", "three-tier", "--runs", 2, "--set", "slots=250")
    assert status == 0
    assert all(word in out for word in ("± 95 %", "99th percentile", "deadline", "small"))


def test_run_shows_the_warnings_of_check(cli):
    status, out, _ = cli("check", "eh-mec-literal")
    warnings = [line for line in out.splitlines() if line.startswith("warning: ")]
    assert (status, len(warnings)) == (0, 3)
    assert set(warnings) <= set(cli("run", "eh-mec-literal", "--json")[2].splitlines())


def test_list_names_scenarios_topologies_and_agents(cli):
    status, out, _ = cli("list")
    assert status == 0
    assert {"eh-mec", "small-cells", "lyapunov"} <= set(out.split())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "eh-mek"], "did you mean 'eh-mec'"),
        (["run", "eh-mec", "--runs", "0"], "--runs 0: runs: expected"),
        (["run", "eh-mec", "--seed", "-1"], "--seed -1: seed: expected"),
        (["check", "eh-mec", "--agent", "gredy"], "did you mean 'greedy'"),
        (["check", "four-macros"], "slot: required key is missing"),
        (["run", "eh-mec", "--set", "\x1b[2J=1"], r"\x1b[2J: unknown key"),
        (["run", "eh-mec", "--out", __file__], "cannot use"),
    ],
)
def test_mistakes_exit_with_2_and_a_message(cli, arguments, message):
    status, out, err = cli(*arguments)
    assert (status, out) == (2, "")
    assert message in err


@pytest.mark.parametrize(
    ("body", "message"),
    [("return 1 / 0", "ZeroDivisionError"), ("return (", "'(' was never closed")],
)
def test_a_bug_in_an_agents_file_is_located(cli, tmp_path, body, message):
    (tmp_path / "bad.py").write_text(
        f"import mecnet\nclass Bad(mecnet.Agent):\n    def act(self, obs):\n        {body}\n"
    )
    status, _, err = cli("check", "eh-mec", "--agent", f"{tmp_path}/bad.py:Bad")
    assert status == 2
    assert f"bad.py:4: {message}" in err


def test_help_imports_nothing_heavy():
    code = "import sys, mecnet.cli; print({'numba', 'torch', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_killed_run_leaves_no_result_and_the_folder_can_be_used_again(cli, tmp_path):
    command = [
        sys.executable,
        "-m",
        "mecnet",
        "run",
        "eh-mec",
        "--agent",
        "fixed",
        "--out",
        tmp_path,
    ]
    with subprocess.Popen([*command, "--set", "slots=1e9"]) as process:
        while process.poll() is None and not list(tmp_path.glob("*/tasks.parquet")):
            time.sleep(0.05)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    with pytest.raises(mecnet.UserError, match="no finished result"):
        mecnet.read_result(tmp_path)
    assert cli("run", "eh-mec", "--agent", "fixed", "--out", tmp_path)[0] == 0


def test_bound_prints_the_two_cost_keys(cli):
    status, out, _ = cli("bound", "eh-mec", "--set", "slots=30", "--runs", 2, "--seed", 5, "--json")
    expected = mecnet.bound(mecnet.load("eh-mec", {"slots": 30}), seed=5, runs=2).summary
    assert (status, json.loads(out)) == (0, expected)
    assert "cost per task" in cli("bound", "eh-mec", "--set", "slots=30")[1]


def test_a_new_agent_passes_its_check_and_is_never_overwritten(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cli("new", "agent", "my-first")[0] == 0
    for scenario in ("eh-mec", "three-tier"):
        status, out, _ = cli("check", scenario, "--agent", "my_first.py:MyFirst")
        assert (status, "warning:" in out) == (0, False)
    assert [cli("new", "agent", name)[0] for name in ("my_first", "../x", "random")] == [2, 2, 2]


def test_a_new_scenario_makes_sense_and_replaces_nothing(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cli("new", "scenario", "campus")[0] == 0
    assert mecnet.check("campus.yaml") == []
    text = Path("campus.yaml").read_text(encoding="utf-8")
    assert json.loads(Path(re.search(r"\$schema=(.*)", text)[1]).read_bytes())["properties"]
    Path("campus.yaml").write_text(re.sub(r"# (outages|mobility):", r"\1:", text), encoding="utf-8")
    assert mecnet.run("campus.yaml", "greedy").summary["station_uptime_ratio"] > 0
    for name in ("campus", "campus.yaml", "../up", ""):
        assert cli("new", "scenario", name)[0] == 2
    assert mecnet.load("campus.yaml").devices["phone"].mobility


@pytest.mark.parametrize("name", ["Spent", "SpentDevice", "process", "Harvest"])
def test_a_stop_iteration_in_the_users_code_names_its_line(cli, tmp_path, name):
    (file := tmp_path / "spent.py").write_text(
        "import mecnet\ndef spent(*_):\n    return next(iter(()))\n"
        "class Spent(mecnet.Agent):\n    act = spent\n"
        "class SpentDevice(mecnet.DeviceAgent):\n    decide = spent\n"
        "class Harvest(mecnet.HarvestModel):\n    power_w = spent\n"
        "def process(sim):\n    yield sim.timeout(0.01)\n    spent()\n"
    )
    options = {
        "process": ["--set", f"processes=['{file}:process']"],
        "Harvest": ["--set", f"devices.phone.harvest={{model: '{file}:Harvest'}}"],
    }.get(name, ["--agent", f"{file}:{name}"])
    status, _, err = cli("run", "eh-mec", *options)
    assert (status, err.splitlines()[-1]) == (2, f"error: {file}:3: StopIteration")


def test_ctrl_c_while_a3c_starts_its_workers_prints_no_traceback(tmp_path):
    command = [
        sys.executable,
        "-m",
        "mecnet",
        "train",
        "eh-mec",
        "--agent",
        "a3c",
        "--out",
        tmp_path,
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, process_group=0) as process:
        parent = psutil.Process(process.pid)
        while process.poll() is None and not any(
            "spawn_main" in " ".join(child.cmdline()) for child in parent.children()
        ):
            time.sleep(0.01)
        time.sleep(0.15)  # into the worker's imports
        os.killpg(process.pid, signal.SIGINT)
        err = process.communicate()[1]
    assert "Stopped" in err
    assert "Traceback" not in err
