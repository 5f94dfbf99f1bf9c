"""Path loss, fading, water-filling and backhaul, against published values and theory."""

import numpy as np
import pytest
from scipy import optimize, special, stats

import mecnet
from mecnet import Mode
from tests.support import Always, one_cell, spy_on

GROUND_M = [10, 100, 1000, 5000]
NOISE_W_PER_HZ = 10**-20.4


def loss_db(scenario, **options):
    return -10 * np.log10(mecnet.Simulation(scenario, **options).observe().route_gain)


def at_distances(distances_m, **overrides):
    return one_cell(phone__place={"at": [[d, 0] for d in distances_m]}, **overrides)


@pytest.mark.parametrize(
    ("model", "sight", "expected_db"),
    [  # TR 38.901 at 5 GHz, as in the tests of ns-3
        ("uma", "los", [72.9380, 86.2362, 109.7252, 137.6794]),
        ("uma", "nlos", [82.5131, 106.1356, 144.7641, 172.0753]),
        ("umi", "los", [69.8591, 88.4122, 119.3114, 147.2696]),
        ("umi", "nlos", [76.7563, 107.9432, 143.1886, 167.8617]),
    ],
)
def test_3gpp_path_loss_matches_published_values(model, sight, expected_db):
    law = {"model": model, "frequency": "5 GHz", "sight": sight}
    scenario = at_distances(GROUND_M, cell__access__path_loss=law)
    np.testing.assert_allclose(loss_db(scenario).ravel(), expected_db, atol=1e-3)


@pytest.mark.parametrize(("model", "range_m"), [("uma", 63), ("umi", 36)])
def test_a_line_of_sight_is_as_likely_as_the_standard_says(model, range_m):
    law, count = {"model": model, "frequency": "5 GHz"}, 4000
    seen, mixed = (
        loss_db(at_distances([100] * count, radio__path_loss=law | extra))
        for extra in ({"sight": "los"}, {})
    )
    expected = 0.18 + np.exp(-100 / range_m) * 0.82
    assert stats.binomtest(int((seen == mixed).sum()), count, expected).pvalue > 1e-3


def test_each_band_can_have_a_law_of_its_own():
    law = {"exponent": 2, "gain_at_1m": "-40 dB"}
    scenario = mecnet.load(
        "three-tier", {"radio.fading": "none", "stations.macro.backhaul.path_loss": law}
    )
    state = mecnet.Simulation(scenario).observe().state
    links, uplinks = state.links, state.uplinks[:, :4]
    np.testing.assert_allclose(links["gain"], 1e-3 * links["distance_m"] ** -3.5)
    np.testing.assert_allclose(uplinks["gain"], 1e-4 * uplinks["distance_m"] ** -2.0)


def test_shadowing_is_log_normal_and_independent_between_links():
    stations = {"at": [[0, 0], [0, 0]]}
    plain = at_distances([100] * 3000, cell__place=stations)
    shadowed = mecnet.load(plain, {"radio.path_loss.shadowing": "8 dB"})
    extra_db = loss_db(shadowed, runs=2) - loss_db(plain)
    assert stats.kstest(extra_db.ravel(), stats.norm(0, 8).cdf).pvalue > 1e-3
    for one, other in ((extra_db[0, :, 0], extra_db[0, :, 1]), extra_db[:, :, 0]):
        assert abs(np.corrcoef(one, other)[0, 1]) < 0.06
    fixed_db = loss_db(mecnet.load(shadowed, {"placement_seed": 3}), runs=2)
    np.testing.assert_array_equal(*fixed_db)


def fading(slots=400, devices=50, **radio):
    """Shaped (slots, devices)."""
    scenario = at_distances([100] * devices, slots=slots, radio=radio)
    return spy_on(scenario, Always(Mode.DROP)).series("route_gain")[:, 0, :, 0] / 1e-10


@pytest.mark.parametrize("k_factor", [0.5, 4, 30])
def test_rician_fading_has_its_distribution(k_factor):
    law = stats.ncx2(2, 2 * k_factor, scale=1 / (2 + 2 * k_factor))
    assert stats.kstest(fading(fading="rician", k_factor=k_factor).ravel(), law.cdf).pvalue > 1e-3


def test_correlated_fading_is_rayleigh_from_the_first_slot_and_forgets_as_it_should():
    power = fading(slots=60, devices=3000, fading="rayleigh", doppler="8 Hz")
    for slot in (0, -1):
        assert stats.kstest(power[slot], "expon").pvalue > 1e-3
    memory = special.j0(2 * np.pi * 8 * 0.01)
    for lag in (1, 3, 10, 40):
        measured = np.corrcoef(power[:-lag].ravel(), power[lag:].ravel())[0, 1]
        assert measured == pytest.approx(memory ** (2 * lag), abs=0.03)


def best_rate_bps(snr_per_w, power_w, subcarrier_hz):
    """By a general optimizer, which knows nothing of water-filling."""
    count = len(snr_per_w)
    best = optimize.minimize(
        lambda part: -np.log2(1 + part * power_w * snr_per_w).sum(),
        np.full(count, 1 / count),
        jac=lambda part: -power_w * snr_per_w / (1 + part * power_w * snr_per_w) / np.log(2),
        bounds=[(0, 1)] * count,
        constraints={"type": "eq", "fun": lambda part: part.sum() - 1},
        method="SLSQP",
        options={"ftol": 1e-14, "maxiter": 500},
    )
    return -best.fun * subcarrier_hz, (best.x < 1e-7).sum()


@pytest.mark.parametrize(("power_w", "share"), [(0.2, 1), (2e-5, 1), (2e-5, 0.25), (1e-3, 0.5)])
def test_a_task_gets_its_best_subcarriers_and_the_best_split_of_its_power(power_w, share):
    radio = {"fading": "rayleigh", "per_subcarrier": True}
    scenario = one_cell(radio=radio, cell__access__subcarriers=16, phone__tasks__size=100, slots=8)
    agent = Always(Mode.OFFLOAD, tx_power_w=power_w, band_share=share)
    spy, unpowered = spy_on(scenario, agent, tasks=True), 0
    for obs, upload_s in zip(spy.seen, spy.result.tasks.upload_s, strict=True):
        gains = 1e-10 * np.sort(obs.state.carriers[0, 0])[::-1]
        assert obs.route_gain.item() == pytest.approx(stats.gmean(gains), rel=1e-9, abs=0)
        snr_per_w = gains[: int(16 * share)] / (NOISE_W_PER_HZ * 1e6 / 16)
        rate_bps, unused = best_rate_bps(snr_per_w, power_w, 1e6 / 16)
        assert 100 / upload_s == pytest.approx(rate_bps, rel=1e-7)
        unpowered += unused
    assert unpowered or (power_w, share) != (2e-5, 1)


def test_subcarriers_fade_independently():
    radio = {"fading": "rayleigh", "per_subcarrier": True}
    scenario = one_cell(radio=radio, cell__access__subcarriers=8, slots=2000)
    power = np.array([obs.state.carriers[0, 0] for obs in spy_on(scenario, "local").seen])
    assert stats.kstest(power.ravel(), "expon").pvalue > 1e-3
    assert np.abs(np.corrcoef(power.T) - np.eye(8)).max() < 0.08


def test_a_wire_relays_at_its_rate_and_draws_nothing():
    wired = {"stations.macro.backhaul.rate": "50 Mbit/s", "stations.small.tx_power": 0}
    scenario = mecnet.load("three-tier", wired | {"slots": 400})
    tasks = mecnet.run(scenario, "lyapunov", tasks=True).tasks
    relayed = tasks[tasks.relay.notna() & (tasks.outcome == "completed")]
    assert len(relayed) > 50
    np.testing.assert_allclose(relayed.relay_s, relayed.bits / (50e6 * relayed.backhaul_share))
    assert not relayed[["relay_power_w", "station_energy_j"]].to_numpy().any()
    assert mecnet.bound(scenario).summary["cost_per_task"] < tasks.cost.mean()


def test_slots_below_the_least_rate_are_counted_among_those_with_uploads():
    floor_bps, radio = 12e6, {"fading": "rayleigh"}
    scenario = one_cell(
        radio=radio,
        cell__access__min_rate=floor_bps,
        phone__tasks__probability=0.5,
        slots=300,
        warmup=20,
    )
    result = mecnet.run(scenario, Always(Mode.OFFLOAD), tasks=True)
    slow = result.tasks.bits / result.tasks.upload_s < floor_bps
    assert 0 < slow.sum() == result.summary["min_rate_missed"] < len(slow)
    assert result.summary["min_rate_missed_ratio"] == pytest.approx(slow.mean())


@pytest.mark.parametrize(
    ("radio", "heard", "routes"),
    [
        ({}, 48, 8),
        ({"reach": 12}, 12, 12),
        ({"route_reach": 3}, 48, 3),
        ({"interference": False}, 8, 8),
    ],
)
def test_more_stations_hear_a_device_than_it_can_use(radio, heard, routes):
    scenario = one_cell(cell__place={"grid": [8, 8], "spacing": 50}, radio=radio)
    spy = spy_on(scenario, Always(Mode.OFFLOAD))
    assert spy.seen[0].route_valid.shape == (1, 1, routes)
    disturbed = np.count_nonzero(spy.seen[1].state.stations["interference_w"])
    assert disturbed == (heard - 1) * scenario.radio.interference
