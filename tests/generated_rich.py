"""Generated scenarios with a realistic radio, workloads, traces, movement and outages.

Each feature is laid over a plain generated scenario, and aims at its own corner cases.
"""

import csv
import itertools

from tests.generated import Dice, generate_spec


def generate_rich_spec(seed, folder, group_size=None):
    """Return a valid scenario whose data files are in `folder`.

    The first `len(FEATURES)` seeds have one feature each, and the others a mixture. `group_size`
    limits the devices in each group.
    """
    dice = Dice(seed, 2)
    plain = (generate_spec(dice.whole(0, 10**9)) for _ in itertools.count())
    wants_relays = seed < len(FEATURES) or dice.chance(0.8)
    spec = next(spec for spec in plain if not wants_relays or _bands(spec, "backhaul"))
    spec["slots"] = dice.whole(35, 45)
    for group in spec["devices"].values() if group_size else ():
        group["place"]["at"] = group["place"]["at"][:group_size]
        group.pop("count", None)
    folder = folder / f"rich-{seed}-{group_size}"
    folder.mkdir(exist_ok=True)
    for number, add in enumerate(FEATURES):
        if number == seed or (seed >= len(FEATURES) and dice.chance(0.5)):
            add(dice, spec, folder)
    return spec


def make_calls(sim, calls):
    """The process of a generated scenario."""
    for time_s, name, *arguments in calls:
        yield sim.timeout(max(time_s - sim.now_s, 0))
        getattr(sim, name)(*arguments)


def _size(group):
    return len(group["place"]["at"])


def _bands(spec, *kinds):
    """Those that are not wires."""
    bands = [group.get(kind, {}) for group in spec["stations"].values() for kind in kinds]
    return [band for band in bands if "bandwidth" in band]


def _some(dice, groups):
    """At least one of the (name, group) pairs."""
    sure = dice.pick(*groups)
    return [(name, group) for name, group in groups.items() if name == sure or dice.chance(0.6)]


def _write(path, rows):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return str(path)


def _instant(dice, spec):
    """In slots: a boundary, the middle of a slot as some deadlines are, or anywhere."""
    if dice.chance(0.12):
        return dice.pick(0, spec["slots"], spec["slots"] - 1, spec.get("warmup", 0))
    return dice.whole(0, spec["slots"] - 1) + dice.pick(0, 0, 0.5, dice.between(0, 1))


def _slow_uploads(dice, spec):
    """So that uploads last into later slots."""
    factor = dice.pick(1, 0.3, 0.1)
    for band in _bands(spec, "access"):
        band["bandwidth"] = max(band["bandwidth"] * factor, 1e6)


def _wires(dice, spec, folder):
    macros = {name: group for name, group in spec["stations"].items() if "backhaul" in group}
    if not macros:
        return
    group = dice.pick(*macros.values())
    if dice.chance(0.7):
        at_m = [[dice.between(0, 200), dice.between(0, 200)] for _ in range(dice.whole(1, 2))]
        group = {"tier": "macro", "place": {"at": at_m}, "server": dict(group["server"])}
        spec["stations"]["wired"] = group
    group["backhaul"] = {"rate": dice.pick(2e6, 1e7, 1e9)}
    spec["radio"] |= dice.maybe(0.4, relay_reach=dice.pick(3, 4))
    for group in spec["stations"].values():
        if dice.chance(0.3):
            group.pop("tx_power", None)


def _urban_law(dice):
    return {
        "model": dice.pick("uma", "umi"),
        "frequency": dice.pick(7e8, 2e9, 3.5e9, 2.8e10),  # the lowest has its breakpoint in range
        **dice.maybe(0.5, sight=dice.pick("los", "nlos", "random")),
        **dice.maybe(0.4, station_height=dice.pick(2.0, 6.0, 35.0)),
        **dice.maybe(0.4, terminal_height=dice.pick(2.0, 10.0, 22.5)),
    }


def _urban(dice, spec, folder):
    plain = spec["radio"]["path_loss"]
    spec["radio"]["path_loss"] = _urban_law(dice)
    for band in _bands(spec, "access", "backhaul"):
        band |= dice.maybe(
            0.4, path_loss=dice.pick(dict(plain), _urban_law(dice), _urban_law(dice))
        )


def _shadowing(dice, spec, folder):
    spec["radio"]["path_loss"]["shadowing"] = dice.pick(4.0, 8.0)
    for band in _bands(spec, "access", "backhaul"):
        band.get("path_loss", {}).update(dice.maybe(0.5, shadowing=6.0))
    spec |= dice.maybe(0.3, placement_seed=dice.whole(0, 99))


def _rician(dice, spec, folder):
    spec["radio"] |= {"fading": "rician", "k_factor": dice.pick(0.5, 4.0, 30.0)}


def _doppler(dice, spec, folder):
    spec["radio"].setdefault("fading", "rayleigh")
    spec["radio"]["doppler"] = dice.pick(0.0, 0.02, 0.2, 0.6) / spec["slot"]


def _per_subcarrier(dice, spec, folder):
    spec["radio"].setdefault("fading", "rayleigh")
    spec["radio"]["per_subcarrier"] = True
    # Only a weak link leaves some of its subcarriers without power.
    spec["radio"] |= dice.maybe(0.4, noise=dice.pick(1e-18, 1e-17))
    for band in _bands(spec, "access", "backhaul"):
        band.setdefault("subcarriers", dice.pick(2, 5, 8, 12))
    _slow_uploads(dice, spec)


def _min_rate(dice, spec, folder):
    groups = {name: group for name, group in spec["stations"].items() if "access" in group}
    for _, group in _some(dice, groups):
        group["access"]["min_rate"] = group["access"]["bandwidth"] * dice.pick(0.5, 2, 5)


def _harvesters(dice, spec):
    """Some groups, which then have a battery, each with a power that suits it."""
    for name, group in _some(dice, spec["devices"]) + _some(dice, spec["stations"]):
        power_w = (group.get("tx_power") or 0.6) * dice.pick(0.2, 0.5, 1.2)
        group.setdefault("battery", {"capacity": 4 * power_w * spec["slot"]})
        yield name, group, power_w


def _rf_harvest(dice, spec, folder):
    for _, group, power_w in _harvesters(dice, spec):
        curve = {"saturation": 2 * power_w, "steepness": 3 / power_w, "midpoint": power_w}
        group["harvest"] = {
            "model": "rf",
            **dice.pick({"power": 0.02}, *({"power": k * power_w} | curve for k in (1.2, 3))),
            **dice.maybe(0.6, fading="rayleigh"),
            **dice.maybe(0.3, max_power=1.5 * power_w),
        }


def _traced_harvest(dice, spec, folder):
    slot_s = spec["slot"]
    for name, group, power_w in _harvesters(dice, spec):
        repeat, edges = dice.chance(0.4), [dice.pick(0, 0, 7)]
        while edges[-1] < edges[0] + (9 if repeat else spec["slots"] + 4):
            edges.append(edges[-1] + dice.pick(0.25, 1, 2, 5, 5, dice.between(0.1, 3)))
        count = dice.whole(1, min(_size(group), 3))
        if count > 1 and "tasks" in group:  # other files may name the devices too
            count = _size(group)
        rows = [
            {
                "time_s": edge * slot_s,
                **({"device": series} if count > 1 else {}),
                "power_w": dice.pick(0, 1, 1) * dice.between(0, 3 * power_w),
            }
            for edge in edges
            for series in range(count)
        ]
        group["harvest"] = {
            "model": "trace",
            "file": _write(folder / f"{name}-power.csv", rows),
            **({"repeat": True} if repeat else {}),
            **dice.maybe(0.4, start=(edges[0] + dice.pick(1, 2.3)) * slot_s),
            **dice.maybe(0.4, scale=dice.pick(0.5, 2.0)),
            **dice.maybe(0.3, max_power=2 * power_w),
        }


def _typical_bits(tasks):
    return sum(tasks["size"]["uniform"]) / 2 if isinstance(tasks["size"], dict) else tasks["size"]


def _classes(dice, spec, folder):
    for _, group in _some(dice, spec["devices"]):
        bits = _typical_bits(group["tasks"])
        group["tasks"]["classes"] = {
            name: {
                **dice.maybe(0.6, share=dice.pick(0.5, 2.0)),
                **dice.maybe(0.6, size=dice.pick(bits / 2, bits, {"uniform": [bits / 4, bits]})),
                **dice.maybe(0.5, cycles_per_bit=dice.pick(250.0, 1000.0)),
                **dice.maybe(0.7, deadline=spec["slot"] * dice.pick(0.5, 1, 2, 2.5, 4, 15)),
                **dice.maybe(0.5, weight=dice.pick(0.0, 0.3, 3.0)),
                **dice.pick({}, {}, {"drop": 0.0}, {"drop": 7.0}, {"drop_per_bit": 3 / bits}),
            }
            for name in ("video", "alarm", "backup")[: dice.whole(2, 3)]
        }


def _set_arrivals(group, **arrivals):
    group["tasks"].pop("probability", None)
    group["tasks"]["arrivals"] = arrivals


def _poisson(dice, spec, folder):
    for _, group in _some(dice, spec["devices"]):
        _set_arrivals(group, model="poisson", rate=dice.pick(0.3, 0.7, 1.5) / spec["slot"])


def _bursty(dice, spec, folder):
    slot_s = spec["slot"]
    _set_arrivals(
        dice.pick(*spec["devices"].values()),
        model="bursty",
        rate=dice.pick(0.0, 0.3) / slot_s,
        burst_rate=dice.pick(1.5, 4) / slot_s,
        calm_for=8 * slot_s,
        burst_for=dice.pick(0.5, 3) * slot_s,
    )


def _traced_arrivals(dice, spec, folder):
    name, group = dice.pick(*spec["devices"].items())
    count, tasks, start = _size(group), group["tasks"], dice.pick(0, 0, 3, 1.5)
    named, sized, classed = dice.chance(0.8), dice.chance(0.6), dice.chance(0.7)
    rows, extras = [], dice.pick((), ("cycles", "deadline"), ("cycles_per_bit", "weight"))
    for _ in range(count * spec["slots"] // 2):
        instant = start + _instant(dice, spec) - 2 * dice.chance(0.1)
        row = {"time_s": max(instant, 0) * spec["slot"]}
        if named:
            row["device"] = dice.whole(0, count - 1)
        if sized:
            row["size_bit"] = _typical_bits(tasks) * dice.pick(0.5, 1, dice.between(0.2, 2))
        if classed and "classes" in tasks:
            row["class"] = dice.pick(*tasks["classes"])
        typical = {"cycles": 500 * _typical_bits(tasks), "deadline": 3 * spec["slot"]}
        typical |= {"cycles_per_bit": 500, "weight": 1}
        rows.append(row | {key: typical[key] * dice.between(0.1, 2) for key in extras})
    file = _write(folder / f"{name}-tasks.csv", sorted(rows, key=lambda row: row["time_s"]))
    _set_arrivals(group, model="trace", file=file, start=start * spec["slot"])


def _short_reach(dice, spec):
    spec["radio"] |= dice.maybe(0.75, reach=dice.pick(1, 2, 2, 3))
    if "reach" in spec["radio"] and spec["slots"] % 3 == 0:
        spec["radio"]["route_reach"] = spec["radio"].pop("reach")
    _slow_uploads(dice, spec)


def _waypoints(dice, spec, folder):
    _short_reach(dice, spec)
    for _, group in _some(dice, spec["devices"]):
        speed = dice.pick(3, 20, 60) / spec["slot"]
        group["mobility"] = {
            "model": "waypoint",
            "speed": dice.pick(speed, {"uniform": [speed / 2, speed]}),
            "area": [200.0, 200.0],
            **dice.maybe(0.4, pause=2 * spec["slot"]),
        }


def _traced_movement(dice, spec, folder):
    _short_reach(dice, spec)
    name, group = dice.pick(*spec["devices"].items())
    rows = [
        {
            "time_s": instant * spec["slot"],
            "device": device,
            **{axis: dice.between(-20, 220) for axis in ("x_m", "y_m")},
        }
        for device in range(_size(group))
        for instant in sorted({_instant(dice, spec) for _ in range(dice.pick(1, 4, 15, 25))})
    ]
    group["mobility"] = {
        "model": "trace",
        "file": _write(folder / f"{name}-path.csv", rows),
        **dice.maybe(0.3, start=2.5 * spec["slot"]),
        **dice.maybe(0.3, stay=True),
    }


def _random_outages(dice, spec, folder):
    for _, group in _some(dice, spec["stations"]):
        group["outages"] = {
            "up_for": spec["slot"] * dice.pick(2, 6, 15),
            "down_for": spec["slot"] * dice.pick(0.2, 1, 4),
        }


def _scheduled_outages(dice, spec, folder):
    _slow_uploads(dice, spec)
    for _, group in _some(dice, spec["stations"]):
        schedule = group.setdefault("outages", {}).setdefault("schedule", [])
        end = 0
        for _ in range(dice.whole(2, 7)):
            start = end if dice.chance(0.15) else _instant(dice, spec)
            end = start + dice.pick(0.25, 0.5, 1, 1, 2, 5)
            schedule.append(
                {
                    "start": start * spec["slot"],
                    **dice.maybe(0.95, end=end * spec["slot"]),
                    **dice.maybe(0.5, stations=[dice.whole(0, _size(group) - 1)]),
                }
            )


def _add_process(spec, calls):
    calls = [[at * spec["slot"], *call] for at, *call in sorted(calls, key=lambda call: call[0])]
    process = {"use": f"{__name__}:make_calls", "settings": {"calls": calls}}
    spec.setdefault("processes", []).append(process)


def _failing_process(dice, spec, folder):
    _slow_uploads(dice, spec)
    stations, calls = sum(map(_size, spec["stations"].values())), []
    for _ in range(dice.whole(5, 15)):
        at, station = _instant(dice, spec), dice.whole(0, stations - 1)
        calls.append((at, "fail_station", station))
        calls.append((at + dice.pick(0, 0.25, 0.5, 1, 3), "recover_station", station))
    _add_process(spec, calls)


def _moving_process(dice, spec, folder):
    _short_reach(dice, spec)
    groups = [group for group in spec["devices"].values() for _ in range(_size(group))]
    free, calls = [index for index, group in enumerate(groups) if "mobility" not in group], []
    for _ in range(6 * len(free)):
        at, device = _instant(dice, spec), dice.pick(*free)
        for _ in range(dice.pick(1, 1, 2)):  # only the last move before a boundary counts
            calls.append((at, "move_device", device, *(25.0 * dice.whole(0, 8) for _ in "xy")))
    _add_process(spec, calls)


def _periodic(dice, spec, folder):
    period_s = spec["slot"] * dice.pick(0.6, 1, 2.5, 4)
    phase = dice.maybe(0.6, phase=dice.pick(period_s / 2, {"uniform": [0, period_s]}))
    _set_arrivals(dice.pick(*spec["devices"].values()), model="periodic", period=period_s, **phase)


def _around(dice, value):
    return dice.pick(
        {"uniform": [value / 2, 1.5 * value]}, {"choice": [value / 3, value, 2 * value]}
    )


def _drawn_tasks(dice, spec, folder):
    for _, group in _some(dice, spec["devices"]):
        for own in (group["tasks"], *group["tasks"].get("classes", {}).values()):
            for key in ("size", "cycles_per_bit", "deadline"):
                if isinstance(mean := own.get(key), float | int) and dice.chance(0.7):
                    spreads = ({kind: [mean, mean / 2]} for kind in ("normal", "lognormal"))
                    own[key] = dice.pick(_around(dice, mean), {"exponential": mean}, *spreads)


def _drawn_nodes(dice, spec, folder):
    for _, group in _some(dice, spec["devices"]) + _some(dice, spec["stations"]):
        battery = group.get("battery", {})
        for own, key in (
            (group.get("server", group), "cpu"),
            (group, "tx_power"),
            *((battery, k) for k in battery),
        ):
            if own.get(key) and dice.chance(0.7):
                own[key] = _around(dice, own[key])
        if isinstance(battery.get("capacity"), dict) and isinstance(battery.get("initial"), float):
            battery["initial"] /= 2


FEATURES = [
    _wires,
    _urban,
    _shadowing,
    _rician,
    _doppler,
    _per_subcarrier,
    _min_rate,
    _rf_harvest,
    _traced_harvest,
    _classes,
    _poisson,
    _bursty,
    _traced_arrivals,
    _waypoints,
    _traced_movement,
    _random_outages,
    _scheduled_outages,
    _failing_process,
    _moving_process,
    _periodic,
    _drawn_tasks,
    _drawn_nodes,
]
