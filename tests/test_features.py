"""All the optional parts of the model at once, through every interface; and their mistakes."""

import gymnasium
import numpy as np
import pytest

import mecnet
from tests.support import LEARNERS, READY_AGENTS, metrics, sized_for

PHONE = "devices.phone."


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("files"), np.random.default_rng(0)
    files = {
        "power": ("time,power_mW", [[0, 80], [0.2, 20], [0.4, 90]]),
        "tasks": (
            "time,device,size",
            np.c_[rng.random(40) * 0.6, np.arange(40) % 2, np.full(40, 5e4)],
        ),
        "moves": ("time,device,x,y", [[0, 0, 0, 0], [1, 0, 900, 0], [0, 1, 600, 200]]),
    }
    for name, (header, rows) in files.items():
        np.savetxt(folder / f"{name}.csv", rows, "%g", ",", header=header, comments="")
    power, tasks, moves = ({"model": "trace", "file": folder / f"{name}.csv"} for name in files)
    bursts = {"model": "bursty", "rate": 5, "burst_rate": 80, "calm_for": 0.2, "burst_for": 0.05}
    small = {
        "access": {
            "path_loss": {"model": "umi", "frequency": 3.5e9, "shadowing": 6},
            "min_rate": 2e7,
        },
        "outages": {"up_for": 0.3, "down_for": 0.05},
        "harvest": {"model": "rf", "fading": "rayleigh"},
    }
    wired = {
        "tier": "macro",
        "place": {"at": [[400, 0]]},
        "backhaul": {"rate": 1e8},
        "server": {"cpu": 6e9},
    }
    sensor = {
        "count": 4,
        "harvest": power,
        "mobility": {"model": "waypoint", "speed": 100},
        "tasks": {
            "arrivals": bursts,
            "classes": {"alarm": {"size": 2e4, "deadline": 0.03}, "log": {}},
        },
    }
    car = {"cpu": 1e9, "kappa": 1e-28, "tx_power": 0.2, "mobility": moves}
    car["tasks"] = {"arrivals": tasks, "cycles_per_bit": 500, "deadline": 0.1}
    radio = {"fading": "rician", "k_factor": 2, "doppler": 20, "per_subcarrier": True}
    overrides = {
        "radio": radio | {"interference": True, "reach": 2},
        "stations": {"small": small, "hub": wired},
        "devices": {"sensor": sensor, "car": car},
    }
    return mecnet.load("three-tier", overrides | {"slots": 60, "warmup": 0})


@pytest.mark.parametrize("agent", READY_AGENTS)
def test_every_agent_runs_and_its_folder_repeats_the_run(everything, agent, tmp_path):
    result = mecnet.run(sized_for(agent, everything), agent, runs=2, out=tmp_path)
    assert result.summary["completed"] > 0
    assert {file.name for file in tmp_path.glob("*.csv")} == {
        "scenario.harvest-3.csv",
        "scenario.arrivals-4.csv",
        "scenario.mobility-4.csv",
    }
    assert metrics(mecnet.run(tmp_path / "scenario.yaml")) == metrics(result)


@pytest.mark.parametrize("learner", LEARNERS)
def test_every_learner_trains_and_resumes(everything, learner, tmp_path):
    scenario = mecnet.load(everything, {"agents.a3c.workers": 1, "slots": 40})
    mecnet.train(scenario, learner, slots=64, out=tmp_path)
    training = mecnet.train(scenario, learner, slots=128, out=tmp_path, resume=True)
    assert mecnet.run(scenario, training.agent).summary["completed"] > 0


def test_the_adapters_give_the_cost_of_a_run(everything):
    class Nearest(mecnet.Agent):
        def act(self, obs):
            price = mecnet.VirtualQueue.of(everything).price(obs)
            return mecnet.allocate(obs, 3 * mecnet.features(obs, price).mask[..., 3], price)

    expected = mecnet.run(everything, Nearest, seed=5).summary["cost_per_slot"] * 60
    env, team = (
        gymnasium.make("mecnet:MecNet-v0", scenario=everything),
        mecnet.parallel_env(everything),
    )
    env.reset(seed=5)
    team.reset(seed=5)
    cost = 0.0
    for _ in range(60):
        seen, reward, *_ = env.step(np.full(6, 3))
        assert env.observation_space.contains(seen)
        assert np.isfinite(list(team.step(dict.fromkeys(team.agents, 3))[1].values())).all()
        cost -= reward
    assert cost == pytest.approx(expected)


def test_the_bound_says_what_it_does_not_cover(everything):
    with pytest.raises(mecnet.UserError, match=r"radio.per_subcarrier, devices.sensor.mobility"):
        mecnet.bound(everything)


def test_the_bound_holds_under_outages_and_other_channels():
    overrides = {
        "slots": 200,
        "radio": {"fading": "rician", "k_factor": 3, "doppler": 10, "path_loss": {"shadowing": 6}},
        "stations.macro": {"static_power": 5, "outages": {"up_for": 0.2, "down_for": 0.2}},
    }
    scenario = mecnet.load("eh-mec", overrides | {"runs": 4})
    least = mecnet.bound(scenario).per_run["cost_per_task"]
    assert (least > 0).all()
    assert (least <= mecnet.run(scenario, "mpc").per_run["cost_per_task"]).all()


def test_the_city_makes_sense_and_uses_every_tier():
    assert mecnet.check("city") == []
    summary = mecnet.run(mecnet.load("city", {"slots": 20, "warmup": 0})).summary
    assert all(summary[f"completed_{site}"] for site in ("local", "small", "macro"))


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("radio.fading", "rician", "k_factor: required"),
        ("radio.k_factor", "6 dB", "goes with `fading: rician` only"),
        ("radio", {"fading": "none", "doppler": 5}, "doppler: needs `fading`"),
        ("radio", {"reach": 2, "route_reach": 3}, "route_reach: expected at most `reach`"),
        ("radio.path_loss.model", "uma", "frequency: required by the uma model"),
        ("radio.path_loss.model", "umm", "did you mean 'um"),
        (
            "radio.path_loss",
            {"model": "uma", "frequency": 3.5},
            "frequency: expected a value greater",
        ),
        ("radio.path_loss.shadowing", "8 dBm", "a spread such as 8 dB"),
        ("stations.macro.backhaul", {"rate": 1e9, "bandwidth": 1e6}, "does not go with the `rate`"),
        ("stations.macro.outages", {"up_for": 1}, "both up_for and down_for"),
        ("stations.macro.outages", {"up_for": 1e-9, "down_for": 1e-9}, "at most 1000 spells"),
        ("stations.macro.outages.schedule", [{"start": 2, "end": 1}], "end: expected a time after"),
        ("stations.macro.outages.schedule", [{"start": 2, "stations": [4]}], "from 0 to 3"),
        (PHONE + "harvest.area", "2 cm2", "does not go with the poisson model"),
        (PHONE + "harvest", {"model": "trace", "file": "none.csv"}, "file: cannot read"),
        (PHONE + "tasks.probability", None, "unless `arrivals` is given"),
        (PHONE + "tasks.arrivals", {"model": "poisson", "rate": "1 GHz"}, "at most 10000 tasks"),
        (PHONE + "tasks.arrivals", {"model": "bursty", "rate": 1}, "required by the bursty model"),
        (PHONE + "tasks.classes", {"a": {"share": 0}}, "a share above 0"),
        (PHONE + "tasks.classes", {"a": {"deadlin": 1}}, "did you mean 'deadline'"),
        (PHONE + "mobility", {"model": "waypoint", "speed": 0}, "speed: expected a value greater"),
        (PHONE + "mobility", {"model": "waypoint", "speed": 1, "area": [0, 0]}, "no room"),
        (PHONE + "mobility", {"model": "waypoint", "speed": "3 kHz"}, "a speed such as"),
        ("processes", ["storm"], "expected file.py:function"),
    ],
)
def test_mistakes_are_explained(key, value, message):
    with pytest.raises(mecnet.ScenarioError, match=message):
        mecnet.run(mecnet.load("eh-mec", {key: value}), "fixed")


@pytest.mark.parametrize(
    "overrides",
    [
        {"radio.per_subcarrier": True, "stations.macro.access.subcarriers": 4096},
        {PHONE + "tasks.arrivals": {"model": "poisson", "rate": "2 MHz"}},
    ],
)
def test_features_count_toward_the_limit_on_memory(overrides):
    with pytest.raises(mecnet.ScenarioError, match="GB"):
        mecnet.Simulation(mecnet.load("eh-mec", overrides | {PHONE + "count": 10**4, "runs": 2000}))
