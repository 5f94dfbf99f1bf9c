"""The manual's examples run, and its generated page is current."""

import re
import runpy
from pathlib import Path

import pytest

import mecnet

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


def test_the_page_of_keys_is_current():
    tool = runpy.run_path(ROOT / "tools" / "write_keys.py")
    assert tool["PAGE"].read_text(encoding="utf-8") == tool["page"]()
