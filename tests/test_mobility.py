"""Devices that move, and stations that fail."""

import numpy as np
import pyproj
import pytest
from scipy import stats

import mecnet
from mecnet import Mode
from tests.support import Always, metrics, one_cell, spy_on

TWO_CELLS = {"at": [[0, 0], [300, 0]]}


def positions_m(spy):
    """Shaped (slots, runs, devices, 2)."""
    return np.stack([spy.series("x_m"), spy.series("y_m")], axis=-1)


def walkers(count, area, mobility, **overrides):
    phone = {"count": count, "place": {"area": area}, "mobility": {"model": "waypoint"} | mobility}
    return one_cell(devices={"phone": phone}, **overrides)


def test_waypoints_keep_their_speed_their_pauses_and_their_area():
    scenario = walkers(50, [40, 20], {"speed": "72 km/h", "pause": 0.5}, slots=2000)
    at_m = positions_m(spy_on(scenario, Always(Mode.DROP)))
    assert (at_m >= 0).all() and (at_m <= [40, 20]).all()
    step_m = np.linalg.norm(np.diff(at_m, axis=0), axis=-1)
    assert step_m.max() == pytest.approx(0.2)
    rng = np.random.default_rng(0)
    leg_s = np.linalg.norm(np.subtract(*rng.random((2, 10**5, 2))) * [40, 20], axis=1).mean() / 20
    assert step_m.mean() / 0.2 == pytest.approx(leg_s / (leg_s + 0.5), rel=0.03)
    resting = np.unique(at_m[1:][step_m == 0], axis=0)
    assert stats.kstest(resting[:, 0], stats.uniform(0, 40).cdf).pvalue > 1e-3


@pytest.mark.parametrize("speed", [5, 300, 20_000])
def test_routes_follow_a_device_exactly(speed):
    cells = {"count": 40, "place": {"area": [500, 500]}}
    scenario = walkers(
        30, [500, 500], {"speed": speed}, stations={"cell": cells}, radio__reach=3, slots=600
    )
    spy = spy_on(scenario, Always(Mode.DROP), runs=2)
    offsets_m = positions_m(spy)[..., None, :] - spy.network.station_position_m[:, None]
    distance_m = np.linalg.norm(offsets_m, axis=-1)
    np.testing.assert_array_equal(spy.series("route_station"), np.argsort(distance_m)[..., :3])
    nearest_m = np.maximum(np.sort(distance_m)[..., :3], 1)
    np.testing.assert_allclose(spy.series("route_gain"), 1e-3 * nearest_m**-3.5, rtol=1e-9)


def test_a_pair_keeps_its_shadowing_while_the_device_moves():
    overrides = {"cell__place": {"grid": [3, 3], "spacing": 100}, "radio__path_loss__shadowing": 8}
    spy = spy_on(
        walkers(5, [200, 200], {"speed": 200}, radio__reach=2, slots=1200, **overrides), "local"
    )
    shadow = spy.series("route_gain") * np.maximum(spy.series("route_distance_m"), 1) ** 3.5
    pair = 9 * np.arange(5)[:, None] + spy.series("route_station")
    assert len(np.unique(pair)) == len(np.unique(np.round(np.log(shadow), 7))) > 35


def test_a_trace_in_degrees_is_followed_in_straight_lines(tmp_path):
    rows = "b,0.05,-37.8,144.9\nb,0.15,-37.8,144.901\na,0,-37.801,144.9\n"
    (tmp_path / "walk.csv").write_text("user,time,lat,lon\n" + rows)
    origin, mobility = (
        {"latitude": -37.8, "longitude": 144.9},
        {"model": "trace", "file": tmp_path / "walk.csv"},
    )
    at_m = positions_m(spy_on(one_cell(phone__mobility=mobility, origin=origin), "local"))[:, 0]
    _, _, (east_m, south_m) = pyproj.Geod(ellps="WGS84").inv(
        [144.9] * 2, [-37.8] * 2, [144.901, 144.9], [-37.8, -37.801]
    )
    np.testing.assert_allclose(at_m[:, 0, 0], np.interp(range(20), [5, 15], [0, east_m]), atol=1e-3)
    np.testing.assert_allclose(at_m[:, 1], [[0, -south_m]] * 20, atol=1e-3)


def jump(sim):
    yield sim.timeout("25 ms")
    sim.move_device(0, "0.2 km", 0)


@pytest.mark.parametrize("reach", [1, 2])
def test_an_upload_stays_with_its_station_while_it_is_in_reach(reach):
    scenario = one_cell(
        cell__place=TWO_CELLS, radio__reach=reach, phone__tasks__size=5e5, processes=[jump]
    )
    first = mecnet.run(scenario, Always(Mode.OFFLOAD), tasks=True).tasks.iloc[0]
    near, far = (1e6 * np.log2(1 + 0.2e-3 * d**-3.5 / 10**-14.4) for d in (100, 200))
    if reach == 1:
        assert (first.reason, first.finished_s) == ("outage", pytest.approx(0.03))
    else:
        assert (first.station, first.upload_s) == (
            0,
            pytest.approx(0.03 + (5e5 - 0.03 * near) / far),
        )


def test_fixed_keeps_to_the_nearest_station_of_its_tier():
    small = {
        "tier": "small",
        "place": {"at": [[0, 0]]},
        "access": {"bandwidth": 1e6},
        "server": {"cpu": 1e9},
    }
    overrides = {"cell__place": {"at": [[300, 0]]}, "stations__lamp": small, "processes": [jump]}
    tasks = mecnet.run(
        one_cell(agents__fixed__target="macro", **overrides), "fixed", tasks=True
    ).tasks
    assert list(tasks.site) == ["macro"] * 20


def test_a_scheduled_outage_drops_what_needs_the_station_and_holds_up_the_rest():
    outages = {"schedule": [{"start": "20.5 ms", "end": "45 ms"}]}
    scenario = one_cell(cell__outages=outages, cell__static_power=2, slots=7)
    spy = spy_on(scenario, Always(Mode.OFFLOAD), tasks=True)
    tasks, summary = spy.result.tasks, spy.result.summary
    assert (tasks.reason[2], tasks.finished_s[2]) == ("outage", pytest.approx(0.0205))
    np.testing.assert_allclose(tasks.started_s[:5], [0, 0.01, 0.02, 0.05, 0.06])
    assert spy.series("route_failed").ravel().tolist() == [0, 0, 0, 1, 1, 0, 0]
    assert summary["station_uptime_ratio"] == pytest.approx(1 - 24.5 / 70)
    assert summary["macro_energy_j"] == pytest.approx(2 * (0.07 - 0.0245))


def test_random_outages_have_their_availability_from_the_start():
    overrides = {"cell__place": {"grid": [30, 30], "spacing": 1}, "slots": 100}
    spy = spy_on(one_cell(cell__outages={"up_for": 0.3, "down_for": 0.1}, **overrides), "local")
    failed = spy.series("station_failed")[:, 0]
    assert stats.binomtest(int(failed[0].sum()), 900, 0.25).pvalue > 1e-3
    assert spy.result.summary["station_uptime_ratio"] == pytest.approx(0.75, abs=0.015)
    changes = (failed[1:] != failed[:-1]).mean()
    assert changes == pytest.approx(2 * 0.75 * 0.25 * -np.expm1(-0.01 * (1 / 0.3 + 10)), rel=0.06)


@pytest.mark.parametrize("agent", ["greedy", "lyapunov", "mpc", "apc"])
def test_agents_go_round_a_failed_station(agent):
    outages = {"schedule": [{"start": 0, "stations": [0]}]}
    overrides = {"cell__place": TWO_CELLS, "phone__cpu": 1e6, "phone__tasks__deadline": 0.05}
    tasks = mecnet.run(one_cell(cell__outages=outages, **overrides), agent, tasks=True).tasks
    assert list(tasks.station) == [1] * 20
    assert (tasks.started_s == tasks.arrived_s).all()


def test_a_process_fails_a_station_as_a_schedule_does():
    def storm(sim):
        yield sim.timeout(0.1013)
        sim.fail_station(1)
        yield sim.timeout(0.0987)
        sim.recover_station(1)

    plain = mecnet.load("eh-mec", {"slots": 100})
    schedule = [{"start": 0.1013, "end": 0.2, "stations": [1]}]
    scheduled = metrics(
        mecnet.run(mecnet.load(plain, {"stations.macro.outages.schedule": schedule}))
    )
    by_hand = metrics(mecnet.run(plain, processes=[storm]))
    assert by_hand["cost_per_task"] == pytest.approx(scheduled["cost_per_task"], rel=1e-9)
    assert by_hand["station_uptime_ratio"] == pytest.approx(1 - 0.0987 / 0.4 / 4)


def test_a_process_cannot_move_a_device_that_moves_by_itself():
    with pytest.raises(mecnet.UserError, match=r"moved by devices\.phone\.mobility"):
        mecnet.run(walkers(1, [9, 9], {"speed": 1}, processes=[jump]))
