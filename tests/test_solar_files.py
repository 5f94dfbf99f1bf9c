"""Weather files: each format's hours land where the sun was."""

import csv
import sys
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest

from mecnet.datafiles.dates import offset_s
from mecnet.datafiles.power import read_power_trace
from mecnet.datafiles.source import Source
from mecnet.datafiles.weather import read_solar
from mecnet.errors import ScenarioError, UserError

pvlib = pytest.importorskip("pvlib")
GREENSBORO = Path(pvlib.__file__).parent / "data" / "723170TYA.CSV"

# From 28 February to 1 March, stitched from a leap year and another.
HOURS = [
    day + timedelta(hours=h)
    for day in (datetime(1988, 2, 28), datetime(1995, 3, 1))
    for h in range(24)
]
GHI = [10.5 * number for number in range(48)]
EPW = (
    "LOCATION,Town,,,,0,20,77,5.5,0\nDESIGN CONDITIONS,0\nTYPICAL/EXTREME PERIODS,0\n"
    "GROUND TEMPERATURES,0\nHOLIDAYS/DAYLIGHT SAVINGS,No,0,0,0\nCOMMENTS 1,\nCOMMENTS 2,\n"
    "DATA PERIODS,1,{},Data,Sunday,2/28,3/1\n"
)
SITE = "Source,Time Zone,Local Time Zone\nNSRDB,5.5,5.5\n"
FORMATS = {
    "tmy3": (
        '1,"Town, Old",X,5.5,20,77,0\nDate (MM/DD/YYYY),Time (HH:MM),GHI (W/m^2)\n',
        "{t:%m/%d/%Y},{end:02}:00,{ghi}\n",
    ),
    "epw": (EPW.format(1), "{t:%Y,%m,%d},{end},60,?" + ",0" * 7 + ",{ghi}" + ",0" * 21 + "\n"),
    "nsrdb": (SITE + "Year,Month,Day,Hour,Minute,GHI\n", "{t:%Y,%m,%d,%H},30,{ghi}\n"),
    "sam": (SITE + "Year,Month,Day,Hour,GHI\n", "{t:%Y,%m,%d,%H},{ghi}\n"),
}


def weather(kind):
    head, row = FORMATS[kind]
    rows = (row.format(t=t, end=t.hour + 1, ghi=ghi) for t, ghi in zip(HOURS, GHI, strict=True))
    return head + "".join(rows)


def read(folder, text):
    (folder / "w.csv").write_bytes(text.encode())
    return read_solar(Source([folder / "w.csv"]))


def test_a_real_year_has_the_files_energy_and_its_noon():
    trace = read_solar(Source([GREENSBORO]))
    rows = list(csv.reader(GREENSBORO.read_text().splitlines()))[2:]
    energy_j = np.append(0, np.cumsum(np.diff(trace.time_s) * trace.power_w[:, 0]))
    for day in ("01/01", "02/28", "03/01", "06/21", "12/31"):
        start_s = offset_s(trace, "2024/" + day)
        found_j = np.diff(np.interp([start_s, start_s + 86400], trace.time_s, energy_j))
        assert found_j == 3600 * sum(float(row[4]) for row in rows if row[0].startswith(day))
    noon_h = np.average((trace.time_s[:-1] / 3600 + 0.5) % 24, weights=trace.power_w[:, 0])
    assert noon_h == pytest.approx(12 + (79.95 - 75) / 15, abs=0.15)  # west of its zone's meridian


@pytest.mark.parametrize("kind", FORMATS)
def test_every_format_gives_the_same_hours(tmp_path, kind):
    trace = read(tmp_path, weather(kind))
    assert trace.began.isoformat() == "2001-02-28T00:00:00+05:30"
    assert trace.time_s.tolist() == list(range(0, 49 * 3600, 3600))
    assert trace.power_w[:, 0].tolist() == GHI
    assert offset_s(trace, "2024-03-01 06:00") == 30 * 3600
    resaved = weather(kind).upper().replace(",", ";").replace(".", ",").replace("\n", ";;\r\n\r\n")
    assert read(tmp_path, "\ufeffWeather\r\n" + resaved) == trace


def test_instants_in_utc_become_local_intervals(tmp_path):
    rows = "Year,Month,Day,Hour,Minute,GHI\n2019,6,21,19,0,900\n2019,6,21,19,30,800\n"
    trace = read(tmp_path, "Time Zone,Local Time Zone\n0,-7\n" + rows)
    assert (trace.began.isoformat(), trace.typical) == ("2019-06-21T11:45:00-07:00", False)
    assert offset_s(trace, "Jun 21 12:15") == trace.time_s[1] == 1800


def test_epw_rows_may_share_an_hour(tmp_path):
    rows = "".join(2 * row for row in weather("epw").splitlines(keepends=True)[8:])
    assert read(tmp_path, EPW.format(2) + rows).time_s.tolist() == list(range(0, 97 * 1800, 1800))


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("value", ["9999", "-9900", "", "n/a", None])
def test_missing_values_and_rows_are_named(tmp_path, kind, value):
    lines = weather(kind).splitlines(keepends=True)
    row = next(number for number, line in enumerate(lines) if ",52.5" in line)
    lines[row] = "" if value is None else lines[row].replace("52.5", value)
    with pytest.raises(ScenarioError, match=f"w.csv:{row + 1}: .*missing"):
        read(tmp_path, "".join(lines))


def test_copies_and_plain_tables_need_no_pvlib(tmp_path, monkeypatch):
    trace = read(tmp_path, weather("epw"))
    trace.write(tmp_path / "copy.csv")
    monkeypatch.setitem(sys.modules, "pvlib", None)
    assert (
        read_solar(Source([tmp_path / "copy.csv"]))
        == read_power_trace(Source([tmp_path / "copy.csv"]))
        == trace
    )
    assert read(tmp_path, "time,GHI (W/m²)\n0,5\n1,6\n").power_w.tolist() == [[5], [6]]
    with pytest.raises(UserError, match=r"\[solar\]"):
        read(tmp_path, weather("epw"))


def noon_h(trace):
    """The centre of the irradiance, on the local clock."""
    middle_s = (trace.time_s[:-1] + trace.time_s[1:]) / 2
    hours = (trace.began.hour + trace.began.minute / 60 + middle_s / 3600) % 24
    return np.average(hours, weights=trace.power_w[:, 0])


def sunlight(hour):
    return round(max(900 - 25 * (hour % 24 - 12) ** 2, 0), 2)


YEAR = [datetime(2015, 1, 1) + timedelta(hours=h) for h in range(8760)]
PVGIS = (
    "Latitude (decimal degrees): 47.000\nLongitude (decimal degrees): 15.000\n"
    "Elevation (m): 300.0\nIrradiance Time Offset (h): 0.2\nmonth,year\n"
    + "".join(f"{month},2015\n" for month in range(1, 13))
    + "time(UTC),T2m,G(h)\n"
    + "".join(f"{t:%Y%m%d:%H%M},2.0,{sunlight(t.hour + 1.2)}\n" for t in YEAR)
    + "\nT2m: air temperature\n"
)


def test_pvgis_rows_are_instants_in_utc_in_all_its_formats(tmp_path):
    epw = EPW.format(1).replace("5.5", "1").replace("2,\n", "2,Irradiance Time Offset (h):-0.8\n")
    row = FORMATS["epw"][1]
    epw += "".join(row.format(t=t, end=t.hour + 1, ghi=sunlight(t.hour + 1.2)) for t in YEAR[:24])
    hourly = "Longitude (decimal degrees):\t15.000\n\ntime,G(i),H_sun\n"
    hourly += "".join(f"{t:%Y%m%d:%H}12,{sunlight(t.hour + 1.2)},0\n" for t in YEAR[:24])
    for text in (PVGIS, epw, hourly):
        assert noon_h(read(tmp_path, text)) == pytest.approx(12, abs=0.01)


def test_tables_that_we_read_ourselves_agree_with_pvlib(tmp_path):
    trace = read(tmp_path, PVGIS)
    theirs = pvlib.iotools.read_pvgis_tmy(tmp_path / "w.csv")[0]
    assert trace.power_w[:, 0].tolist() == theirs.ghi.tolist()
    assert trace.began + timedelta(hours=0.5) == theirs.index[0] + timedelta(hours=0.2)

    site = '0,Town,NA,1,47.0,15.0,300,"Averaging Method: End of Period / LatLon Resolution: 0.1"\n'
    rows = "".join(f"{t:%m/%d/%Y %H:%M},{sunlight(t.hour - 0.5)}\n" for t in YEAR[1:25])
    trace = read(
        tmp_path, f"{site}ObservationTime(LST),Global Horizontal Irradiance (GHI) W/m2\n{rows}"
    )
    theirs = pvlib.iotools.read_solaranywhere(tmp_path / "w.csv")[0]
    assert trace.power_w[:, 0].tolist() == theirs.ghi.tolist()
    assert trace.began + timedelta(hours=1) == theirs.index[0]
    assert noon_h(trace) == pytest.approx(12)


def test_a_frame_that_pandas_saved_is_a_plain_table(tmp_path):
    rows = "".join(f"2022-06-15 {h}:00:00+01:00,2022,6,15,{h},0,{h}0\n" for h in (10, 11))
    trace = read(tmp_path, f"time,Year,Month,Day,Hour,Minute,GHI\n{rows}")
    assert trace.power_w.tolist() == [[100], [110]]
