"""The state at time 0."""

import functools
import math
from collections.abc import Mapping
from typing import Literal

import numpy as np
import psutil

from mecnet.errors import ScenarioError
from mecnet.kernels import state as layout
from mecnet.kernels.formulas import LIGHT_M_PER_S
from mecnet.kernels.state import State
from mecnet.kernels.subcarriers import BANDS
from mecnet.scenario import Scenario, StationGroup
from mecnet.scenario.groups import Group
from mecnet.topology.network import Network, band_numbers, reaches
from mecnet.topology.node_values import node_values
from mecnet.topology.path_loss import MeanGains

_BYTES_PER_ARRIVAL = 64  # while a slot's tasks are drawn


def require_memory(scenario: Scenario) -> None:
    """Refuse at once what would end in swapping or in being killed."""
    devices = scenario.device_count
    stations = scenario.station_count
    reach, relay_reach = reaches(scenario)
    # With the network's own arrays, and the draws.
    per_link, per_band = 3 * layout.LINK.itemsize, 5 * 8 * _fading_subcarriers(scenario)
    per_device = layout.DEVICE.itemsize + 2 * layout.TASK.itemsize + reach * per_link
    per_device += min(reach, scenario.radio.usable) * per_band
    per_device += math.ceil(_most_arrivals(scenario)) * _BYTES_PER_ARRIVAL
    per_device += _queue_places(scenario) * layout.WAITING.itemsize
    per_station = layout.STATION.itemsize + layout.RESOURCES * layout.RESOURCE.itemsize
    per_station += relay_reach * (per_link + per_band)
    needed = scenario.runs * (devices * per_device + stations * per_station + 8 * layout.DELAY_BINS)
    if needed > (total := psutil.virtual_memory().total):
        raise ScenarioError(
            f"{scenario.runs} runs of {devices} devices with reach {reach} need about "
            f"{needed / 1e9:.0f} GB, and this machine has {total / 1e9:.0f} GB; "
            "lower runs, count or tasks.queue, or set a lower radio.reach and route_reach"
        )


def build_state(network: Network, slots_kept: int = 1) -> State:
    scenario, runs = network.scenario, len(network.seeds)
    devices, stations = network.device_position_m.shape[1], network.station_position_m.shape[1]
    carriers = network.access.station[0].size + network.backhaul.station[0].size + BANDS * stations
    state = State(
        runs=np.zeros(runs, layout.RUN),
        devices=np.zeros((runs, devices), layout.DEVICE),
        links=np.zeros(network.heard.station.shape, layout.LINK),
        stations=np.zeros((runs, stations), layout.STATION),
        uplinks=np.zeros(network.backhaul.station.shape, layout.LINK),
        resources=np.zeros((runs, stations, layout.RESOURCES), layout.RESOURCE),
        carriers=np.zeros((runs, carriers, _fading_subcarriers(scenario))),
        queue=np.zeros((runs, _queue_places(scenario), devices), layout.WAITING),
        tasks=np.zeros((runs, 1 + devices), layout.TASK),
        order=np.zeros((runs, devices), np.int64),
        slots=np.zeros((runs, slots_kept), layout.SLOT),
        log=np.zeros((runs, 0), layout.TASK),
        delay_counts=np.zeros((runs, layout.DELAY_BINS), np.int64),
    )
    sizes = {"most_arrivals": devices, "route_links": network.access.station.shape[2]}
    _fill(state.runs, _run_fields(scenario) | sizes)
    for name, members in network.device_groups.items():
        _fill(state.devices[:, members], _device_fields(scenario, name))
    state.devices["x_m"], state.devices["y_m"] = np.moveaxis(network.device_position_m, 2, 0)
    for name, members in network.station_groups.items():
        _fill(state.stations[:, members], _station_fields(scenario, scenario.stations[name]))
        _fill_resources(state.resources[:, members], scenario.stations[name])
    _fill_drawn(state, network)
    _fill_links(state.links, network, "access")
    _fill_links(state.uplinks, network, "backhaul")
    return state


def _fill_drawn(state: State, network: Network) -> None:
    values = functools.partial(node_values, network.scenario, network.seeds)
    for kind in ("devices", "stations"):
        for name in ("tx_power_w", "capacity_j", "battery_j"):
            getattr(state, kind)[name] = values(kind, name)
    state.devices["cpu_hz"] = values("devices", "cpu_hz")
    state.resources["size_hz"][..., layout.SERVE] = values("stations", "cpu_hz")


def _fading_subcarriers(scenario: Scenario) -> int:
    counts = (band.subcarriers or 0 for band in scenario.radio_bands.values())
    return max(counts, default=0) if scenario.radio.per_subcarrier else 0


def _most_arrivals(scenario: Scenario) -> float:
    """In a slot, at a device with an arrival `rate`."""
    models = [g.tasks.arrivals for g in scenario.devices.values() if g.tasks.arrivals]
    return scenario.slot * max((max(m.rates_hz.values()) for m in models), default=0)


def _queue_places(scenario: Scenario) -> int:
    """Room behind the oldest task. Where one arrives per slot, a deadline shortens the queue."""
    longest = 2.0
    for name, group in scenario.devices.items():
        deadline_s = (
            math.inf if group.tasks.arrivals else scenario.workload(name).longest_deadline_s
        )
        longest = max(longest, min(group.tasks.queue, deadline_s / scenario.slot + 2))
    return int(longest) - 1


def _fill(rows: np.ndarray, fields: Mapping[str, float]) -> None:
    """Set whole records at once: one pass over memory, not one per field."""
    row = np.zeros(1, rows.dtype)
    for name, value in fields.items():
        row[name] = value
    rows.view(f"V{rows.itemsize}")[...] = row.view(f"V{rows.itemsize}")


def _run_fields(scenario: Scenario) -> dict[str, float]:
    return {
        "slot_s": scenario.slot,
        "warmup": scenario.warmup,
        "noise_w_per_hz": scenario.radio.noise,
        "return_s_per_m": 2 / LIGHT_M_PER_S if scenario.radio.propagation else 0.0,
        "drop_price": scenario.cost.drop or 0.0,
        "drop_price_per_bit": scenario.cost.drop_per_bit or 0.0,
        "interference": scenario.radio.interference,
        "station_budgets": any(group.power_budget for group in scenario.stations.values()),
        "shortest_delay_s": math.inf,
    }


def _node_fields(scenario: Scenario, group: Group, tier: str) -> dict[str, float]:
    return {
        "power_budget_w": group.power_budget or math.inf,
        "free_power_w": group.power_budget or math.inf,
        "energy_price": scenario.cost.energy * (tier in scenario.cost.energy_of),
    }


def _device_fields(scenario: Scenario, name: str) -> dict[str, float]:
    group, workload = scenario.devices[name], scenario.workload(name)
    usual = workload.share.argmax()
    return _node_fields(scenario, group, "device") | {
        "present": True,
        "kappa": group.kappa,
        "standby_power_w": group.standby_power,
        "probability": workload.per_slot,
        "cycles_per_bit": workload.cycles_per_bit[usual],
        "deadline_s": workload.deadline_s[usual],
        "delay_price": scenario.cost.delay * workload.weight[usual],
        "weight": workload.weight[usual],
        "drop_price": workload.drop_price[usual],
        "drop_price_per_bit": workload.drop_price_per_bit[usual],
        "task_class": int(usual),
        "queue_limit": group.tasks.queue,
    }


def _station_fields(scenario: Scenario, group: StationGroup) -> dict[str, float]:
    return _node_fields(scenario, group, group.tier) | {
        "tier": layout.SITES.index(group.tier),
        "kappa": group.server.kappa,
        "busy_power_w": group.server.busy_power,
        "static_power_w": group.static_power,
        "grid_price": scenario.cost.grid * (group.tier in scenario.cost.energy_of),
        "helper_cpu_hz": group.helpers.cpu if group.helpers else 0.0,
        "helper_link_bps": group.helpers.link if group.helpers else 0.0,
        "idle_helpers": group.helper_count,
    }


def _fill_resources(resources: np.ndarray, group: StationGroup) -> None:
    sizes: dict[int, tuple[float, int | None]] = {layout.SERVE: (0.0, None)}  # see `_fill_drawn`
    wire_bps = group.backhaul.rate if group.backhaul else None
    for stage, band in ((layout.UPLOAD, group.access), (layout.RELAY, group.backhaul)):
        sizes[stage] = (
            (band.bandwidth or wire_bps or 0.0, band.subcarriers) if band else (0.0, None)
        )
    for stage, (size_hz, subcarriers) in sizes.items():
        units, wired = subcarriers or 1, stage == layout.RELAY and bool(wire_bps)
        fields = {"units": units, "free_units": units, "whole_units": bool(subcarriers)}
        _fill(resources[..., stage], fields | {"size_hz": size_hz, "wired": wired})


def _fill_links(links: np.ndarray, network: Network, band: Literal["access", "backhaul"]) -> None:
    if links.size:
        station, distance_m = network.heard if band == "access" else network.backhaul
        links["station"], links["distance_m"] = station, distance_m
        links["band"] = band_numbers(network.scenario)[station]
        everyone = slice(None)
        gain = MeanGains(network, band)(everyone, everyone, station[:, None], distance_m[:, None])
        links["gain"] = links["mean_gain"] = gain[:, 0]
