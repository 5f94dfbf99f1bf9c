"""The manual's examples run, and its generated page is current."""

import json
import re
import runpy
from pathlib import Path

import jsonschema
import nbclient
import nbformat
import pytest

import mecnet
from mecnet.scenario.yaml_reader import read_yaml

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(language):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.S | re.M)
    return [
        pytest.param(code, id=f"{page.name}-{number}")
        for page in PAGES
        for number, code in enumerate(pattern.findall(page.read_text(encoding="utf-8")))
    ]


@pytest.mark.parametrize("code", examples("python"))
def test_python_examples_run(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("example.py").write_text(code, encoding="utf-8")
    assert "mecnet" in runpy.run_path("example.py", run_name="__main__")


@pytest.mark.parametrize("text", examples("yaml"))
def test_yaml_examples_run(text, tmp_path):
    (tmp_path / "example.yaml").write_text(text, encoding="utf-8")
    assert mecnet.run(tmp_path / "example.yaml").summary["completed"] > 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_generated_pages_are_current(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tools")
    for path, text in runpy.run_path(ROOT / "tools" / "write_reference.py")["generated"]().items():
        assert path.read_text(encoding="utf-8") == text, "run python tools/write_reference.py"


@pytest.fixture(scope="module")
def editor():
    schema = json.loads((ROOT / "scenarios" / "mecnet.schema.json").read_bytes())
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema)


def test_the_json_schema_accepts_every_scenario_that_we_ship(editor):
    files = [*ROOT.glob("scenarios/*.yaml"), *ROOT.glob("topologies/*.yaml")]
    files.append(ROOT / "mecnet" / "cli" / "templates" / "scenario.yaml")
    texts = [file.read_text(encoding="utf-8") for file in files]
    texts += [
        example.values[0] for example in examples(r"yaml[^\n]*") if "axes" not in example.values[0]
    ]
    for text in [*texts, "devices: {phone: null}", "processes: [a.py:b, {use: 'c:d'}]"]:
        editor.validate(read_yaml(text, "example").plain())


@pytest.mark.parametrize(
    "text",
    [
        "slotts: 3",
        "devices: {phone: {tasks: {dead_line: 1}}}",
        "devices: {phone: {harvest: {model: sun}}}",
        "radio: {fading: nakagami}",
        "slots: [3]",
    ],
)
def test_the_json_schema_flags_mistakes(editor, text):
    assert not editor.is_valid(read_yaml(text, "example").plain())


def test_the_notebook_runs_and_shows_its_pictures(tmp_path):
    notebook = nbformat.read(ROOT / "examples" / "tour.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=str(tmp_path))
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    pictured = [o for o in outputs if re.search(r"image/png|<svg", str(o.get("data", "")))]
    assert len(pictured) >= 4
