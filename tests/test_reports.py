"""Where reports go, what they refuse, and how large they get."""

import pandas as pd
import pytest

import mecnet
from mecnet.cli import main
from mecnet.viz.charts import delay_histogram
from tests.support import one_cell


def test_a_report_replaces_only_an_earlier_report(tmp_path):
    mecnet.run(one_cell(), out=tmp_path, slots=False)
    page = mecnet.report(tmp_path)
    assert mecnet.report(tmp_path) == page == tmp_path / "report.html"
    page.write_text("mine")
    with pytest.raises(mecnet.UserError, match="exists"):
        mecnet.report(tmp_path)
    mecnet.run(one_cell(), out=tmp_path, overwrite=True)
    assert page.read_text() == "mine"
    mecnet.report(tmp_path, overwrite=True)
    mecnet.run(one_cell(), out=tmp_path, overwrite=True)
    assert not page.exists()  # it told of the run before


@pytest.mark.parametrize(
    ("broken", "message"),
    [
        ("summary.json", "holds no finished result"),
        ("frames.parquet", "cannot read"),
        ("slots.parquet", "cannot read"),
        ("scenario.yaml", "scenario.yaml"),
    ],
)
def test_a_damaged_folder_gets_a_message(tmp_path, capsys, broken, message):
    mecnet.run(one_cell(), out=tmp_path)
    (tmp_path / broken).write_text("slot: [")
    with pytest.raises(SystemExit, match="2"):
        main(["report", str(tmp_path)])
    assert message in capsys.readouterr().err
    assert not (tmp_path / "report.html").exists()


def test_what_is_no_result_folder_is_refused(tmp_path):
    for folder, message in ((tmp_path, "no finished result"), (tmp_path / "x", "not a folder")):
        with pytest.raises(mecnet.UserError, match=message):
            mecnet.report(folder)


@pytest.mark.parametrize("longest_s", [0.004, 40])
def test_the_histogram_keeps_each_delay_in_its_place(longest_s):
    from_s = [0.001, 0.002, longest_s]
    delays = pd.DataFrame({"from_s": from_s, "completed": [2, 5, 3]}).eval("to_s = 1.005 * from_s")
    bars = delay_histogram(delays, {50: 0.002, 95: longest_s, 99: longest_s}).axes[0].patches
    for limit_ms, percent in ((0.7, 0), (1.4, 20), (3, 70), (1e6, 100)):
        below = sum(bar.get_height() for bar in bars if bar.get_x() < limit_ms)
        assert below == pytest.approx(percent)


def test_the_report_of_a_million_tasks_is_small(tmp_path):
    scenario = mecnet.load("eh-mec", {"devices.phone.count": 3400, "slots": 500})
    result = mecnet.run(scenario, "fixed", out=tmp_path, tasks=False)
    assert result.summary["arrived"] > 1e6
    assert mecnet.report(tmp_path).stat().st_size < 15e6
