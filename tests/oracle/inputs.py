"""What comes from outside, as the scenario, its files and the draws have it."""

import csv
import itertools
import math
from pathlib import Path

from tests.oracle.grants import TINY


def read_rows(section):
    with Path(section["file"]).open() as file:
        return [
            {name: text if name == "class" else float(text) for name, text in row.items()}
            for row in csv.DictReader(file)
        ]


def calls(spec, *names):
    """The processes' calls of these names, in order of time."""
    made = [call for process in spec.get("processes", ()) for call in process["settings"]["calls"]]
    return sorted((call for call in made if call[1] in names), key=lambda call: call[0])


def next_boundary(spec, time_s):
    return math.ceil(time_s / spec["slot"] - TINY)


def existence(spec, device):
    """By [slot], whether it exists."""
    section, slots = device.group.get("mobility", {}), range(spec["slots"])
    if section.get("model") != "trace" or section.get("stay"):
        return [True for _ in slots]
    times_s = [row["time_s"] for row in read_rows(section) if row["device"] == device.member]
    first, last = (
        (at_s - section.get("start", 0)) / spec["slot"] for at_s in (times_s[0], times_s[-1])
    )
    return [first - TINY <= slot <= last + TINY for slot in slots]


def arrivals(spec, world, devices, exists):
    """By [slot][device], a list of the arguments of a `Task`, from its bits on."""
    found = [
        [list(own) * exists[device][slot] for device, own in zip(devices, offers, strict=True)]
        for slot, offers in enumerate(world["arrivals"])
    ]
    for key, group in itertools.groupby(devices, lambda device: device.key):
        group = list(group)
        section = group[0].group["tasks"].get("arrivals", {})
        if section.get("model") != "trace":
            continue
        drawn = iter(world["trace_tasks"][key])
        for number, row in enumerate(sorted(read_rows(section), key=lambda row: row["time_s"])):
            time_s = row["time_s"] - section.get("start", 0.0)
            slot = next_boundary(spec, time_s)
            device = group[int(row.get("device", number % len(group)))]
            if time_s >= -TINY * spec["slot"] and slot < spec["slots"] and exists[device][slot]:
                bits, task_class, others = next(drawn)
                task = row.get("size_bit", bits), row.get("class", task_class), others, row
                found[slot][device.index].append(task)
    return found


def moves(spec, world, devices):
    """By [slot], the devices that are put somewhere on that boundary, and where."""
    found = [{} for _ in range(spec["slots"])]
    for device in devices:
        if (section := device.group.get("mobility")) is None:
            continue
        traced = section["model"] == "trace"
        rows = [r for r in read_rows(section) if r["device"] == device.member] if traced else None
        for slot, moved in enumerate(found):
            if traced:
                moved[device] = position_m(rows, section.get("start", 0.0) + slot * spec["slot"])
            else:
                moved[device] = world["waypoints"][device.key][slot][device.member]
    for time_s, _, index, *at_m in calls(spec, "move_device"):
        if (slot := next_boundary(spec, time_s)) < spec["slots"]:
            found[slot][devices[index]] = at_m
    return found


def position_m(rows, time_s):
    before = next((row for row in reversed(rows) if row["time_s"] <= time_s), rows[0])
    after = next((row for row in rows if row["time_s"] > time_s), rows[-1])
    span_s = after["time_s"] - before["time_s"]
    part = (time_s - before["time_s"]) / span_s if span_s else 0.0
    return [before[axis] + part * (after[axis] - before[axis]) for axis in ("x_m", "y_m")]


def outages(spec, world, stations):
    """(time_s, station, cause, whether the cause now holds it down), in order of time."""
    found = []
    for station in stations:
        section = station.group.get("outages", {})
        if "up_for" in section:
            found += [
                (at_s, station, "chance", down) for at_s, down in world["spells"][station.index]
            ]
        for number, outage in enumerate(section.get("schedule", ())):
            if station.member in outage.get("stations", [station.member]):
                found.append((outage["start"], station, number, True))
                found.append((outage.get("end", math.inf), station, number, False))
    for time_s, name, index in calls(spec, "fail_station", "recover_station"):
        found.append((time_s, stations[index], "process", name == "fail_station"))
    return sorted(found, key=lambda change: change[0])


def harvest_j(spec, world, node):
    """By [slot]."""
    section, slot_s, slots = node.group.get("harvest"), spec["slot"], spec["slots"]
    if section is None:
        return [0.0] * slots
    drawn = [row[node.member] for row in world["harvest"].get(node.key, ())] or [1.0] * slots
    if section["model"] == "trace":
        joules = traced_j(section, node.member, slot_s, slots)
    elif section["model"] == "rf":
        joules = [slot_s * rectified_w(section, section["power"] * factor) for factor in drawn]
    elif section["model"] == "constant":
        joules = [slot_s * section["power"]] * slots
    else:
        joules = drawn
    return [min(each, section.get("max_power", math.inf) * slot_s) for each in joules]


def rectified_w(section, received_w):
    """A logistic curve, shifted and stretched to go from 0 to the saturation."""
    a, b = section.get("steepness", 150.0), section.get("midpoint", 0.014)
    at_rest, now = (1 / (1 + math.exp(-a * (power_w - b))) for power_w in (0.0, received_w))
    return min(received_w, section.get("saturation", 0.024) * (now - at_rest) / (1 - at_rest))


def traced_j(section, member, slot_s, slots):
    rows = read_rows(section)
    series = member % len({row.get("device", 0) for row in rows})
    rows = [row for row in rows if row.get("device", 0) == series]
    edges_s = [row["time_s"] for row in rows]
    edges_s.append(2 * edges_s[-1] - edges_s[-2])  # the last row lasts as long as the one before
    start_s, period_s = section.get("start", edges_s[0]), edges_s[-1] - edges_s[0]
    laps = math.ceil(slots * slot_s / period_s) + 1 if section.get("repeat") else 1
    joules = [0.0] * slots
    for lap in range(laps):
        for row, span_s in zip(rows, itertools.pairwise(edges_s), strict=True):
            begin, end = ((edge_s + lap * period_s - start_s) / slot_s for edge_s in span_s)
            for slot in range(max(math.floor(begin), 0), min(math.ceil(end), slots)):
                if (part := min(end, slot + 1) - max(begin, slot)) > TINY:
                    joules[slot] += part * slot_s * row["power_w"] * section.get("scale", 1.0)
    return joules
