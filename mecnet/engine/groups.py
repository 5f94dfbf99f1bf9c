"""The SimPy process of each group of devices, of stations and of servers."""

import math

from mecnet.engine.arrivals import arrivals, is_listed
from mecnet.engine.draws import Draws, Source, block_slots, uniform
from mecnet.engine.fading import fading_source, link_fading
from mecnet.engine.harvesting import harvest_source
from mecnet.engine.lifetimes import come_and_go
from mecnet.engine.moving import Router
from mecnet.engine.world import Process, World
from mecnet.kernels import RELAY, SERVE, UPLOAD, open_devices, open_stations, specialize
from mecnet.kernels.granting import share_out
from mecnet.kernels.subcarriers import open_subcarriers
from mecnet.scenario import DeviceGroup, Scenario, StationGroup


def start_groups(world: World, router: Router) -> None:
    """At each boundary, these processes take their turns in the order in which they start here."""
    scenario, start = world.scenario, world.clock.env.process
    for name, members in world.network.device_groups.items():
        group = scenario.devices[name]
        if group.mobility:
            start(router.follow(name, members))
        if scenario.workload(name).presence.min() < 1:
            start(come_and_go(world, members, *group.lifetimes(scenario.slot, scenario.slots)))
        start(devices(world, name, members))
        if is_listed(group):
            start(arrivals(world, name))
        if scenario.radio.per_subcarrier:
            start(subcarriers(world, ("devices", name), members))
    for name, members in world.network.station_groups.items():
        start(stations(world, name, members))
        start(servers(world, members))
        if scenario.radio.per_subcarrier and scenario.stations[name].tx_power:
            start(subcarriers(world, ("stations", name), members))


def device_sources(scenario: Scenario, group: DeviceGroup, reach: int) -> list[Source]:
    """In the order of the arguments of `open_devices`."""
    shape, size = (group.size,), group.tasks.size
    chance, bits = Source("arrivals", shape, math.inf), Source("sizes", shape)
    if size and not is_listed(group):
        chance, bits = chance._replace(sampler=uniform), bits._replace(constant=size.low)
        if size.high > size.low:
            bits = bits._replace(sampler=uniform, transform=size.quantile)
    return [chance, bits, harvest_source(scenario, group), link_fading(scenario, group.size, reach)]


def station_sources(scenario: Scenario, group: StationGroup, relay_reach: int) -> list[Source]:
    """In the order of the arguments of `open_stations`."""
    uplinks = relay_reach if group.tx_power else 0
    return [harvest_source(scenario, group), link_fading(scenario, group.size, uplinks)]


def devices(world: World, name: str, members: slice) -> Process:
    """Each slot brings the devices new channels, a harvest and perhaps a task."""
    scenario, clock, first = world.scenario, world.clock, members.start
    sources = device_sources(scenario, scenario.devices[name], world.state.links.shape[2])
    draws = Draws(sources, world.network.seeds, ("devices", name), scenario.slots)
    chance, bits, harvest_j, fading = draws.blocks
    begin = specialize(open_devices, world.state, first, 0, *draws.blocks)
    while True:
        for at in range(draws.slots):
            yield clock.opening
            if at == 0:
                draws.refill()
            begin(world.state, first, at, chance, bits, harvest_j, fading)


def subcarriers(world: World, key: tuple[str, str], members: slice) -> Process:
    """Each slot, every subcarrier of a group's links fades anew."""
    scenario, seeds, state, first = world.scenario, world.network.seeds, world.state, members.start
    stage, links = (
        (UPLOAD, world.network.access) if key[0] == "devices" else (RELAY, world.network.backhaul)
    )
    shape = (members.stop - first, links.station.shape[2], state.carriers.shape[2])
    slots = block_slots(len(seeds), math.prod(shape) / 16 + 1, scenario.slots)
    draws = Draws([fading_source(scenario, shape)], seeds, key, slots)
    begin = specialize(open_subcarriers, state, stage, first, 0, *draws.blocks)
    while math.prod(shape):
        for at in range(draws.slots):
            yield world.clock.opening
            if at == 0:
                draws.refill()
            begin(world.state, stage, first, at, *draws.blocks)


def stations(world: World, name: str, members: slice) -> Process:
    """Each slot, small or macro stations harvest, see new uplinks, and grant their bands."""
    scenario, clock, first, stop = world.scenario, world.clock, members.start, members.stop
    group = scenario.stations[name]
    sources = station_sources(scenario, group, world.state.uplinks.shape[2])
    draws = Draws(sources, world.network.seeds, ("stations", name), scenario.slots)
    changes = bool(group.harvest or group.tx_power)
    begin = specialize(open_stations, world.state, first, 0, *draws.blocks) if changes else None
    grant = specialize(share_out, world.state, first, stop, UPLOAD, RELAY)
    while True:
        for at in range(draws.slots):
            if begin:
                yield clock.opening
                if at == 0:
                    draws.refill()
                begin(world.state, first, at, *draws.blocks)
            yield clock.granting
            grant(world.state, first, stop, UPLOAD, RELAY)


def servers(world: World, members: slice) -> Process:
    """Each slot, high-performance processors or collaborative edge devices grant their CPUs."""
    clock, first, stop = world.clock, members.start, members.stop
    grant = specialize(share_out, world.state, first, stop, SERVE, SERVE)
    while True:
        yield clock.granting
        grant(world.state, first, stop, SERVE, SERVE)
