"""Placements, position files and routes."""

import numpy as np
import pyproj
import pytest
from scipy.spatial.distance import cdist

import mecnet
from mecnet.topology import build_network
from tests.support import SHARED_DATA, one_cell

CLEAN = [[1.5, -20.0], [1200.25, 0.0]]


def positions(scenario, seed=0):
    return build_network(scenario, [seed]).device_position_m[0]


def from_file(folder, text):
    (folder / "spots.csv").write_bytes(text.encode("utf-8", "surrogateescape"))
    return positions(one_cell(phone__place={"file": folder / "spots.csv"}))


def test_around_puts_device_i_near_member_i_mod_n():
    network = build_network(mecnet.load("eh-mec", {"devices.phone.count": 4000}), [0])
    offset_m = network.device_position_m[0] - np.tile(network.station_position_m[0], (1000, 1))
    distance_m = np.hypot(*offset_m.T)
    assert 10 <= distance_m.min() < 12 < 398 < distance_m.max() <= 400
    assert distance_m.mean() == pytest.approx(205, abs=6)
    assert np.abs((offset_m / distance_m[:, None]).mean(axis=0)).max() < 0.04


def test_area_and_grid():
    area = positions(
        one_cell(phone__count=500, phone__place={"area": ["1 km", 10], "corner": [-5, 5]})
    )
    np.testing.assert_allclose([area.min(0), area.max(0)], [[-5, 5], [995, 15]], atol=9)
    grid = positions(one_cell(phone__place={"grid": [3, 2], "spacing": 10, "corner": [1, 0]}))
    assert grid.tolist() == [[1, 0], [11, 0], [21, 0], [1, 10], [11, 10], [21, 10]]


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n1.5,-20\n1200.25,0\n",
        "\ufeffY , X\r\n-20, 1.5\r\n\r\n0 ,1200.25\r\n,\r\n",
        "Sites, 2024\n\nname;x (m);y (m);\na;1,5;-20;\nb;1200,25;0;\n",
        'id,x_m,y_m\n"caf\udce9, north","1,5",−20\nb,"1200,25",0',
        "x\ty\r1.5\t-2e1\r1200.25\t0\r",
        "# x y\n1.5   -20\n# a remark\n1200.25 0\n",
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    assert from_file(tmp_path, text).tolist() == CLEAN


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n", "header row with the columns x and y, or latitude and longitude"),
        ("x,y\n", "no rows"),
        ("x,y\n1,2\n\n3,\n", r"spots.csv:4: y: expected a number.* got ''"),
        ("x,y\n1,nan\n", "spots.csv:2: y: expected a number"),
        ("x,y\n1,5,2,5\n", "spots.csv:2: more cells than the header's 2"),
        ("x,y\n116.41,39.93\n121.47,31.23\n118.80,32.06", "If they are degrees"),
        ('x,y\n"1,250",3\n', "spots.csv:2: x: '1,250' may be a decimal or thousands"),
        ("x;y\n1.250;3\n", "may be a decimal"),
        ("id,x,y\na,1,2\nTotal,1,2\n", "spots.csv:3: 'Total' is not a data row"),
        ("x,y,X\n1,2,3\n", "more than one column means x"),
        ("lat,lon\n144.9,-37.8\n", "spots.csv:2: .*swapped"),
    ],
)
def test_unclear_files_are_refused(tmp_path, text, message):
    with pytest.raises(mecnet.ScenarioError, match=message):
        from_file(tmp_path, text)


@pytest.mark.parametrize("longitude", [11.5, 179.99])
def test_degrees_keep_their_geodesic_distances(tmp_path, longitude):
    rng = np.random.default_rng(0)
    degrees = np.array([60, longitude]) + rng.uniform(-0.05, 0.05, (20, 2))
    degrees[:, 1] = (degrees[:, 1] + 180) % 360 - 180
    metres = from_file(tmp_path, "Latitude,LON\n" + "".join(f"{a},{b}\n" for a, b in degrees))
    expected_m = pyproj.Geod(ellps="WGS84").inv(*degrees[1:].T[::-1], *degrees[:-1].T[::-1])[2]
    np.testing.assert_allclose(np.hypot(*np.diff(metres, axis=0).T), expected_m, rtol=1e-5)
    assert metres[:, 1].argmax() == degrees[:, 0].argmax()


@pytest.mark.parametrize("stations", [{"grid": [7, 7], "spacing": 100}, {"area": [600, 600]}])
def test_reach_is_nearest_first_with_ties_to_the_lower_index(stations):
    scenario = one_cell(
        cell__place=stations,
        cell__count=49,
        phone__place={"grid": [13, 13], "spacing": 50},
        radio__reach=3,
    )
    network = build_network(scenario, [0, 1])
    for run in range(2):
        distance_m = cdist(network.device_position_m[run], network.station_position_m[run])
        nearest = np.argsort(distance_m, kind="stable")[:, :3]
        np.testing.assert_array_equal(network.access.station[run], nearest)


def test_the_graph_has_every_node_and_link():
    graph = mecnet.graph("three-tier")
    tiers = [tier for _, tier in graph.nodes(data="tier")]
    kinds = [kind for *_, kind in graph.edges(data="kind")]
    assert [tiers.count(tier) for tier in ("device", "small", "macro", "helper")] == [14, 4, 2, 6]
    assert [kinds.count(kind) for kind in ("access", "backhaul", "d2d")] == [14 * 4, 4 * 2, 6]
    assert graph.edges["station:0", "station:4"]["distance_m"] == pytest.approx(np.hypot(200, 250))


@pytest.mark.skipif(not (SHARED_DATA / "eua").is_dir(), reason="the EUA data set is not here")
def test_melbourne_runs_from_the_published_files():
    overrides = {
        "slots": 50,
        "stations.macro.place": {"file": SHARED_DATA / "eua" / "site-optus-melbCBD.csv"},
        "devices.phone.place": {"file": SHARED_DATA / "eua" / "users-melbcbd-generated.csv"},
        "devices.phone.count": 816,
    }
    sim = mecnet.Simulation(mecnet.load("eh-mec", overrides))
    nearest_m = sim.network.access.distance_m[0, :, 0]
    assert sim.network.station_position_m.shape == (1, 125, 2)
    assert np.percentile(nearest_m, [0, 50, 100]) == pytest.approx([1.3, 62, 185], rel=0.04)
    assert sim.run("greedy").summary["completed_macro"] > 1000
