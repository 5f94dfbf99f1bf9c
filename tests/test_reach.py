"""The default reach leaves out no interference that matters."""

import numpy as np
import pytest

import mecnet


def network(exponent, side=12, **overrides):
    """Without fading, so that every reach meets the same world."""
    keys = {
        "slots": 60,
        "radio": {"fading": "none", "path_loss": {"exponent": exponent}},
        "stations.macro.place": {"grid": [side, side], "spacing": 300},
        "devices.phone.count": side * side * 5 // 2,
        "devices.phone.place.distance": {"uniform": [10, 150]},
    }
    return mecnet.load("eh-mec", keys | overrides)


def heard(scenario, **options):
    return mecnet.Simulation(scenario, **options).network.heard.station.shape[2]


@pytest.mark.parametrize("exponent", [2, 3, 4])
def test_the_default_is_within_two_percent_of_hearing_every_station(exponent):
    scenario = network(exponent)
    whole = mecnet.load(scenario, {"radio.reach": 144, "radio.route_reach": 8})
    default, exact = (mecnet.run(each, "lyapunov").summary for each in (scenario, whole))
    assert default["cost_per_task"] == pytest.approx(exact["cost_per_task"], rel=0.02)


def test_it_grows_only_where_interference_carries_far():
    assert heard(network(2, 20)) == 400
    assert heard(network(5, 20)) == 48
    assert heard(network(2, 20, **{"radio.noise": 1e-10})) == 48
    assert heard(network(2, 20, **{"radio.interference": False})) == 8
    assert heard(network(2, 20, **{"radio.reach": 16})) == 16


def test_it_is_the_same_for_every_seed_and_keeps_the_routes():
    scattered = {"stations.macro": {"count": 300, "place": {"area": [6000, 6000]}}}
    scenario = mecnet.load(network(3.5), scattered)
    batch = mecnet.run(scenario, "random", seed=3, runs=2).per_run["cost_per_task"]
    alone = mecnet.run(mecnet.load(network(3.5), scattered), "random", seed=4).per_run
    np.testing.assert_array_equal(batch[1:], alone["cost_per_task"])
    assert mecnet.Simulation(scenario).observe().route_valid.shape[2] == 8
