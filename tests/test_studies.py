"""`compare` and `sweep`: their numbers, their files, and what they refuse."""

import csv
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import mecnet
from mecnet.cli import main
from mecnet.study import read_study
from mecnet.study.design import bundled_studies, read_design
from mecnet.study.latex import escape
from mecnet.study.plan import Plan
from tests.support import ONE_CELL

NAMES = ["<script>", "a_b & 5%", "$x$", "=1+1", "_[\x1b[2J"]


def cli(*arguments):
    with pytest.raises(SystemExit) as stop:
        main(list(map(str, arguments)))
    return stop.value.code


def test_a_comparison_agrees_with_plain_runs_and_the_bound(tmp_path, capsys):
    options = ["--set", "slots=30", "--seed", 5, "--runs", 40, "--workers", 1, "--json"]
    assert not cli("compare", "eh-mec", "--agents", "local, greedy", *options, "--out", tmp_path)
    printed = json.loads(capsys.readouterr().out)
    scenario = mecnet.load("eh-mec", {"slots": 30, "seed": 5, "runs": 40})
    local, greedy = (mecnet.run(scenario, agent) for agent in ("local", "greedy"))
    assert list(printed) == ["local", "greedy"]
    for key, half_width in greedy.summary["ci95"].items():
        assert printed["greedy"][key] == pytest.approx(greedy.summary[key])
        assert printed["greedy"]["ci95"][key] == pytest.approx(half_width)
    costs = [result.per_run["cost_per_task"] for result in (greedy, local)]
    low, high = stats.ttest_rel(*costs).confidence_interval()
    difference = printed["greedy"]["difference"]
    assert difference["cost_per_task"] == pytest.approx((low + high) / 2)
    assert difference["ci95"]["cost_per_task"] == pytest.approx((high - low) / 2)
    least = mecnet.bound(scenario).summary["cost_per_task"]
    assert printed["greedy"]["gap"]["cost_per_task"] == pytest.approx(costs[0].mean() / least - 1)
    assert 0 < printed["greedy"]["decision_s"] * 30 * 40 < printed["greedy"]["elapsed_s"]

    study = read_study(tmp_path)
    assert list(study.runs.query("agent == 'greedy'").cost_per_task) == list(costs[0])
    turned = study.against("greedy").set_index(["agent", "metric"]).difference
    assert turned["local", "cost_per_task"] == pytest.approx(-difference["cost_per_task"])
    assert {"overview", "difference", "cost_per_task"} <= study.figures().keys()
    for kind, start in (("pdf", b"%PDF"), ("svg", b"<?xml"), ("png", b"\x89PNG")):
        assert (tmp_path / "figures" / f"overview.{kind}").read_bytes().startswith(start)
    assert b"Type3" not in (tmp_path / "figures" / "overview.pdf").read_bytes()
    assert cli("compare", "lodco", "--agents", "local", "--out", tmp_path) == 2
    assert "holds the comparison 'eh-mec'" in capsys.readouterr().err


def test_a_sweep_follows_the_formula_and_shows_units():
    axes = {
        "devices.phone.cpu": ["500 MHz", "1 GHz", 2e9],
        "devices.phone.tasks.size": {"values": [1e4, 2e4], "with": {"cost.delay": [1, 3]}},
        "agents.fixed.cpu_share": ["50 %"],
    }
    found = mecnet.sweep(scenario=ONE_CELL, agents="fixed", axes=axes, runs=2, workers=1)
    rows = found.means.reset_index()
    hz, bits = rows["devices.phone.cpu"] / 2, rows["devices.phone.tasks.size"]
    assert list(hz) == [2.5e8, 2.5e8, 5e8, 5e8, 1e9, 1e9]
    delay_s, energy_j = 100 * bits / hz, 1e-27 * hz**2 * 100 * bits
    assert list(rows.mean_delay_s) == pytest.approx(list(delay_s))
    assert list(rows.cost_per_task) == pytest.approx(list(energy_j + delay_s * [1, 3, 1, 3, 1, 3]))
    panels = found.figure("mean_delay_s").axes
    assert (panels[0].get_xlabel(), panels[0].get_ylabel()) == (
        "Phone cpu (GHz)",
        "Mean delay (ms)",
    )
    assert "20000 bit" in panels[1].get_title()
    assert panels[0].lines[0].get_xydata() == pytest.approx(np.array([[0.5, 4], [1, 2], [2, 1]]))


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hostile")
    axis = {"values": [0.1, 0.2], "names": NAMES[2:4], "label": NAMES[1]}
    study = {
        "title": " ".join(NAMES),
        "scenario": ONE_CELL,
        "agents": {name: {"use": "fixed"} for name in NAMES},
        "axes": {"cost.delay": axis},
        "runs": 2,
        "metrics": "cost_per_task",
    }
    (folder / "study.yaml").write_text(json.dumps(study))
    return mecnet.sweep(folder / "study.yaml", out=folder / "out", workers=1)


def test_names_stay_text(hostile, capsys):
    out = hostile.folder
    assert list(read_study(out).runs.agent.unique()) == NAMES
    for file in out.glob("*.csv"):
        with file.open(newline="") as lines:
            assert not [cell for row in csv.reader(lines) for cell in row if cell.startswith("=")]
    assert "'=1+1,'=1+1," in (out / "runs.csv").read_text()
    drawn = (out / "figures" / "cost_per_task.svg").read_text()
    assert "<script" not in drawn + hostile._repr_html_()
    assert drawn.count('href="#DejaVuSans-24"') + drawn.count('href="#DejaVuSans-7"') >= 4  # $
    assert len(hostile.figure().legends[0].texts) == len(NAMES)
    latex = (out / "table.tex").read_text()
    assert all(text in latex for text in (r"a\_b \& 5\%", r"\$x\$", r"\textless{}script"))
    assert escape(r"\input{x}--~") == r"\textbackslash{}input\{x\}-{}-\textasciitilde{}"
    assert not cli("sweep", out.parent / "study.yaml", "--out", out)
    printed = capsys.readouterr().out
    assert "\x1b" not in printed + latex + drawn + repr(hostile)
    assert all(name in printed for name in NAMES[:4])
    assert "0 run" in printed


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles(hostile, tmp_path):
    text = rf"\documentclass{{article}}\begin{{document}}{hostile.latex()}\end{{document}}"
    (tmp_path / "paper.tex").write_text(text)
    subprocess.run(["pdflatex", "-halt-on-error", "paper.tex"], cwd=tmp_path, check=True)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("agents: [gredy]", "did you mean 'greedy'"),
        ("agents: [greedy, greedy]", "study.yaml:2: agents: 'greedy' is taken"),
        ("agents: []", "at least one agent"),
        ("agents: greedy\nbaseline: edge", "study.yaml:3: baseline: not among the agents"),
        ("agents: greedy\naxis: {}", "study.yaml:3: axis: unknown key; did you mean 'axes'"),
        ("agents: greedy\naxes:\n  slot: [1 ms, 2 Hz]", "study.yaml:4: slot: expected a time"),
        ("agents: greedy\naxes:\n  slot: [1 ms, 0.001]", "a value is there twice"),
        ("agents: greedy\naxes:\n  slots: 5", "expected a list of values"),
        ("agents: greedy\naxes:\n  seed: [1, 2]", "varies this already"),
        ("agents: greedy\naxes:\n  devices.phone.cont: [1]", "did you mean 'count'"),
        ("agents: greedy\naxes:\n  agents.gredy.max_energy: [1]", "did you mean 'greedy'"),
        ("agents: greedy\naxes:\n  agents.greedy.energy: [1]", "did you mean 'max_energy'"),
        ("agents: greedy\naxes:\n  slots: {values: [1, 2], with: {warmup: [0]}}", "2 values"),
        ("agents: greedy\nmetrics: [drop_rate]", "did you mean 'drop_ratio'"),
        ("agents: greedy\nfiles: [absent.csv]", "absent.csv"),
        ("agents: greedy\nformat: 2", "format"),
        (f"agents: greedy\naxes: { {key: [*range(99)] for key in 'abc'} }", "exceed the limit"),
    ],
    ids=lambda value: value[:30],
)
def test_mistakes_are_explained_before_anything_is_written(lines, message, tmp_path, capsys):
    (tmp_path / "study.yaml").write_text(f"scenario: eh-mec\n{lines}\n")
    assert cli("sweep", tmp_path / "study.yaml", "--out", tmp_path / "out") == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_folder_with_other_files_is_left_alone(tmp_path):
    (tmp_path / "runs.csv").write_text("mine")
    with pytest.raises(mecnet.UserError, match="not empty"):
        mecnet.compare(ONE_CELL, ["fixed"], out=tmp_path, overwrite=True)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("name", bundled_studies())
def test_bundled_studies_are_valid_listed_and_in_the_docs(name, capsys):
    assert Plan(read_design(name, {})).cells
    assert not cli("list")
    assert name in capsys.readouterr().out
    assert f"`{name}`" in (Path(__file__).parents[1] / "docs" / "papers.md").read_text()
