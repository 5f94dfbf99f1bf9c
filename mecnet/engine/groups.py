"""The SimPy process of each group of devices, of stations and of servers."""

from mecnet.engine.draws import Draws, device_sources, station_sources
from mecnet.engine.world import Process, World
from mecnet.kernels import RELAY, SERVE, UPLOAD, open_devices, open_stations, specialize
from mecnet.kernels.granting import share_out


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
