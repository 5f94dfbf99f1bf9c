"""Seeded tables, written in many dialects, read back as they were meant."""

import csv
import io
from datetime import datetime, timedelta

import numpy as np
import pytest

from mecnet.datafiles.movement import read_move_trace
from mecnet.datafiles.source import Column, Source

DATES = [
    *("%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%SZ", "%Y/%m/%d %H:%M:%S", "%d.%m.%Y %H:%M:%S"),
    *("%d/%m/%Y %H:%M:%S", "%m/%d/%Y %I:%M:%S %p", "%d-%b-%Y %H:%M:%S", "%b %d, %Y %H:%M:%S"),
    *("%Y%m%dT%H%M%S", "%Y%m%d%H%M%S", "%a %b %d %H:%M:%S %Y", "%Y-%m-%d %H:%M:%S+05:30"),
]


def written(rng, time_s, device, points_m):
    """The bytes of a file, and the `columns` that it needs."""

    def pick(*options):
        return options[rng.integers(len(options))]

    separator, naming = pick(*",;\t| "), pick("known", "known", "own", "none")
    mark, (unit, metres) = pick(".", ","), pick(("m", 1), ("km", 1000))
    spelling = pick(None, pick(*DATES))
    began = datetime(2021, 3, 14) + timedelta(int(rng.integers(9)))

    def number(value):
        return f"{value:.7f}".replace(".", mark)

    cells = {
        "time": [
            f"{began + timedelta(0, int(s)):{spelling}}" if spelling else number(s) for s in time_s
        ],
        "device": [f"näme {d}" for d in device],
        "x": [number(x / metres) for x in points_m[:, 0]],
        "y": [number(y / metres) for y in points_m[:, 1]],
        "speed": [number(each) for each in rng.random(len(time_s))],
    }
    order = list(rng.permutation(list(cells)))
    known = {r: pick(f"{r}_{unit}", f"{r} ({unit})") if r in "xy" else r for r in order}
    titles = known if naming == "known" else {r: f"Spalte{'ABCDE'[i]}" for i, r in enumerate(order)}
    columns = {
        r: Column(titles[r] if naming == "own" else order.index(r) + 1, unit if r in "xy" else None)
        for r in ("time", "device", "x", "y")
    }
    rows = [[cells[role][row] for role in order] for row in rng.permutation(len(time_s))]
    rows.insert(rng.integers(len(rows)), pick([], [""] * 5 * (separator != " ")))
    if naming != "none":
        rows.insert(0, [pick(str.lower, str.upper, str.title)(titles[role]) for role in order])
        rows[:0] = pick([], [["Vehicles of the north district"], []])
    text, quoting = io.StringIO(), pick(csv.QUOTE_MINIMAL, csv.QUOTE_ALL)
    ending = pick("\n", "\r\n", "\r")
    csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=ending).writerows(rows)
    return text.getvalue().encode(pick("utf-8", "utf-8-sig")), {} if naming == "known" else columns


@pytest.mark.parametrize("first_seed", range(0, 300, 50))
def test_a_table_reads_back_in_any_dialect(tmp_path, first_seed):
    for seed in range(first_seed, first_seed + 50):
        rng = np.random.default_rng(seed)
        time_s = np.r_[0, np.cumsum(rng.integers(1, 20_000, 11))]
        device, points_m = rng.integers(3, size=12), rng.uniform(-900, 900, (12, 2)).round(2)
        content, columns = written(rng, time_s, device, points_m)
        (tmp_path / "t.csv").write_bytes(content)
        trace = read_move_trace(Source([tmp_path / "t.csv"], columns))
        order = np.argsort(trace.time_s)
        assert trace.time_s[order].tolist() == time_s.tolist(), seed
        assert trace.points[order] == pytest.approx(points_m), seed
        names = np.repeat(trace.devices, np.diff(trace.first))[order]
        assert names.tolist() == [f"näme {d}" for d in device], seed
