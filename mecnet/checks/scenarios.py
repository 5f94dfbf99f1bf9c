"""Scenarios that are valid, yet cannot teach anything.

Each check takes the best case (mean gains, no rival, no interference, idle helpers), so a
finding holds for every agent.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mecnet.checks.best_case import BestCase, best_case
from mecnet.control.registry import check_settings
from mecnet.engine.building import build_state, require_memory
from mecnet.kernels import SERVE, State
from mecnet.kernels.formulas import frequency_within_hz, server_speed_hz
from mecnet.scenario import Scenario, ScenarioLike, load
from mecnet.scenario.own_code import check_own_code
from mecnet.topology import Network, build_network
from mecnet.topology.network import per_node

_FAR_M = 30e3  # beyond the largest terrestrial cells in common use


class Finding(NamedTuple):
    """`kind` is `deadline`, `drop`, `load`, `route`, `energy` or `agent`; `key` says where."""

    kind: str
    key: str
    message: str

    def __str__(self) -> str:
        return f"{self.key}: {self.message}"


def check(scenario: ScenarioLike) -> list[Finding]:
    """Validate a scenario and its agents' settings, and say what is senseless in its first run."""
    scenario = load(scenario)
    check_settings(scenario)
    require_memory(scenario)
    check_own_code(scenario)
    network = build_network(scenario, [scenario.seed])
    state = build_state(network)
    findings = list(_load(network, state))
    for name, members in network.device_groups.items():
        findings += _device_group(scenario, name, state, members)
    findings += _unreached_stations(network, state)
    return findings


def _device_group(scenario: Scenario, name: str, state: State, members: slice) -> Iterator[Finding]:
    group, key = scenario.devices[name], f"devices.{name}"
    if not state.links.size or not group.tx_power:
        cause = "no station has an access band" if group.tx_power else "its tx_power is 0"
        cause = cause if scenario.stations else "there is no station"
        yield Finding("route", key, f"no device has a route, so none can offload: {cause}")
    if group.mobility and (path := group.path) and len(path.time_s) > group.size:
        time_s = path.time_s - group.mobility.start_s
        if time_s.max() <= 0 or time_s.min() >= scenario.slots * scenario.slot:
            yield Finding(
                "route",
                f"{key}.mobility",
                f"nothing moves: the file's rows are from {time_s.min():g} s to {time_s.max():g} s "
                "of the run; set `start`",
            )
    workload = scenario.workload(name)
    if absent := int((workload.presence == 0).sum()):
        yield Finding(
            "load",
            f"{key}.mobility",
            f"{absent} of {group.size} devices never exist, since no slot begins between their "
            "first row and their last; set `start`, or `stay: true`",
        )
    if workload.replay and workload.replay.missed:
        yield Finding(
            "load",
            f"{key}.tasks.arrivals",
            f"{workload.replay.missed} of its tasks never arrive, since they lie outside their "
            "device's rows in `mobility.file`; set `mobility.stay: true` to keep them",
        )
    if state.links.size and group.tx_power:
        distance_m = state.links["distance_m"][0, members, 0]
        if len(far_m := distance_m[distance_m > _FAR_M]):
            yield Finding(
                "route",
                f"{key}.{'mobility' if group.path else 'place'}",
                f"{len(far_m)} of {group.size} devices are at least "
                f"{far_m.min() // 1e4 * 10:.0f} km from any station; are their positions right?",
            )
    if workload.per_slot == 0:
        source = "arrivals" if group.tasks.arrivals else "probability"
        yield Finding("load", f"{key}.tasks.{source}", "no task ever arrives")
        return
    if workload.per_slot > 1:
        yield Finding(
            "load",
            f"{key}.tasks.arrivals",
            f"a device gets {workload.per_slot:.3g} tasks per slot, and can start only one; "
            "shorten the slot",
        )
    elif (
        group.tasks.arrivals
        and workload.high["deadline"].max() <= scenario.slot
        and group.tasks.arrivals.model != "periodic"
    ):
        yield Finding(
            "deadline",
            f"{key}.tasks.arrivals",
            "a device starts one task per slot, so any others that arrive with it miss their "
            "deadline; shorten the slot, or lengthen the deadline",
        )
    for index in np.flatnonzero(workload.share):
        yield from _task_class(scenario, name, state, members, int(index))
    if group.battery and not scenario.income_j(group):
        yield Finding("energy", f"{key}.battery", "it starts empty and is never charged")


def _task_class(
    scenario: Scenario, name: str, state: State, members: slice, index: int
) -> Iterator[Finding]:
    workload = scenario.workload(name)
    label, low, high = workload.names[index], workload.low, workload.high
    sizes = low["size"][index], high["size"][index]
    per_bit, price = low["cycles_per_bit"][index], scenario.cost.delay * low["weight"][index]
    smallest, largest = (best_case(state, members, bits, per_bit, price) for bits in sizes)
    key = f"devices.{name}.tasks" + (f".classes.{label}" if label else "")
    yield from _deadline(high["deadline"][index], f"{key}.deadline", smallest)
    drops = [workload.drop_cost(bits, index) for bits in sizes]
    if (drops[0] <= smallest.cost).all() and (drops[1] <= largest.cost).all():
        yield Finding(
            "drop",
            "cost",
            f"dropping every {label + ' ' if label else ''}task of {name} is cheapest: dropping "
            f"the largest costs {drops[1]:.3g}, and finishing it at least "
            f"{largest.cost.min():.3g}; raise drop or drop_per_bit",
        )


def _deadline(deadline_s: float, key: str, smallest: BestCase) -> Iterator[Finding]:
    late = smallest.delay_s > deadline_s * (1 + 1e-9)
    if late.any():
        whose = "" if late.all() else f" of {late.sum()} of the {len(late)} devices"
        yield Finding(
            "deadline",
            key,
            f"no task{whose} can meet its deadline of {_time(deadline_s)}: the smallest needs at "
            f"least {_time(smallest.delay_s[late].min())} at the mean gain",
        )
    elif smallest.local_s > deadline_s * (1 + 1e-9):
        yield Finding(
            "deadline",
            key,
            f"no task can meet its deadline of {_time(deadline_s)} on the device: the smallest "
            f"needs {_time(smallest.local_s)} there",
        )


def _load(network: Network, state: State) -> Iterator[Finding]:
    """Compare the cycles that arrive with all the processors that could take them."""
    scenario = network.scenario
    demand_hz, capacity_hz = scenario.demand_hz, 0.0
    for name, members in network.device_groups.items():
        group = scenario.devices[name]
        most_hz = frequency_within_hz(group.kappa, group.power_budget or math.inf, 1e30)
        capacity_hz += state.devices["cpu_hz"][0, members].clip(max=most_hz).sum()
    cycles_per_bit = max(scenario.workload(name).cycles_per_bit.max() for name in scenario.devices)
    reached = _reached(scenario, state)
    for name, members in network.station_groups.items():
        station, helpers = state.stations[0, members.start].copy(), scenario.stations[name].helpers
        cpu_hz = state.resources["size_hz"][0, members, SERVE]
        helping_hz = server_speed_hz(station, 0.0, cycles_per_bit)
        speed_hz = cpu_hz + helping_hz * (helpers.availability if helpers else 0.0)
        capacity_hz += reached[members] @ speed_hz
    if demand_hz > capacity_hz:
        yield Finding(
            "load",
            "devices",
            f"load exceeds capacity: tasks bring {demand_hz / 1e9:.3g} GHz of work, and all the "
            f"processors in reach do {capacity_hz / 1e9:.3g} GHz",
        )


def _reached(scenario: Scenario, state: State) -> np.ndarray:
    """Whether some device has a route to each station."""
    reached = np.zeros(state.stations.shape[1], dtype=bool)
    usable = state.links["station"][0, :, : scenario.radio.usable]
    reached[usable[state.devices["tx_power_w"][0] > 0]] = True
    if any(group.mobility and group.tx_power for group in scenario.devices.values()):
        reached |= per_node(scenario.stations, lambda group: bool(group.access)).astype(bool)
    relays = per_node(scenario.stations, scenario.relays).astype(bool)
    reached[state.uplinks["station"][0, reached & relays]] = True
    return reached


def _unreached_stations(network: Network, state: State) -> Iterator[Finding]:
    reached = _reached(network.scenario, state)
    for name, members in network.station_groups.items():
        if reached.any() and not reached[members].any():
            yield Finding(
                "route",
                f"stations.{name}",
                "no route ends here: that takes an access band within reach of a device, or "
                "a backhaul band and a small station with a tx_power",
            )


def _time(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1e3:.3g} ms"
