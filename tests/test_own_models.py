"""Models and processes that a scenario takes from a user's file."""

import textwrap

import numpy as np
import pytest

import mecnet
from tests.support import metrics, one_cell, spy_on

CODE = """
import numpy as np
import mecnet

class Slope(mecnet.PathLossModel):
    class Settings(mecnet.Settings):
        per_decade: float = 20
    def loss_db(self, distance_m):
        return 30 + self.settings.per_decade * np.log10(np.maximum(distance_m, 1))

class Wind(mecnet.HarvestModel):
    class Settings(mecnet.Settings):
        mean: mecnet.units.Watts
    def power_w(self, time_s):
        return self.rng.exponential(self.settings.mean, self.count) * (self.rng.random() < 0.9)

class Ticks(mecnet.ArrivalModel):
    def reset(self):
        self.counts = np.zeros(self.count, int)
    def arrivals(self, time_s):
        self.counts[:] = round(time_s / self.slot_s) % 3  # the same array each time
        return self.counts

class East(mecnet.MobilityModel):
    def move(self, time_s, position_m):
        position_m[:, 0] += 2
        return position_m

def storm(sim, station):
    yield sim.timeout(0.1 * sim.rng.random())
    sim.fail_station(station)
"""
SCENARIO = """
extends: eh-mec
slots: 60
radio:
  path_loss: {model: own.py:Slope, settings: {per_decade: 40}}
devices:
  phone:
    harvest: {model: own.py:Wind, settings: {mean: 100 mW}}
    mobility: {model: own.py:East}
    tasks:
      arrivals: {model: own.py:Ticks}
processes:
  - {use: own.py:storm, settings: {station: 2}}
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "own.py").write_text(CODE)
    (tmp_path / "own.yaml").write_text(SCENARIO)
    return tmp_path / "own.yaml"


def test_each_kind_of_model_does_what_its_code_says(path):
    spy = spy_on(mecnet.load(path, {"radio.fading": "none"}), "greedy", runs=2)
    np.testing.assert_allclose(
        spy.series("route_gain"), 1e-3 * spy.series("route_distance_m") ** -4.0
    )
    assert spy.series("harvest_j").mean() == pytest.approx(0.9 * 0.1 * 0.004, rel=0.15)
    assert (np.arange(60) % 3 == spy.outcome_series("arrived").T).all()
    np.testing.assert_allclose(np.diff(spy.series("x_m"), axis=0), 2)
    np.testing.assert_array_equal(spy.seen[0].x_m, spy.network.device_position_m[..., 0])
    assert spy.seen[-1].station_failed.tolist() == [[False, False, True, False]] * 2
    assert len(set(spy.result.per_run["station_uptime_ratio"])) == 2


def test_a_run_depends_on_its_seed_alone_and_repeats_from_its_folder(path, tmp_path):
    batch = mecnet.run(path, "mpc", runs=3, out=tmp_path / "out")
    alone = mecnet.run(path, "mpc", seed=2)
    assert alone.summary["cost_per_task"] == batch.per_run["cost_per_task"][2]
    assert metrics(mecnet.run(tmp_path / "out" / "scenario.yaml")) == metrics(batch)


def test_a_result_opens_without_running_or_needing_the_code(path, tmp_path):
    mecnet.run(path, "greedy", out=tmp_path / "out")
    (tmp_path / "own.py").unlink()
    assert mecnet.read_result(tmp_path / "out").scenario.code_files == [tmp_path / "own.py"]
    mecnet.report(tmp_path / "out")
    assert (tmp_path / "out" / "report.html").exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "own.py:Wind",
            "own.py:Wynd",
            r"own.yaml:8: devices.phone.harvest.model: .*did you mean 'Wind'",
        ),
        ("own.py:Wind", "own.py:East", "not a subclass of mecnet.HarvestModel"),
        ("own.py:Wind", "gone.py:Wind", "no such file"),
        ("own.py:Wind", "own.py", "name the class too"),
        ("100 mW", "100 mJ", r"own.yaml:8: devices.phone.harvest.settings.mean: expected a power"),
        ("settings: {mean: 100 mW}", "power: 1 W", "go under `settings`"),
        (
            "station: 2",
            "stations: 2",
            r"own.yaml:13: processes.0: .*must take `sim` and its settings",
        ),
        ("own.py:storm", "own.py:Wind", "must be a function that yields"),
    ],
)
def test_a_mistake_in_naming_code_is_explained(path, old, new, message):
    path.write_text(SCENARIO.replace(old, new))
    with pytest.raises(mecnet.ScenarioError, match=message):
        mecnet.check(path)


@pytest.mark.parametrize(
    ("key", "base", "method", "value"),
    [
        ("radio__path_loss", "PathLossModel", "loss_db", "-80"),
        ("radio__path_loss", "PathLossModel", "loss_db", "None"),
        ("phone__harvest", "HarvestModel", "power_w", "[1, 2]"),
        ("phone__harvest", "HarvestModel", "power_w", "float('nan')"),
        ("phone__tasks__arrivals", "ArrivalModel", "arrivals", "0.5"),
        ("phone__tasks__arrivals", "ArrivalModel", "arrivals", "None"),
        ("phone__mobility", "MobilityModel", "move", "None"),
        ("phone__mobility", "MobilityModel", "move", "[[float('inf'), 0]]"),
    ],
)
def test_a_model_that_returns_nonsense_is_named(tmp_path, key, base, method, value):
    code = f"""
        import mecnet
        class Bad(mecnet.{base}):
            def {method}(self, *_):
                return {value}
    """
    (tmp_path / "bad.py").write_text(textwrap.dedent(code))
    scenario = one_cell(
        phone__battery={"capacity": 1}, **{key: {"model": f"{tmp_path}/bad.py:Bad"}}
    )
    with pytest.raises(mecnet.ScenarioError, match=rf"bad.py:Bad: {method}\(\) must return"):
        mecnet.run(scenario, "fixed")


def test_an_override_reaches_the_settings_of_a_process_in_the_short_form(path):
    path.write_text("extends: eh-mec\nprocesses: [own.py:storm]\n")
    spy = spy_on(mecnet.load(path, {"slots": 40, "processes.0.settings.station": 1}), "local")
    assert spy.seen[-1].station_failed.tolist() == [[False, True, False, False]]


def test_a_study_reruns_every_agent_when_a_file_that_a_model_reads_has_changed(tmp_path):
    (tmp_path / "told.py").write_text(
        "import pathlib, mecnet\nclass Told(mecnet.HarvestModel):\n    def power_w(self, time_s):\n"
        "        return float(pathlib.Path(__file__).with_name('watts.txt').read_text())\n"
    )
    harvest = {"slots": 5, "devices.phone.harvest": {"model": f"{tmp_path}/told.py:Told"}}
    keys = {"files": [str(tmp_path / "watts.txt")], "runs": 1, "bound": False, "workers": 1}
    for watts in (1, 3):
        (tmp_path / "watts.txt").write_text(str(watts))
        found = mecnet.compare(
            mecnet.load("eh-mec", harvest), ["fixed"], out=tmp_path / "out", **keys
        )
        assert found.runs.harvested_j.item() == pytest.approx(watts * 10 * 5 * 0.004)
