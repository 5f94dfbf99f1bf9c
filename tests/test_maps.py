"""Maps as pictures and as graphs."""

import io
from xml.etree import ElementTree

import matplotlib
import networkx as nx
import numpy as np
import pytest
from matplotlib.image import imread
from matplotlib.path import Path as Outline
from scipy.spatial.distance import cdist

import mecnet
from mecnet.cli import main
from mecnet.scenario import bundled
from mecnet.viz.cells import cells_of
from tests.support import ONE_CELL, SHARED_DATA

NAMES = ["<script>alert(1)</script>", "a_b & 5%", "$x", "$x^$", "=1+1", "_hidden"]


def named(names):
    """Three groups of stations and as many of devices as there are further names."""
    cell, phone = ONE_CELL["stations"]["cell"], ONE_CELL["devices"]["phone"]
    spots = [{"place": {"at": [[40 * i, 30 * (i % 2)]]}} for i in range(len(names))]
    return ONE_CELL | {
        "stations": {name: cell | spot for name, spot in zip(names[:3], spots, strict=False)},
        "devices": {name: phone | spot for name, spot in zip(names[3:], spots[3:], strict=True)},
    }


def svg_texts(drawn, path):
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        drawn.save(path)
    return ["".join(text.itertext()) for text in ElementTree.parse(path).iterfind(".//{*}text")]


def marks(drawn, marker):
    lines = [line for line in drawn.figure.axes[0].lines if line.get_marker() == marker]
    return np.concatenate([line.get_xydata() for line in lines])


@pytest.mark.parametrize(
    ("suffix", "start"), [("png", b"\x89PNG"), ("PDF", b"%PDF"), ("svg", b"<?xml"), ("html", b"<!")]
)
def test_the_suffix_chooses_the_format(tmp_path, suffix, start):
    mecnet.show("three-tier", tmp_path / "new" / f"map.{suffix}")
    assert [path.read_bytes()[: len(start)] for path in (tmp_path / "new").iterdir()] == [start]


def test_nodes_stand_where_the_run_with_that_seed_puts_them():
    more = {"devices.sensor.count": 30}
    network = mecnet.Simulation(mecnet.load("three-tier", more), seed=7).network
    drawn = mecnet.show("three-tier", seed=7, overrides=more)
    np.testing.assert_array_equal(marks(drawn, "o"), network.device_position_m[0])
    np.testing.assert_array_equal(marks(drawn, "s"), network.station_position_m[0, :4])
    np.testing.assert_array_equal(marks(drawn, "^"), network.station_position_m[0, 4:])
    assert len(marks(drawn, "D")) == 6
    nearest = cdist(network.device_position_m[0], network.station_position_m[0, :4]).argmin(axis=1)
    assert drawn.scene.access.tolist() == [[*pair] for pair in enumerate(nearest)]


@pytest.mark.parametrize("width_m", [3, 700, 90_000])
def test_the_scale_is_as_long_as_it_says(width_m):
    place = {"at": [[5e5, 5e6], [5e5 + width_m, 5e6]]}
    figure = mecnet.show("four-macros", overrides={"stations.macro.place": place}).figure
    figure.draw_without_rendering()
    (bar,) = figure.axes[0].artists
    length_m, unit = bar.txt_label.get_text().split()
    ends = figure.axes[0].transData.transform(place["at"])[:, 0]
    pixels = bar.size_bar.get_children()[0].get_window_extent().width
    assert unit == "m"
    assert pixels / np.ptp(ends) * width_m == pytest.approx(float(length_m))


@pytest.mark.parametrize("layout", ["random", "line", "grid", "twice", "one"])
def test_a_cell_holds_the_devices_to_which_its_station_is_nearest(layout):
    rng = np.random.default_rng(1)
    stations_m = 5e6 + {
        "random": rng.uniform(0, 1000, (40, 2)),
        "line": np.outer(range(6), [150, 0]),
        "grid": np.indices((4, 4)).reshape(2, -1).T * 300,
        "twice": np.tile(rng.uniform(0, 1000, (5, 2)), (2, 1)),
        "one": np.zeros((1, 2)),
    }[layout].astype(float)
    devices_m = 5e6 + rng.uniform(-200, 1200, (2000, 2))
    nearest = cdist(devices_m, stations_m).argmin(axis=1)
    cells = cells_of(stations_m, devices_m)
    assert set(nearest) <= set(cells)
    for station, corners_m in cells.items():
        inside = Outline(corners_m).contains_points(devices_m)
        np.testing.assert_array_equal(inside, nearest == station)


@pytest.mark.parametrize("name", bundled("topologies"))
def test_bundled_topologies_are_drawn_without_devices(name, tmp_path):
    texts = svg_texts(mecnet.show(name), tmp_path / "map.svg")
    assert name in texts and not any("device" in text for text in texts)
    assert "device" not in dict(mecnet.graph(name).nodes(data="tier")).values()


def test_a_bare_file_may_place_devices_that_have_no_tasks_yet(tmp_path):
    (tmp_path / "people.csv").write_text("x,y\n10,20\n490,480\n")
    (tmp_path / "town.yaml").write_text(
        "extends: four-macros\n"
        "devices:\n  people: {place: {file: people.csv}}\n  cars: {place: {at: [[400, 0]]}}"
    )
    scene = mecnet.show(tmp_path / "town.yaml").scene
    assert scene.devices_m.tolist() == [[10, 20], [490, 480], [400, 0]]
    assert scene.access[:, 1].tolist() == [0, 3, 1]


def test_a_crowd_is_drawn_whole_and_keeps_a_vector_file_small(tmp_path):
    drawn = mecnet.show("eh-mec", tmp_path / "map.pdf", overrides={"devices.phone.count": 100_000})
    assert len(marks(drawn, "o")) == 100_000
    assert (tmp_path / "map.pdf").stat().st_size < 2e6


def test_many_groups_share_an_entry_of_the_legend():
    drawn = mecnet.show(named([f"n{i}" for i in range(40)]))
    assert "37 devices (37 groups)" in [text.get_text() for text in drawn.figure.legends[0].texts]
    assert len(marks(drawn, "o")) == 37


@pytest.mark.skipif(not (SHARED_DATA / "eua").is_dir(), reason="the EUA data set is not here")
def test_melbourne_is_drawn_from_the_published_files():
    places = {
        "stations.macro.place": {"file": SHARED_DATA / "eua" / "site-optus-melbCBD.csv"},
        "devices.phone.place": {"file": SHARED_DATA / "eua" / "users-melbcbd-generated.csv"},
    }
    drawn = mecnet.show("eh-mec", overrides=places | {"devices.phone.count": None})
    assert [len(marks(drawn, marker)) for marker in "^o"] == [125, 816]


def test_names_stay_text_in_pictures_and_graphs(tmp_path):
    drawn = mecnet.show(named(NAMES), tmp_path / "map.graphml", title="$a$ & <b>")
    texts = svg_texts(drawn, tmp_path / "map.svg")
    assert "$a$ & <b>" in texts
    assert [name for name in NAMES if not any(f"({name})" in text for text in texts)] == []
    groups = nx.read_graphml(tmp_path / "map.graphml").nodes(data="group")
    assert {group for _, group in groups} == set(NAMES)


def test_control_characters_are_spelt_out_since_xml_forbids_them(tmp_path):
    drawn = mecnet.show(named(["a", "b", "c", "x\x1b[0m"]), tmp_path / "map.graphml", title="\0")
    assert {r"1 device (x\x1b[0m)", r"\x00"} <= set(svg_texts(drawn, tmp_path / "map.svg"))
    assert nx.read_graphml(tmp_path / "map.graphml").nodes["device:0"]["group"] == r"x\x1b[0m"


def test_graphml_reads_back_as_the_public_graph(tmp_path):
    out = tmp_path / "net.graphml"
    with pytest.raises(SystemExit, match="0"):
        main(["show", "three-tier", "-o", str(out), "--seed=3", "--set=devices.sensor.count=5"])
    graph = mecnet.graph(mecnet.load("three-tier", {"devices.sensor.count": 5}), seed=3)
    stored = nx.read_graphml(out)
    assert (stored.nodes, stored.adj) == (graph.nodes, graph.adj)


def test_a_notebook_gets_a_picture_or_a_page():
    picture, _ = mecnet.show("eh-mec")._repr_mimebundle_(include=None, exclude=None)
    assert imread(io.BytesIO(picture["image/png"])).std() > 0.02
    page, _ = mecnet.show("eh-mec", interactive=True)._repr_mimebundle_()
    assert page["text/html"].startswith("<iframe srcdoc=")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["eh-mec", "-o", "map.jpeg"], "ends in .png, .svg"),
        (["eh-mec", "-o", "mine.png"], "mine.png exists"),
        (["eh-mec", "-o", "mine.png/map.png"], "cannot write"),
        (["smal-cells", "-o", "map.png"], "did you mean 'small-cells'"),
        (["small-cells", "-o", "map.png", "--set", "stations.small.teir=macro"], "mean 'tier'"),
        (["small-cells", "-o", "map.png", "--set", "devices=3"], "devices: expected a mapping"),
        (["small-cells", "-o", "map.png", "--set", "stations={}", "--seed=-1"], "seed"),
        (["empty.yaml", "-o", "map.png"], "empty.yaml"),
    ],
)
def test_mistakes_get_a_message_and_lose_nothing(arguments, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    before = {"mine.png": "mine", "empty.yaml": "stations: {}"}
    for name, text in before.items():
        (tmp_path / name).write_text(text)
    with pytest.raises(SystemExit, match="2"):
        main(["show", *arguments])
    assert message in capsys.readouterr().err
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == before


def test_a_wire_links_small_stations_that_have_no_radio_to_relay_with():
    wired = {"stations.small.tx_power": None, "stations.macro.backhaul": None}
    drawn = mecnet.show(
        mecnet.load(mecnet.load("three-tier", wired), {"stations.macro.backhaul.rate": "1 Gbit/s"})
    )
    edges = {(a, b) for a, b, kind in drawn.graph.edges(data="kind") if kind == "backhaul"}
    assert len(edges) == 8
    assert edges == {(f"station:{a}", f"station:{b}") for a, b, _ in drawn.scene.backhaul}
