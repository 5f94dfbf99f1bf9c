"""Harvest from radio waves, traces and solar years."""

from pathlib import Path

import numpy as np
import pandas as pd
import pvlib
import pytest
from scipy import integrate

import mecnet
from tests.support import Always, one_cell, spy_on

SOLAR_YEAR = Path(pvlib.__file__).parent / "data" / "723170TYA.CSV"


def harvested_j(harvest, devices=1, **overrides):
    """Shaped (slots, devices)."""
    place = {"at": [[100, 0]] * devices}
    scenario = one_cell(
        phone__battery={"capacity": 1}, phone__harvest=harvest, phone__place=place, **overrides
    )
    return spy_on(scenario, Always(mecnet.Mode.DROP)).series("harvest_j")[:, 0]


def logistic_w(received_w):
    """As Boshkovska et al. write it."""
    at_rest = 1 / (1 + np.exp(150 * 0.014))
    return (0.024 / (1 + np.exp(-150 * (received_w - 0.014))) - 0.024 * at_rest) / (1 - at_rest)


@pytest.mark.parametrize("received_w", [1e-5, 1e-3, 0.014, 0.05, 100])
def test_rf_follows_the_logistic_curve_and_gives_less_than_it_takes(received_w):
    power_w = harvested_j({"model": "rf", "power": received_w}) / 0.01
    np.testing.assert_allclose(power_w, logistic_w(received_w), rtol=1e-9)
    assert (power_w < received_w).all()


def test_no_rf_curve_makes_energy():
    eager = {"model": "rf", "power": 0.01, "saturation": 1, "steepness": 1e6, "midpoint": 0}
    np.testing.assert_allclose(harvested_j(eager), 0.01 * 0.01)


def test_rf_under_fading_has_the_mean_of_the_curve():
    power_w = (
        harvested_j({"model": "rf", "power": 0.01, "fading": "rayleigh"}, 200, slots=100) / 0.01
    )
    expected_w = integrate.quad(lambda x: logistic_w(0.01 * x) * np.exp(-x), 0, 50)[0]
    assert power_w.mean() == pytest.approx(expected_w, rel=0.02)


@pytest.fixture
def trace(tmp_path):
    (tmp_path / "power.csv").write_text("time_ms,power_mW\n0,100\n15,20\n40,300\n")
    return {"model": "trace", "file": tmp_path / "power.csv"}


@pytest.mark.parametrize(
    ("extra", "expected_mj"),
    [
        ({}, [1, 0.6, 0.2, 0.2, 3, 3, 1.5]),
        ({"scale": 2, "max_power": 0.3}, [2, 1.2, 0.4, 0.4, 3, 3, 3]),
        ({"start": "35 ms", "repeat": True}, [1.6, 3, 3, 1, 0.6, 0.2, 0.2, 3, 3, 2, 1, 0.2]),
    ],
)
def test_a_trace_is_integrated_over_each_slot(trace, extra, expected_mj):
    got_j = harvested_j(trace | extra, slots=len(expected_mj))
    np.testing.assert_allclose(got_j.ravel() * 1e3, expected_mj, rtol=1e-12)


def test_a_run_that_outlasts_its_trace_is_refused(trace):
    with pytest.raises(mecnet.ScenarioError, match=r"ends 0.065 s into a run of 0.2 s.*repeat"):
        harvested_j(trace)


def test_nodes_take_a_files_series_in_turn(tmp_path):
    (tmp_path / "two.csv").write_text("time,device,power\n0,0,1\n0,1,2\n1,0,1\n1,1,2\n")
    got_j = harvested_j({"model": "trace", "file": tmp_path / "two.csv"}, devices=3)
    np.testing.assert_allclose(got_j, [[0.01, 0.02, 0.01]] * 20)


@pytest.mark.parametrize(("slot_s", "slots"), [(60, 1440), (86400 / 1001, 1001)])
def test_a_solar_day_gives_the_integral_of_its_file(slot_s, slots):
    rows = pd.read_csv(SOLAR_YEAR, skiprows=1)
    watt_hours_per_m2 = rows[rows.iloc[:, 0].str.startswith("06/21")]["GHI (W/m^2)"].sum()
    panel = {"model": "solar", "file": SOLAR_YEAR, "area": "25 cm2", "efficiency": "18 %"}
    got_j = harvested_j(panel | {"start": "Jun 21 00:00"}, slot=slot_s, slots=slots)
    assert got_j.sum() == pytest.approx(watt_hours_per_m2 * 3600 * 25e-4 * 0.18, rel=1e-12)
    assert not got_j[: slots // 6].any()


def test_another_model_leaves_the_inherited_keys_of_the_old_one_behind(trace):
    harvest = (
        mecnet.load("eh-mec", {"devices.phone.harvest.model": "uniform"}).devices["phone"].harvest
    )
    assert (harvest.power, harvest.packet) == (0.1, None)
    traced = mecnet.load("eh-mec", {"devices.phone.harvest": trace | {"repeat": True}})
    assert traced.devices["phone"].harvest.power is None
