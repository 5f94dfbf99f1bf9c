"""The engine against results from probability and queueing theory.

Each mean must hold its theoretical value in its 99.9 % interval, and that interval must be narrow.
"""

import math

import numpy as np
import pytest
from scipy import stats

import mecnet
from mecnet import Mode
from tests.support import Always, one_cell, spy_on


def assert_mean(samples, expected, within):
    half_width = stats.t.ppf(0.9995, len(samples) - 1) * stats.sem(samples)
    assert half_width < within * expected
    assert abs(np.mean(samples) - expected) < half_width


@pytest.mark.parametrize(("probability", "service_slots"), [(0.3, 2), (0.15, 5), (0.08, 10)])
def test_geo_d_1_waiting_time(probability, service_slots):
    scenario = one_cell(
        slots=20_000, warmup=1000, phone__tasks__probability=probability, phone__tasks__queue=500
    )
    agent = Always(Mode.LOCAL, cpu_hz=1e8 / service_slots)
    delay_slots = mecnet.run(scenario, agent, runs=300).per_run["mean_delay_s"] / scenario.slot
    load = probability * service_slots
    assert_mean(delay_slots - service_slots, load * (service_slots - 1) / (2 * (1 - load)), 0.05)


@pytest.mark.parametrize("distance_m", [300, 600])
def test_rayleigh_outage_probability(distance_m):
    scenario = one_cell(
        slots=2000,
        radio__fading="rayleigh",
        phone__place={"at": [[distance_m, 0]]},
        phone__tasks__deadline=0.0051,
    )
    needed_snr = 2 ** (1e4 / (1e6 * 0.005)) - 1  # the server takes the last 0.1 ms
    mean_snr = 0.2 * 1e-3 * distance_m**-3.5 / (10**-20.4 * 1e6)
    ratios = mecnet.run(scenario, Always(Mode.OFFLOAD), runs=100).per_run["drop_ratio"]
    assert_mean(ratios, 1 - math.exp(-needed_snr / mean_snr), 0.05)


def harvests_j(**harvest):
    place = {"area": [10, 10]}
    scenario = one_cell(
        slots=100,
        phone__place=place,
        phone__count=1000,
        phone__battery={"capacity": 1},
        phone__harvest=harvest,
    )
    return spy_on(scenario, Always(Mode.DROP)).series("harvest_j")[:, 0]


@pytest.mark.parametrize("packets", [0.3, 8, 5000])
def test_poisson_harvest_mean_and_variance(packets):
    counts = harvests_j(model="poisson", power=packets * 1e-4 / 0.01, packet=1e-4) / 1e-4
    np.testing.assert_allclose(counts, np.round(counts), atol=1e-9)
    assert_mean(counts.mean(axis=1), packets, 0.03)
    assert_mean(counts.var(axis=1, ddof=1), packets, 0.03)


def test_a_capped_harvest_has_the_mean_of_the_capped_distribution():
    counts = harvests_j(model="poisson", power=0.04, packet=1e-4, max_power=0.035) / 1e-4
    assert_mean(counts.mean(axis=1), stats.poisson(4).expect(lambda k: np.minimum(k, 3.5)), 0.01)


def test_uniform_and_constant_harvest():
    uniform_j = harvests_j(model="uniform", power=0.5).ravel()
    assert stats.kstest(uniform_j, stats.uniform(0, 0.01).cdf).pvalue > 1e-3
    assert harvests_j(model="constant", power=0.5) == pytest.approx(0.005)


def test_helper_availability_from_the_first_instant_and_its_memory():
    helpers = {"count": 1, "cpu": 1e9, "link": 1e9, "idle_for": 0.3, "engaged_for": 0.1}
    spy = spy_on(one_cell(slots=40, cell__helpers=helpers), Always(Mode.DROP), runs=4000)
    idle = spy.series("station_idle_helpers")[..., 0]
    assert_mean(idle[0], 0.75, 0.04)
    assert_mean(idle.mean(axis=0), 0.75, 0.03)
    # A two-state Markov chain forgets at the sum of its rates.
    assert_mean(idle[5][idle[0] == 0], 0.75 * (1 - math.exp(-0.05 * (1 / 0.3 + 1 / 0.1))), 0.2)


def test_arrivals_are_bernoulli_and_sizes_uniform():
    result = mecnet.run("eh-mec", Always(Mode.DROP), runs=20, tasks=True)
    assert_mean(result.per_run["arrived"], 0.6 * 10 * 1000, 0.01)
    assert stats.kstest(result.tasks.bits, stats.uniform(1024, 9216).cdf).pvalue > 1e-3


def test_fading_is_exponential_and_independent_between_links_and_slots():
    spy = spy_on(mecnet.load("three-tier", {"slots": 400, "warmup": 0}), Always(Mode.DROP))
    for links in ("links", "uplinks"):
        rows = np.array([getattr(obs.state, links)[0, :4] for obs in spy.seen])
        fading = (rows["gain"] / rows["mean_gain"]).reshape(400, -1)
        assert stats.kstest(fading.ravel(), "expon").pvalue > 1e-3
        correlations = np.corrcoef(np.c_[fading[1:], fading[:-1]].T)
        assert np.abs(np.triu(correlations, 1)).max() < 0.25
