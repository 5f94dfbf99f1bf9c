"""The guide's scenario, on the Melbourne files and on small ones of our own."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import mecnet
from tests import test_conservation
from tests.support import SHARED_DATA, spy_on
from tests.test_harvest import SOLAR_YEAR

GUIDE = Path(__file__).parents[1] / "docs" / "real-data.md"
FILES = {"site-optus-melbCBD.csv": 9, "users-melbcbd-generated.csv": 40}


@pytest.fixture(scope="module", params=["small", "melbourne"])
def guide(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("guide")
    for name, rows in FILES.items():
        if request.param == "small":
            degrees = np.random.default_rng(rows).normal([-37.8, 144.9], 1e-3, (rows, 2))
            np.savetxt(folder / name, degrees, "%.6f", ",", header="lat,lon", comments="")
        elif SHARED_DATA.exists():
            shutil.copy(SHARED_DATA / "eua" / name, folder)
        else:
            pytest.skip("the EUA data set is not beside this checkout")
    shutil.copy(SOLAR_YEAR, folder / "sun.csv")
    text = re.search(r"```yaml melbourne.yaml\n(.*?)```", GUIDE.read_text(encoding="utf-8"), re.S)
    (folder / "melbourne.yaml").write_text(text[1], encoding="utf-8")
    return folder / "melbourne.yaml"


def test_the_guide_leads_to_a_report(guide, tmp_path):
    assert mecnet.check(guide) == []
    result = mecnet.run(mecnet.load(guide, {"slots": 30, "warmup": 0}), out=tmp_path)
    assert result.summary["completed"] > 0 < result.summary["harvested_j"]
    mecnet.report(tmp_path)
    assert (tmp_path / "report.html").exists()


@pytest.fixture(scope="module")
def trained():
    return mecnet.train("three-tier", "q-learning", slots=20_000).agent


@pytest.mark.parametrize("agent", ["greedy", "lyapunov", "trained"])
def test_the_conservation_laws_hold(guide, agent, request):
    agent = request.getfixturevalue(agent) if agent == "trained" else agent
    stormy = {"slots": 40, "warmup": 0, "stations.site.outages": {"up_for": 0.5, "down_for": 0.1}}
    spy = spy_on(mecnet.load(guide, stormy), agent, runs=2, tasks=True, slots=True)
    spy.up_s = np.zeros(spy.scenario.stations["site"].size)  # they have no static power
    assert spy.result.summary["dropped_outage"] > 0 < spy.result.summary["completed_macro"]
    assert (spy.series("x_m")[0] != spy.series("x_m")[-1]).all()
    checks = [law for name, law in vars(test_conservation).items() if name.startswith("test_")]
    assert len(checks) >= 5
    for law in checks:
        law(spy)
