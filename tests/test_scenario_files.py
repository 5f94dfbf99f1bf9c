"""Reading scenarios: units, `extends`, overrides, and what bad input is told."""

import pickle

import pytest

import mecnet
from mecnet.scenario import bundled
from mecnet.scenario.loader import load_with, parse_override
from mecnet.scenario.writer import write_scenario
from tests.generated import generate_spec

PLAIN = """\
slot: 4 ms
slots: 10
devices:
  phone:
    place: {at: [[0, 0]]}
    cpu: 1.5 GHz
    kappa: 1e-27
    tasks:
      probability: 0.5
      size: 1 kB
      cycles_per_bit: 100
cost: {drop: 1}
"""


def load_text(folder, text, name="case.yaml"):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return mecnet.load(folder / name)


def with_set(*assignments, base="eh-mec"):
    return load_with(base, map(parse_override, assignments))


@pytest.mark.parametrize(
    ("key", "text", "value"),
    [
        ("tx_power", "23 dBm", 10**2.3 / 1000),
        ("tx_power", "-10dBW", 0.1),
        ("tx_power", "200 mW", 0.2),
        ("cpu", "1e3 MHz", 1e9),
        ("cpu", "010", 10),
        ("kappa", "1e-27", 1e-27),
        ("harvest.packet", "50 µJ", 5e-5),
        ("battery.capacity", "2 mWh", 7.2),
        ("tasks.size", "12 kB", 96_000),
        ("tasks.size", "1 KiB", 8192),
        ("tasks.size", "2 Mb", 2e6),
        ("tasks.cycles_per_bit", "5900 cycles/byte", 737.5),
        ("tasks.probability", "25 %", 0.25),
        ("tasks.deadline", "1.5 min", 90),
        ("count", "1e2", 100),
    ],
)
def test_quantities_become_si(key, text, value):
    found = with_set(f"devices.phone.{key}={text}").model_dump()["devices"]["phone"]
    for part in key.split("."):
        found = found[part]
    assert found == pytest.approx(value, rel=1e-13)


def test_decibels_per_hertz_and_words_for_false():
    radio = with_set("radio.noise=-170 dBm/Hz", "radio.interference=no").radio
    assert (radio.noise, radio.path_loss.gain_at_1m, radio.interference) == (1e-20, 1e-3, False)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("cpu:", "cpuu:", r"case.yaml:6: devices.phone.cpuu: unknown key; did you mean 'cpu'\?$"),
        ("slots: 10", "slots: 10\nslot: 1", r"case.yaml:3: slot: duplicate key, first on line 1"),
        ("1.5 GHz", "1.5 W", r"case.yaml:6: devices.phone.cpu: expected a frequency.*wrong unit"),
        ("1.5 GHz", "1.5 ghz", "letter case"),
        ("1.5 GHz", "1.5 mHz", "write M for mega"),
        ("1.5 GHz", "1,5 GHz", "decimals with a point"),
        ("1.5 GHz", "-1 GHz", r":6: devices.phone.cpu: expected a value greater.*'-1 GHz'"),
        ("1.5 GHz", ".nan", ":6: devices.phone.cpu: expected a frequency"),
        ("1.5 GHz", "1e999", "finite"),
        ("1.5 GHz", "true", "expected a frequency"),
        ("1.5 GHz", "", ":6: cpu: expected a value"),
        ("4 ms", "1:30", "slot: expected a time"),
        (
            "0.5",
            "1.5",
            ":9: devices.phone.tasks.probability: expected a value less than or equal to 1",
        ),
        ("1 kB", "1 GHz", ":10: devices.phone.tasks.size: expected a size"),
        ("1 kB", "0", ":10: devices.phone.tasks.size: expected a value greater than 0"),
        ("1 kB", "{uniform: [2, 1]}", "size.uniform: expected the lower end first"),
        ("1 kB", "{unifrom: [1, 2]}", "did you mean 'uniform'"),
        ("slots: 10", "slots: 10.5", "whole number"),
        ("slots: 10", "slots: 10\nwarmup: 10", ":3: warmup: expected fewer than"),
        ("slots: 10", "slots: 10\nformat: 2", ":3: format: expected 1"),
        ("    kappa: 1e-27\n", "", ":4: devices.phone.kappa: required key is missing"),
        ("{drop: 1}", "{delay: 1}", ":12: cost: expected `drop` or `drop_per_bit`"),
        (
            "[[0, 0]]}",
            "[[0, 0]]}\n    count: 2",
            ":6: devices.phone.count: is 2, but `place` gives 1",
        ),
        ("[[0, 0]]", "[[0]]", "place.at.0: expected at least 2 values"),
        ("at: [[0, 0]]", "file: nowhere.csv", ":5: devices.phone.place.file: cannot read"),
        ("at: [[0, 0]]}", "around: fone, distance: 1}\n    count: 1", "did you mean 'phone'"),
        ("at: [[0, 0]]}", "around: phone, distance: 1}\n    count: 1", "a cycle"),
        ("slots: 10", "slots: 10\nextends: eh-mek", r":3: extends: .*did you mean 'eh-mec'"),
        ("  phone:", "\tphone:", ":4: not valid YAML"),
        ("slots: 10", "slots: !!python/name:os.system x", "tag .* is not supported"),
        ("slots: 10", "slots: " + "[" * 50, "nested deeper"),
        (PLAIN, "# only a comment", "found nothing"),
        (PLAIN, "- 1", "expected a mapping"),
    ],
    ids=lambda value: value[:24],
)
def test_bad_input_names_file_line_key_and_cause(tmp_path, old, new, message):
    with pytest.raises(mecnet.ScenarioError, match=message):
        load_text(tmp_path, PLAIN.replace(old, new))


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("slots", "expected KEY=VALUE"),
        ("slotts=3", "^--set slotts=3: slotts: unknown key; did you mean 'slots'"),
        ("devices.phoen.count=3", r"no such group; did you mean 'phone'\?$"),
        ("devices.phone.batery=null", "did you mean 'battery'"),
        ("devices.phone.battery=null", "harvest: needs a `battery`"),
        ("stations.macro.place.at.4=[0, 0]", "expected an index below 4"),
        ("stations.macro.place.file=none.csv", "place.file: cannot read"),
        ("agents={'my.py:A': {}}", "a plain label"),
        ("stations.macro.tier=femto", "expected 'small' or 'macro'"),
    ],
)
def test_bad_overrides_name_themselves(assignment, message):
    with pytest.raises(mecnet.ScenarioError, match=message):
        with_set(assignment)


def test_aliases_work_but_cannot_explode(tmp_path):
    shared = PLAIN.replace("  phone:", "  phone: &base").replace(
        "cost:", "  big: {<<: *base, cpu: 2 GHz}\ncost:"
    )
    big = load_text(tmp_path, shared).devices["big"]
    assert (big.cpu, big.kappa) == (2e9, 1e-27)
    bomb = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
    with pytest.raises(mecnet.ScenarioError, match="aliases expanded"):
        load_text(tmp_path, bomb)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_from_windows_read_the_same(tmp_path, encoding):
    saved = PLAIN.replace("\n", "\r\n").encode(encoding)
    assert load_text(tmp_path, saved) == load_text(tmp_path, PLAIN)


def test_extends_merges_deeply_but_replaces_a_place(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts" / "spots.csv").write_text("x,y\n1,2\n3,4\n")
    (tmp_path / "parts" / "spots.yaml").write_text("stations: {macro: {place: {file: spots.csv}}}")
    text = (
        "extends: [eh-mec, parts/spots.yaml]\ndevices: {phone: {tasks: {size: 5, deadline: null}}}"
    )
    scenario = load_text(tmp_path, text)
    tasks, macro = scenario.devices["phone"].tasks, scenario.stations["macro"]
    assert (tasks.size.low, tasks.size.high, tasks.deadline, tasks.probability) == (5, 5, None, 0.6)
    assert (macro.size, macro.place.at, macro.server.cpu) == (2, None, 1e10)


def test_an_error_in_an_extended_file_points_there(tmp_path):
    (tmp_path / "base.yaml").write_text(PLAIN.replace("0.5", "2"))
    with pytest.raises(mecnet.ScenarioError, match=r"base.yaml:9: "):
        load_text(tmp_path, "extends: base.yaml\nslots: 5")


def test_an_extends_cycle_is_named(tmp_path):
    (tmp_path / "other.yaml").write_text("extends: case.yaml")
    with pytest.raises(mecnet.ScenarioError, match=r"other.yaml:1: extends: a cycle: case.yaml → "):
        load_text(tmp_path, "extends: other.yaml")


def test_overrides_reach_any_key_and_leave_the_original():
    base = mecnet.load("eh-mec")
    changed = mecnet.load(
        base, {"devices.phone.place.distance": "5 m", "stations.macro.place.at.1": (7, 8)}
    )
    assert changed.devices["phone"].place.distance.mean == 5
    assert changed.stations["macro"].place.at[:2] == ((0, 0), (7, 8))
    assert base == mecnet.load("eh-mec") != changed


def test_a_scenario_is_immutable_and_can_be_pickled():
    scenario = mecnet.load("lodco")
    with pytest.raises(ValueError, match="frozen"):
        scenario.slots = 1
    with pytest.raises(TypeError, match="cannot change"):
        scenario.agents["greedy"]["max_energy"] = 1
    assert pickle.loads(pickle.dumps(scenario)) == scenario


@pytest.mark.parametrize("source", [*bundled("scenarios"), *range(20)])
def test_a_written_scenario_reads_back_equal(tmp_path, source):
    scenario = mecnet.load(generate_spec(source) if isinstance(source, int) else source)
    write_scenario(scenario, tmp_path / "again.yaml")
    assert mecnet.load(tmp_path / "again.yaml") == scenario


@pytest.mark.parametrize("name", ["1e3", "no", "null", "a.b: <c> & 5%", "010"])
def test_odd_group_names_survive(tmp_path, name):
    scenario = load_text(tmp_path, PLAIN.replace("phone", f'"{name}"'))
    write_scenario(mecnet.load(scenario, {f"devices.{name}.cpu": 7}), tmp_path / "again.yaml")
    assert {key: g.cpu for key, g in mecnet.load(tmp_path / "again.yaml").devices.items()} == {
        name: 7
    }
