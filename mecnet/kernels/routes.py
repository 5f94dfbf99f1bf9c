"""Routes by number.

With K macros in reach of each small station, route `k (1 + K)` ends at a device's k-th nearest
station, and the K routes after it go on from there to that station's nearest macros.
"""

from typing import Any, NamedTuple

import numpy as np

from mecnet.kernels.compiling import inline
from mecnet.kernels.state import NOWHERE, RELAY, SMALL_TIER, State


class Route(NamedTuple):
    link: int  # which of the device's links
    uplink: int  # which of the first station's uplinks, or NOWHERE
    first: Any  # the station that receives the upload
    last: Any  # the station that computes
    path_m: float


@inline
def route_count(state: State) -> int:
    """Route numbers per device, valid or not."""
    return state.runs[0].route_links * (1 + state.uplinks.shape[2])


@inline
def route_at(state: State, r: int, d: int, number: int) -> Route:
    k, hop = number, 0
    if state.uplinks.shape[2]:
        k, hop = divmod(number, 1 + state.uplinks.shape[2])
    link = state.links[r, d, k]
    first = np.int64(link.station)
    if hop == 0:
        return Route(k, NOWHERE, first, first, link.distance_m)
    uplink = state.uplinks[r, first, hop - 1]
    return Route(k, hop - 1, first, np.int64(uplink.station), link.distance_m + uplink.distance_m)


@inline
def route_exists(state: State, r: int, d: int, number: int) -> bool:
    if not 0 <= number < route_count(state) or state.devices[r, d].tx_power_w == 0:
        return False
    route = route_at(state, r, d, number)
    return route.uplink == NOWHERE or can_relay(state, r, route.first, route.last)


@inline
def can_relay(state: State, r: int, first: int, last: int) -> bool:
    station = state.stations[r, first]
    wired = station.tier == SMALL_TIER and state.resources[r, last, RELAY].wired
    return wired or station.tx_power_w > 0


@inline
def relays_by_radio(state: State, r: int, route: Route) -> bool:
    return route.uplink != NOWHERE and not state.resources[r, route.last, RELAY].wired


@inline
def route_has_failed(state: State, r: int, route: Route) -> bool:
    """A failed station keeps its routes, but has nothing free."""
    return state.stations[r, route.first].failed or state.stations[r, route.last].failed
