"""Traces of power, tasks and movement, saved in the ways that people save them."""

import pickle
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from mecnet.datafiles import power, table, tasks
from mecnet.datafiles.dates import offset_s
from mecnet.datafiles.movement import read_move_trace
from mecnet.datafiles.positions import read_positions
from mecnet.datafiles.power import read_power_trace
from mecnet.datafiles.source import Source
from mecnet.errors import ScenarioError

MOMENTS = [datetime(2024, 8, 2, 0, 5), datetime(2024, 8, 2, 12), datetime(2024, 10, 21, 18, 30)]


def read_task_trace(source):
    return tasks.read_task_trace(source)[0]


@pytest.fixture
def saved(tmp_path):
    def save(text, **keys):
        (tmp_path / "t.csv").write_bytes(text.encode("utf-8", "surrogateescape"))
        return Source([tmp_path / "t.csv"], **keys)

    return save


@pytest.mark.parametrize(
    "text",
    [
        "time,power\n0,0.0015\n90,1.25\n",
        "\ufeffsep=;\r\nRoof, time;\r\n\r\nTIME (MIN);Power [mW];\r\n1,5;1250;\r\n;;\r\n0;1,5",
        'timeMs,time_zone,power_uw,note\n0,x,1500,"two\nlines"\n"90,000.0",x,"1,250,000"\n',
        "# time power\n  0   1.5e-3\n 90   1.25  \n",
        'time, power, note\n0, 0.0015, "a, b"\ntime, power, note\n90, 1.25,,,\n90, 1.25\n',
        "t\tPower in mW\r0\t1.5\r90\t1 250\r",
    ],
)
def test_tables_as_people_save_them(saved, text):
    trace = read_power_trace(saved(text))
    assert (trace.time_s.tolist(), trace.began) == ([0, 90, 180], None)
    assert trace.power_w.tolist() == [[0.0015], [1.25]]


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%S.%f", "%Y/%m/%d %H:%M", "%Y%m%dT%H%M%S"),
        *("%Y%m%d%H%M", "%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M:%S %p", "%m/%d/%y %H:%M"),
        *("%d.%m.%Y %H:%M", "%d.%m.%y %H.%M", "%d-%b-%y %H:%M", "%B %d, %Y at %I:%M%p"),
        *("%a %b %d %H:%M:%S %Y", "%H:%M %d/%m/%Y", "%Y %B %d %H:%M", "%Y-%m-%d %H:%M CEST"),
        *("%d.%m.%Y;%H:%M:%S", "%m/%d/%Y;%I:%M %p", "%Y%m%d;%H:%M", "%Y-%m-%d 00:00:00;%H:%M"),
    ],
)
def test_dates_in_any_spelling(saved, spelling):
    header = "Date;Time;size" if ";" in spelling else "timestamp;size"
    rows = "".join(f"{moment:{spelling}};1\n" for moment in reversed(MOMENTS))
    trace = read_task_trace(saved(f"{header}\n{rows}"))
    assert [trace.began + timedelta(seconds=s) for s in trace.time_s] == MOMENTS


@pytest.mark.parametrize(
    "text",
    [
        "time\n2024-10-27T02:30:00+02:00\n2024-10-27T02:30:00.1+01:00",
        "time\n2024-10-27 00:30Z\n2024-10-26 20:30:00.1 -0500",
        "time (UTC)\n2024-10-27 00:30\n2024-10-27 01:30:00.1",
        "time\n1729989000\n1729992600.1",
        "timestamp\n1729989000000\n1729992600100",
        "time_ns\n1729989000000000000\n1729992600100000000",
    ],
)
def test_zones_and_unix_times_count_real_seconds(saved, text):
    trace = read_task_trace(saved(text))
    assert trace.time_s.tolist() == [0, 3600.1]
    assert trace.began == datetime(2024, 10, 27, 0, 30, tzinfo=UTC)


def test_clock_times_run_through_midnight(saved):
    trace = read_power_trace(saved("time,power\n11 PM,1\n11:30 PM,2\n12:00 AM,3\n"))
    assert trace.time_s.tolist() == [0, 1800, 3600, 5400]
    assert offset_s(trace, "00:15") == 4500


@pytest.mark.parametrize(("dates", "days"), [("day_first", 1), ("month_first", 31)])
def test_the_option_settles_open_dates(saved, dates, days):
    trace = read_task_trace(saved("date\n01/02/2023\n02/02/2023\n", dates=dates))
    assert trace.time_s.tolist() == [0, 86400 * days]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,power\n01/02/2024,1\n02/02/2024,1", "t.csv:2: .*`dates: day_first`"),
        ("time,power\n13/02/2024,1\n02/14/2024,1", "t.csv:3: .*month first, but line 2"),
        ("time,power\n24-06-21,1\n24-06-22,1", "t.csv:2: .*year in full"),
        ("time,power\n2023-02-28,1\n2023-02-29,1", "t.csv:3: .*is no date"),
        ("time,power\n2024-06-21 06:00Z,1\n2024-06-21 07:00,1", "t.csv:3: .*time zone"),
        ("time,power\n2024-10-27 02:00,0\n2024-10-27 02:00,0", "t.csv:3: .*repeats an hour"),
        ("time,power\n2024-10-27 02:50,1\n2024-10-27 02:10,1", "t.csv:3: .*repeats an hour"),
        ("time,power\n06:00,1\n18:00,1\n07:00,1\n08:00,1\n09:00,1", "t.csv:4: .*day is unclear"),
        ("time,power\n45464.25,1\n45464.5,1", "t.csv:2: .*count of days"),
        ("time,power\n1729989000,1\n0,1\n1729989001,1", "t.csv:3: .*no Unix time"),
        ("date,time\n2024-06-21,6\n2024-06-22,6", "columns time and power"),
        ("date,time,power\n2024-06-21,6,1\n2024-06-22,7,1", "t.csv:2: .*clock time"),
        ("time,power\n0,1\n\n1,1\n0,2", "t.csv:5: the same time as line 2"),
        ('time,power\n0,"1,250"\n1,3', "t.csv:2: power: '1,250' may be"),
        ("time\tpower\n0,5\t1.250\n1\t3", "t.csv:2: power: '1.250' may be"),
        ("title\ntime,power (hp)\n0,1\n1,1", "t.csv:2: .*unknown unit 'hp'"),
        ("time_ticks,power\n0,1\n1,1", "t.csv:1: .*unknown unit 'ticks'"),
        ("TIME,POWER_MW\n0,1\n1,1", "milli or mega"),
        ("time,power\n0,-30\n1,1", "t.csv:2: .*dBm"),
        ("time,power\n0,1", "t.csv:2: .*add a second row"),
        ('time,power,note\n0,1,\n1,1,"open\n2,1,\n', "t.csv:3: .*quote left open"),
        ('time,power,note\n0,1,"a\nb"\n1,,\n', "t.csv:4: power: expected a number"),
        ("time,node,power\n0,Roof,1\n1,roof,1", "t.csv:3: .*'roof' is nearly 'Roof'"),
        ("time,node,power\n0,3.5E+14,1\n1,3.5E+14,1", "t.csv:2: .*rounded"),
        ("# mecnet format=2\ntime,power\n0,1\n1,1", "later mecnet"),
    ],
)
def test_unclear_files_name_row_cause_and_fix(saved, text, message):
    with pytest.raises(ScenarioError, match=message):
        read_power_trace(saved(text))


def test_each_series_keeps_its_own_energy(saved):
    trace = read_power_trace(saved("time,node,power (dBm)\n0,b,30\n1,a,40\n10,b,20\n4,a,30\n"))
    assert (trace.devices, trace.time_s.tolist()) == (("b", "a"), [0, 1, 4, 7, 10, 20])
    assert np.diff(trace.time_s) @ trace.power_w == pytest.approx([10 + 1, 30 + 3])


@pytest.mark.parametrize(
    ("title", "bits"), [("size", 2), ("Bytes", 16), ("SIZE_KB", 16e3), ("size (mbit)", 2e6)]
)
def test_tasks_are_sorted_and_numbered(saved, title, bits):
    trace = read_task_trace(saved(f"time_ms,user,{title},class\n300,10,1,a\n100,9.0,2,b\n"))
    assert (trace.time_s.tolist(), trace.size.tolist()) == ([0.1, 0.3], [bits, bits / 2])
    assert (trace.devices, trace.device.tolist()) == (("9", "10"), [0, 1])
    assert [trace.kinds[kind] for kind in trace.kind] == ["b", "a"]


def test_optional_task_columns(saved):
    trace = read_task_trace(saved("id,time\n1,5\n2,5\n"))
    assert (trace.size, trace.devices, trace.kinds) == (None, (), ())
    assert trace.device.tolist() == trace.kind.tolist() == [0, 0]
    with pytest.raises(ScenarioError, match="bits or bytes"):
        read_task_trace(saved("time,size_kb\n1,5\n"))


def test_moves_are_sorted_by_device_then_time(saved):
    trace = read_move_trace(saved("id,time,x_km,y\nb,9,1,2\na,5,3,4\nb,2,5,6\nb,9,1,2\n"))
    assert (trace.devices, trace.first.tolist()) == (("b", "a"), [0, 2, 3])
    assert trace.time_s.tolist() == [2, 9, 5]
    assert trace.points.tolist() == [[5000, 6], [1000, 2], [3000, 4]]
    with pytest.raises(ScenarioError, match=r"t.csv:3: .*line 2, with another position"):
        read_move_trace(saved("device,time,x,y\na,1,1,2\na,1,1,3\n"))
    with pytest.raises(ScenarioError, match=r"t.csv:2: .*swapped"):
        read_move_trace(saved("time,lat,lon\n0,144.9,-37.8\n"))


@pytest.mark.parametrize("start", ["2024-01-01 06:00", "01-01 06:00", "Jan 1 6 AM", "06:00"])
def test_a_start_is_found(saved, start):
    trace = read_power_trace(saved("time,power\n2023-12-31 12:00,1\n2024-01-01 12:00,1\n"))
    assert offset_s(trace, start) == 18 * 3600


@pytest.mark.parametrize(
    ("time", "start", "message"),
    [
        ("2024-06-21", "2023-06-21", "outside the file, which runs from 2024-06-21 00:00"),
        ("2024-06-21", "06/07 12:00", "day or the month"),
        ("2024-06-21", "noon", "expected a start"),
        ("06:00", "Jun 21", "only clock times"),
        ("5", "Jun 21", "no dates"),
    ],
)
def test_a_start_that_is_not_in_the_file(saved, time, start, message):
    with pytest.raises(ValueError, match=message):
        offset_s(read_task_trace(saved(f"time\n{time}\n")), start)


@pytest.mark.parametrize(
    "read", [read_positions, read_power_trace, read_task_trace, read_move_trace]
)
@pytest.mark.parametrize("first_s", [0, 1.7e9])
def test_copies_and_pickles_are_exact(saved, tmp_path, read, first_s):
    rng = np.random.default_rng(0)
    names = ['"a, ""b"""', "caf\udce9", "Total", "# 7"]
    rows = "".join(
        f"{first_s + t},{rng.choice(names)},{rng.choice(names)},{rng.integers(3)},{s},{x},{y}\n"
        for t, s, x, y in rng.random((60, 4)) * 99
    )
    unused = dict.fromkeys(("cycles", "deadline", "weight") if read is read_task_trace else ())
    value = read(saved("time,device,class,power_mW,size_kB,x,y\n" + rows, columns=unused))
    value.write(tmp_path / "copy.csv")
    for again in (read(Source([tmp_path / "copy.csv"])), pickle.loads(pickle.dumps(value))):
        assert again == value
        assert not any(a.flags.writeable for a in vars(again).values() if isinstance(a, np.ndarray))
    assert read(saved("time,device,class,power_W,size_B,x_km,y\n" + rows, columns=unused)) != value


def test_limits(saved, monkeypatch):
    monkeypatch.setattr(table, "MAX_MEGABYTES", 1)
    monkeypatch.setattr(table, "MAX_LINES", 100)
    monkeypatch.setattr(power, "MAX_POWER_VALUES", 5)
    for text, message in [
        ("0" * 1_000_001, "limit of 1 MB"),
        ("time,power\n" + "0" * 100_001, "t.csv:2: longer than the limit"),
        ("time,power" + "\n" * 101, "limit of 100 lines"),
        ("time,power" + "," * 999, "t.csv:1: more than the limit of 1000 columns"),
        ("time,node,power\n0,a,1\n1,a,1\n2,b,1\n3,b,1", "limit of 5 values"),
    ]:
        with pytest.raises(ScenarioError, match=message):
            read_power_trace(saved(text))


def test_a_scenario_without_files_loads_without_pandas():
    code = "import sys, mecnet; mecnet.load('city'); assert 'pandas' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
