"""Files in the shapes that the field publishes: read rightly, or refused with the key to write."""

from xml.etree import ElementTree

import numpy as np
import pytest

import mecnet
from tests.support import SHARED_DATA, one_cell, spy_on

KEYS = {"power": "phone__harvest", "tasks": "phone__tasks__arrivals", "moves": "phone__mobility"}


@pytest.fixture
def load(tmp_path):
    def load(kind, text, overrides=None, **keys):
        (file := tmp_path / "data.txt").write_text(text.replace(" / ", "\n"))
        section = {"model": "trace", "file": file, **keys}
        others = {"slot": 1, "slots": 1, "phone__battery": {"capacity": 1}} | (overrides or {})
        return one_cell(**{KEYS[kind]: section}, **others)

    return load


def path_of(scenario):
    return scenario.devices["phone"].path


def track(rng, rows, offset_m=0.0):
    return offset_m + np.cumsum(rng.normal(1, 0.3, (rows, 2)), axis=0)


@pytest.mark.parametrize("label", [lambda n: n + 17, lambda n: f"bus-{n}"])
@pytest.mark.parametrize("arrangement", ["interleaved", "one after another", "same times"])
def test_devices_under_any_title_are_never_merged(load, label, arrangement):
    rng, rows = np.random.default_rng(0), []
    for n in range(3):
        first_s = {"interleaved": 0.3 * n, "one after another": 500 * n}.get(arrangement, 0)
        points = enumerate(track(rng, 30, 200.0 * n))
        rows += [f"{label(n)},{first_s + t},{x:.2f},{y:.2f}" for t, (x, y) in points]
    text = "\n".join(["Kennung,time,x,y", *rows])
    with pytest.raises(mecnet.ScenarioError, match=r"columns: \{device: .*'Kennung', 'time'"):
        load("moves", text)
    assert path_of(load("moves", text, columns={"device": "kennung"})).first.tolist() == [
        0,
        30,
        60,
        90,
    ]


def test_a_track_id_names_devices(load):
    text = "track_id,t,lat,lon / 1,0,9,7 / 2,0.4,9.05,7.05 / 1,1,9.0001,7 / 2,1.4,9.0501,7.05"
    spy = spy_on(load("moves", text, {"slot": 0.2, "slots": 8}), "fixed")
    assert np.ptp(spy.series("y_m")[:, 0], axis=0) == pytest.approx([11.06, 11.06], abs=0.01)


def test_a_device_that_jumps_kilometres_is_refused_unless_it_is_meant(load):
    text = "time,x,y / 0,0,0 / 1,6000,0 / 2,1,0"
    with pytest.raises(mecnet.ScenarioError, match=r"data.txt:3: one device would jump 6 km"):
        load("moves", text)
    assert len(path_of(load("moves", text, columns={"device": None})).time_s) == 3


@pytest.mark.parametrize("seed", range(10))
def test_an_ordinary_track_with_spare_columns_loads_unasked(load, seed):
    rng = np.random.default_rng(seed)
    count = int(rng.choice([3, 12, 400]))
    heights = 200 + np.cumsum(rng.integers(-1, 2, count))
    rows = [
        f"{t},{x:.1f},{y:.1f},{rng.integers(4, 7)},{heights[t]},{rng.random():.2f},walk"
        for t, (x, y) in enumerate(track(rng, count))
    ]
    scenario = load("moves", "\n".join(["time,x,y,speed,elevation,hdop,mode", *rows]))
    assert path_of(scenario).first.tolist() == [0, count]


def test_degrees_under_x_and_y_need_a_key(load):
    text = "X;Y;t / 8,540012;47,370034;0 / 8,550055;47,375011;600 / 8,560021;47,380047;1200"
    with pytest.raises(mecnet.ScenarioError, match=r"columns: \{longitude: 'X', latitude: 'Y'"):
        load("moves", text)
    keys = {"columns": {"longitude": "X", "latitude": "Y"}}
    spy = spy_on(load("moves", text, {"slot": 1200, "slots": 2}, **keys), "fixed")
    assert np.hypot(*(np.ptp(spy.series(axis)) for axis in ("x_m", "y_m"))) == pytest.approx(
        1877, 0.01
    )


@pytest.mark.parametrize(
    ("titles", "work", "keys"),
    [
        ("cycles_per_bit,deadline,weight", (100, 3000), {}),
        ("Cycles (Mcycles),Deadline [s],WEIGHT", (10, 300), {}),
        (
            "Load,Budget,Prio",
            (0.01, 0.3),
            {"cycles": {"column": "Load", "unit": "Gcycles"}, "deadline": 4, "weight": "Prio"},
        ),
    ],
)
def test_tasks_carry_their_own_work_deadline_and_weight(load, titles, work, keys):
    text = f"time,size,{titles} / 0.1,1e5,{work[0]},0.5,4 / 0.2,1e5,{work[1]},0.05,2"
    world = {"slot": 0.1, "slots": 9, "cost__energy": 0, "phone__tasks__cycles_per_bit": None}
    if keys:
        with pytest.raises(mecnet.ScenarioError, match="'Load' may be the cycles or the deadline"):
            load("tasks", text, world)
    tasks = mecnet.run(load("tasks", text, world, columns=keys), "fixed", tasks=True).tasks
    assert tasks.delay_s.tolist() == pytest.approx([0.01, 0.05])
    assert tasks.outcome.tolist() == ["completed", "dropped"]
    assert tasks.cost.tolist() == pytest.approx([4 * 0.01, 2 * 0.05 + 1])
    assert tasks.cycles_per_bit.tolist() == pytest.approx([100, 3000])


@pytest.mark.parametrize(
    "rows",
    [
        "0,0.5 / 10,10.25 / 20,21",
        "100,100.5 / 100.5,100.75 / 100.25,101.25",
        "1718949600000,1718949600500 / 1718949600000,1718949600250 / 1718949600000,1718949601000",
    ],
)
def test_deadlines_on_the_clock_of_the_arrivals_are_not_taken_for_durations(load, rows):
    with pytest.raises(mecnet.ScenarioError, match=r"columns: \{due: 'deadline'"):
        load("tasks", f"time,deadline / {rows}")
    scenario = load("tasks", f"time,deadline / {rows}", columns={"due": "deadline"})
    assert sorted(scenario.devices["phone"].tasks.trace.deadline) == [0.25, 0.5, 1]


@pytest.mark.parametrize(
    "text", ["time_ms,due / 1000,3000", "time,due / 2024-06-21 23:59:59,2024-06-22 00:00:01"]
)
def test_due_is_spelt_as_time_is(load, text):
    assert load("tasks", text).devices["phone"].tasks.trace.deadline.tolist() == [2]


@pytest.mark.parametrize(
    ("kind", "text", "keys", "message"),
    [
        ("tasks", "time_ms,deadline / 0,500", {}, "`time` has a unit and 'deadline' has none"),
        ("tasks", "time,prio / 0,2 / 1,1 / 2,3", {}, "'prio' may be the .*weight"),
        ("power", "t,P_kW_ac / 0,1 / 1,1", {"columns": {"power": 2}}, "seems to hold a unit"),
        ("power", "T,P / s,kW / 0,1 / 1,1", {"columns": {"time": 1, "power": 2}}, "hold a unit"),
        ("moves", "time,x,y / 100,0,0", {"interval": 1}, "it has times"),
        (
            "power",
            "t,p,panel / " + " / ".join(f"{t},{t * 7 % 5},{t % 2}" for t in range(30)),
            {},
            "'panel' may be the device",
        ),
    ],
)
def test_what_would_be_misread_is_refused(load, kind, text, keys, message):
    with pytest.raises(mecnet.ScenarioError, match=message):
        load(kind, text, **keys)


def test_a_status_that_lasts_names_no_devices(load):
    rows = (f"{t},{max(t - 20, 0)},{'OK' if t > 20 else 'Night'}" for t in range(60))
    assert load("power", " / ".join(["t,p,status", *rows])).devices["phone"].harvest.table


def test_parts_of_one_series_are_joined_in_order_if_asked(tmp_path):
    for day in (1, 2, 10):
        (tmp_path / f"p{day}.csv").write_text(f"t,power\n{day},{day}\n{day}.5,0\n")
    (tmp_path / "p3.csv").touch()

    def power_w(**keys):
        harvest = {"model": "trace", "file": tmp_path, **keys}
        scenario = one_cell(phone__battery={"capacity": 1}, phone__harvest=harvest)
        return scenario.devices["phone"].harvest.table.power_w[::2, 0].tolist()

    with pytest.raises(mecnet.ScenarioError, match="their times lie apart"):
        power_w()
    assert power_w(columns={"device": None, "time": None}, interval=1) == [1, 2, 10]


def test_ids_within_files_count_before_the_files_names(tmp_path):
    (tmp_path / "a.csv").write_text("t,track_id,x,y\n0,1,0,0\n1,1,9,0\n2,2,9,900\n3,2,0,900\n")
    (tmp_path / "b.csv").write_text("t,track_id,x,y\n0,3,0,0\n")
    scenario = one_cell(phone__place=None, phone__mobility={"model": "trace", "file": tmp_path})
    assert path_of(scenario).devices == ("1", "2", "3")


def test_a_spare_label_matters_only_where_there_are_classes(load):
    text, classes = "time,device,App / 0,0,a / 1,0,a", {"phone__tasks__classes": {"a": {}, "b": {}}}
    load("tasks", text)
    with pytest.raises(mecnet.ScenarioError, match="'App' may be the class"):
        load("tasks", text, classes)
    assert load("tasks", text, classes, columns={"class": "App"}).workload("phone").share[0] == 1


@pytest.mark.parametrize("title", ["DateTime", "date_time", "Date/Time", "Date and Time"])
def test_titles_of_dates(load, title):
    scenario = load("power", f"{title},Power / 2023-04-18 10:00,0.2 / 2023-04-18 11:00,0.3")
    assert scenario.devices["phone"].harvest.table.power_w.tolist() == [[0.2], [0.3]]


@pytest.mark.parametrize(
    ("kind", "text", "told", "keys", "expected"),
    [
        (
            "tasks",
            "Job,Made,Payload KiB / j0,200,4 / j1,900,7",
            r"'Job', 'Made', 'Payload KiB'.*`columns: \{time: TITLE\}`",
            {"columns": {"time": {"column": "Made", "unit": "ms"}}},
            {"time_s": [0.2, 0.9], "size": [4 * 8192, 7 * 8192]},
        ),
        (
            "moves",
            "4,2021-03-15 08:00:00,16.37,48.2 / 4,2021-03-15 08:05:00,16.38,48.205",
            r"no titles; its first row is '4'.*time: POSITION",
            {"columns": {"device": 1, "time": 2, "longitude": 3, "latitude": 4}},
            {"time_s": [0, 300], "points": [[48.2, 16.37], [48.205, 16.38]], "devices": ["4"]},
        ),
        (
            "power",
            "time,Roof,Yard / 0,1,2 / 5,3,4",
            r"'Roof', 'Yard'.*\{power: TITLE\}",
            {"columns": {"power": {"column": "Yard", "unit": "mW"}}},
            {"power_w": [[0.002], [0.004]]},
        ),
        (
            "moves",
            "Latitude,Longitude / 1,2 / 1.001,2 / 1.002,2",
            "or an `interval`",
            {"interval": "10 s"},
            {"time_s": [0, 10, 20], "first": [0, 3]},
        ),
        (
            "moves",
            "Log 1.0 / 0,2,255,My Track,0 / 39.9,116.3,0,2008-10-23,02:53:04 / "
            "39.901,116.3,0,2008-10-23,02:53:10",
            "expected a header row",
            {"skip": 2, "columns": {"latitude": 1, "longitude": 2, "date": 4, "time": 5}},
            {"time_s": [0, 6]},
        ),
    ],
)
def test_a_refusal_shows_the_key_that_reads_the_file(
    load, tmp_path, kind, text, told, keys, expected
):
    with pytest.raises(mecnet.ScenarioError, match=told):
        load(kind, text)
    scenario = load(kind, text, **keys)
    (table,) = (each.table for each in scenario.sections.values() if getattr(each, "table", None))
    assert {name: np.array(getattr(table, name)).tolist() for name in expected} == expected
    first = mecnet.run(scenario, "fixed", out=tmp_path / "out")
    again = mecnet.run(tmp_path / "out" / "scenario.yaml")
    assert again.summary["cost_per_slot"] == first.summary["cost_per_slot"]
    assert table in [getattr(each, "table", None) for each in again.scenario.sections.values()]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"tme": "t"}, "no role named 'tme' here; did you mean 'time'"),
        ({"time": "when"}, r"has the titles 't', 'x', 'y'"),
        ({"x": "x", "latitude": "y"}, "x and latitude do not go together"),
        ({"date": "day"}, "with the columns time and date and x and y, or date and x and y"),
        ({"time": 0}, "a position from 1"),
        ({"time": None}, "or an `interval`"),
        ({"x": {"column": "x", "unit": "kg"}}, "unknown unit 'kg'"),
    ],
)
def test_mistakes_in_columns_are_named(load, columns, message):
    with pytest.raises(mecnet.ScenarioError, match=message):
        load("moves", "t,x,y / 0,0,0 / 1,9,9", columns=columns)


def test_null_in_columns_survives_an_override(load):
    scenario = load("moves", "t,x,y,who / 0,0,0,a / 1,9,9,b", columns={"device": "who"})
    assert mecnet.load(scenario, {"devices.phone.mobility.columns.device": None}).device_count == 1


@pytest.mark.parametrize("file", ["[cars/a.csv, cars/b.csv]", "cars/*.csv", "cars"])
def test_a_file_for_each_device(tmp_path, file):
    (tmp_path / "cars").mkdir()
    (tmp_path / "cars" / "a.csv").write_text("time,x,y\n0,0,5\n2,20,5\n")
    (tmp_path / "cars" / "b.csv").write_text("Y;X;Time\n9;9;1\n30;9;2\n")
    (tmp_path / "cars" / ".DS_Store").write_bytes(b"\0")
    mobility = f"{{model: trace, file: '{file}'}}".replace("'[", "[").replace("]'", "]")
    text = f"extends: eh-mec\ndevices: {{phone: {{count: null, mobility: {mobility}}}}}"
    (tmp_path / "s.yaml").write_text(text)
    path = path_of(mecnet.load(tmp_path / "s.yaml"))
    assert (path.devices, path.points.tolist()) == (("a", "b"), [[0, 5], [20, 5], [9, 9], [9, 30]])


@pytest.mark.parametrize(
    "text",
    [
        '<?xml version="1.0"?> / <!-- made up --> / <fcd-export><timestep time="0.00"/> / '
        '<timestep time="1.00"><vehicle id="v" x="10" y="5" speed="2"/></timestep> / '
        '<timestep time="2.00"><vehicle id="v" x="12" y="5"/><person id="v" x="1" y="2"/>'
        "</timestep></fcd-export>",
        "timestep_time;vehicle_id;vehicle_x;vehicle_y;vehicle_speed;person_id;person_x;person_y / "
        "0.00;;;;;;; / 1.00;v;10.00;5.00;2.00;;; / 2.00;v;12.00;5.00;2.00;;; / "
        "2.00;;;;;v;1.00;2.00",
    ],
)
def test_sumos_floating_car_data(load, text):
    path = path_of(load("moves", text))
    assert (path.devices, path.time_s.tolist()) == (("v", "person v"), [1, 2, 2])
    assert path.points.tolist() == [[10, 5], [12, 5], [1, 2]]


@pytest.mark.skipif(not (SHARED_DATA / "sumo").exists(), reason="needs a trace from SUMO itself")
def test_the_vehicles_of_a_real_sumo_trace_have_tasks_while_they_are_on_the_road(load):
    text, seen_s = (SHARED_DATA / "sumo" / "sumoTrace.xml").read_text(), {}
    for step in ElementTree.fromstring(text):
        for vehicle in step:
            seen_s.setdefault(vehicle.get("id"), []).append(float(step.get("time")))
    arrived = mecnet.run(load("moves", text, {"slots": 200}), "fixed").summary["arrived"]
    assert arrived == sum(np.ptp(own) + 1 for own in seen_s.values()) > 500


def test_ns2_nodes_turn_on_their_way_and_last_for_ever(load):
    text = (
        "# a remark / $node_(0) set X_ 10.0 / $node_(0) set Y_ 5 / $node_(0) set Z_ 0 / "
        '$ns_ at 3.0 "$node_(0) setdest 40 15 5" / $god_ set-dist 0 1 2 / '
        '$ns_ at 0.0 "$node_(0) setdest 110.0 5.0 10.0" / $node_(1) set X_ 1 / $node_(1) set Y_ 1'
    )
    spy = spy_on(load("moves", text, {"slots": 8}), "fixed")
    assert spy.series("x_m")[:, 0, 0] == pytest.approx([10, 20, 30, 40, 40, 40, 40, 40])
    assert spy.series("y_m")[:, 0, 0] == pytest.approx([5, 5, 5, 5, 10, 15, 15, 15])
    assert spy.result.summary["arrived"] == 16
    with pytest.raises(mecnet.ScenarioError, match=r"data\.txt:2: expected `\$node_"):
        load("moves", '$node_(0) set X_ 1 / $ns_ at 1 "$node_(0) setdest 4 x 1"')


def test_a_traced_device_exists_from_its_first_row_to_its_last(load, tmp_path):
    text = "time,id,x,y / 0,a,0,5 / 4,a,60,5 / 15,b,0,5 / 19,b,60,5"
    world = {"slots": 20, "phone__harvest": {"model": "constant", "power": 0.001}}
    spy = spy_on(load("moves", text, world), "fixed", out=tmp_path / "out")
    assert spy.result.summary["arrived"] == spy.series("present").sum() == 10
    assert spy.result.summary["harvested_j"] == pytest.approx(10 * 0.001)
    assert mecnet.run(load("moves", text, world, stay=True), "fixed").summary["arrived"] == 40


def test_what_a_device_leaves_behind_is_dropped_for_coverage(load):
    slow = {"slots": 9, "phone__tasks__cycles_per_bit": 1e6, "phone__battery": None}
    tasks = mecnet.run(load("moves", "t,x,y / 0,0,5 / 2,9,5", slow), "fixed", tasks=True).tasks
    assert (tasks.reason.tolist(), set(tasks.finished_s)) == (["coverage"] * 3, {3.0})


def test_check_notices_devices_far_from_every_station():
    at = [[100, 0], [386e3, 0], [0, 5e5], [-4e5, 0]]
    messages = [each.message for each in mecnet.check(one_cell(phone__place={"at": at}))]
    assert any("3 of 4 devices are at least 380 km from any station" in m for m in messages)
