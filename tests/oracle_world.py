"""The chance that the engine meets under a seed, as raw as the oracle can take it."""

import heapq

import numpy as np
from scipy.special import ndtri

from mecnet.engine.arrivals import arrival_blocks, is_listed
from mecnet.engine.draws import Draws
from mecnet.engine.groups import device_sources
from mecnet.engine.harvesting import harvest_source
from mecnet.engine.moving import position_blocks
from mecnet.kernels.sampling import keyed_chance
from mecnet.streams import stream
from mecnet.topology import build_network
from mecnet.topology.network import reaches
from mecnet.topology.node_values import node_values
from mecnet.topology.placement import node_keys


def world_of(scenario, seed):
    network, kinds = build_network(scenario, [seed]), ("devices", "stations")
    return {
        **_arrivals(network, seed),
        **_fading(scenario, seed),
        "nodes": {kind: _nodes(scenario, seed, kind) for kind in kinds},
        "harvest": dict(_harvests(scenario, seed)),
        "sight": {kind: _pairs(scenario, seed, "sight", kind) for kind in kinds},
        "shadowing": {kind: -ndtri(_pairs(scenario, seed, "shadowing", kind)) for kind in kinds},
        "waypoints": {
            ("devices", name): [block[0, 0].tolist() for block in position_blocks(network, name, 1)]
            for name, group in scenario.devices.items()
            if group.mobility and group.mobility.model == "waypoint"
        },
        "idle_helpers": list(_helper_histories(scenario, seed)),
        "spells": list(outage_histories(scenario, seed)),
    }


def _nodes(scenario, seed, kind):
    names = {
        "cpu": "cpu_hz",
        "tx_power": "tx_power_w",
        "capacity": "capacity_j",
        "initial": "battery_j",
    }
    columns = (node_values(scenario, [seed], kind, name)[0].tolist() for name in names.values())
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def _draw_all(scenario, seed, key, sources):
    """By [slot][source][member], in one block per slot so that block sizes differ."""
    draws = Draws(sources, [seed], key, slots=1)
    for _ in range(scenario.slots):
        draws.refill()
        yield [block[0, 0].tolist() for block in draws.blocks]


def _arrivals(network, seed):
    scenario, traced = network.scenario, {}
    arrivals = [[[] for _ in network.device_position_m[0]] for _ in range(scenario.slots)]
    for name, group in scenario.devices.items():
        for slot, device, chance, *task in _offers(network, seed, name):
            if group.tasks.trace:
                traced.setdefault(("devices", name), []).append(task)
            elif group.tasks.arrivals or chance < group.tasks.probability:
                arrivals[slot][device].append(task)
        traced.setdefault(("devices", name), [])
    return {"arrivals": arrivals, "trace_tasks": traced}


def _offers(network, seed, name):
    """(slot, device, uniform number, bits, class, …) of each task that may come to a group."""
    scenario, group = network.scenario, network.scenario.devices[name]
    if is_listed(group):
        counts, rows = zip(*arrival_blocks(network, name), strict=True)
        slots = np.repeat(range(sum(map(np.size, counts))), np.hstack(counts)[0])
        names = list(group.tasks.classes or [None])
        for slot, row in zip(slots, np.concatenate(rows), strict=True):
            if slot < scenario.slots:
                drawn = {"cycles_per_bit": row["cycles_per_bit"], "deadline": row["deadline_s"]}
                task = float(row["bits"]), names[row["task_class"]], drawn
                yield slot, row["device"], row["chance"], *task
        return
    drawn = _draw_all(scenario, seed, ("devices", name), device_sources(scenario, group, 0)[:2])
    for slot, both in enumerate(drawn):
        for device, offer in enumerate(zip(*both, strict=True), network.device_groups[name].start):
            yield slot, device, *offer, None


def _harvests(scenario, seed):
    for key, group in scenario.groups.items():
        if group.harvest and group.harvest.fading == "rayleigh":
            rng = stream(seed, "harvest", *key)
            yield key, rng.standard_exponential((scenario.slots, group.size)).tolist()
        elif group.harvest and group.harvest.model in ("poisson", "uniform"):
            drawn = _draw_all(scenario, seed, key, [harvest_source(scenario, group)])
            yield key, [joules for (joules,) in drawn]


def _fading(scenario, seed):
    radio, found = scenario.radio, {"fading": {}, "scatter": {}}
    reach = dict(zip(("devices", "stations"), reaches(scenario), strict=True))
    if radio.per_subcarrier:  # only links that can carry an upload fade
        reach["devices"] = min(reach["devices"], radio.usable)
    bands = scenario.radio_bands.values()
    carriers = [max(band.subcarriers for band in bands)] if radio.per_subcarrier else []
    for key, group in scenario.groups.items() if radio.fading != "none" else ():
        rng, shape = stream(seed, "fading", *key), (group.size, reach[key[0]], *carriers)
        if radio.fading == "rayleigh" and radio.doppler is None:
            found["fading"][key] = rng.standard_exponential((scenario.slots, *shape))
        else:
            normal = rng.standard_normal((scenario.slots + 1, *shape, 2))
            found["scatter"][key] = (normal[..., 0] + 1j * normal[..., 1]) / np.sqrt(2)
    return found


def _pairs(scenario, seed, name, kind):
    senders, stations = (node_keys(scenario, [seed], name, k)[0] for k in (kind, "stations"))
    return np.array([[keyed_chance(own, other) for other in stations] for own in senders])


def _spells(scenario, rng, count, on_s, off_s):
    """(time_s, which, whether it is off from then on) for things that share a stream."""
    coming = []
    for which in range(count):
        off = rng.random() >= on_s / (on_s + off_s)
        heapq.heappush(coming, (rng.exponential(off_s if off else on_s), which, not off))
        yield 0.0, which, off
    while coming[0][0] < scenario.slots * scenario.slot:
        time_s, which, off = change = heapq.heappop(coming)
        heapq.heappush(coming, (time_s + rng.exponential(off_s if off else on_s), which, not off))
        yield change


def _helper_histories(scenario, seed):
    for name, group in scenario.stations.items():
        helpers = group.helpers
        own = [[(0.0, helpers.count)] if helpers else [] for _ in range(group.size)]
        if helpers and helpers.idle_for:
            rng, count = stream(seed, "helpers", "stations", name), group.size * helpers.count
            means_s = helpers.idle_for, helpers.engaged_for
            for time_s, helper, engaged in _spells(scenario, rng, count, *means_s):
                history = own[helper // helpers.count]
                if engaged or time_s:
                    history.append((time_s, history[-1][1] + (-1 if engaged else 1)))
        yield from own


def outage_histories(scenario, seed):
    for name, group in scenario.stations.items():
        own = [[] for _ in range(group.size)]
        if group.outages and group.outages.up_for:
            rng = stream(seed, "outages", "stations", name)
            means_s = group.outages.up_for, group.outages.down_for
            for time_s, station, down in _spells(scenario, rng, group.size, *means_s):
                own[station].append((time_s, down))
        yield from own
