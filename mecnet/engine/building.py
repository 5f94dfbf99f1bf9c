"""The state at time 0."""

import math
from collections.abc import Mapping

import numpy as np
import psutil

from mecnet.errors import ScenarioError
from mecnet.kernels import state as layout
from mecnet.kernels.formulas import LIGHT_M_PER_S, path_gain
from mecnet.kernels.state import State
from mecnet.scenario import DeviceGroup, Scenario, StationGroup
from mecnet.scenario.schema import Group
from mecnet.topology.network import Nearest, Network, per_node, reaches


def require_memory(scenario: Scenario) -> None:
    """Refuse at once what would end in swapping or in being killed."""
    devices = sum(group.size for group in scenario.devices.values())
    stations = sum(group.size for group in scenario.stations.values())
    reach, relay_reach = reaches(scenario)
    per_link = 3 * layout.LINK.itemsize  # with the network's own arrays, and the draws
    per_device = layout.DEVICE.itemsize + 2 * layout.TASK.itemsize + reach * per_link
    per_device += _queue_places(scenario) * layout.WAITING.itemsize
    per_station = layout.STATION.itemsize + layout.RESOURCES * layout.RESOURCE.itemsize
    per_station += relay_reach * per_link
    needed = scenario.runs * (devices * per_device + stations * per_station + 8 * layout.DELAY_BINS)
    if needed > (total := psutil.virtual_memory().total):
        raise ScenarioError(
            f"{scenario.runs} runs of {devices} devices with reach {reach} need about "
            f"{needed / 1e9:.0f} GB, and this machine has {total / 1e9:.0f} GB; "
            "lower runs, count, radio.reach or tasks.queue"
        )


def build_state(network: Network, slots_kept: int = 1) -> State:
    scenario, runs = network.scenario, len(network.seeds)
    devices, stations = network.device_position_m.shape[1], network.station_position_m.shape[1]
    state = State(
        runs=np.zeros(runs, layout.RUN),
        devices=np.zeros((runs, devices), layout.DEVICE),
        links=np.zeros(network.access.station.shape, layout.LINK),
        stations=np.zeros((runs, stations), layout.STATION),
        uplinks=np.zeros(network.backhaul.station.shape, layout.LINK),
        resources=np.zeros((runs, stations, layout.RESOURCES), layout.RESOURCE),
        queue=np.zeros((runs, _queue_places(scenario), devices), layout.WAITING),
        tasks=np.zeros((runs, 1 + devices), layout.TASK),
        order=np.zeros((runs, devices), np.int64),
        slots=np.zeros((runs, slots_kept), layout.SLOT),
        log=np.zeros((runs, 0), layout.TASK),
        delay_counts=np.zeros((runs, layout.DELAY_BINS), np.int64),
    )
    _fill(state.runs, _run_fields(scenario))
    for name, members in network.device_groups.items():
        _fill(state.devices[:, members], _device_fields(scenario, scenario.devices[name]))
    for name, members in network.station_groups.items():
        _fill(state.stations[:, members], _station_fields(scenario, scenario.stations[name]))
        _fill_resources(state.resources[:, members], scenario.stations[name])
    _fill_links(state.links, network.access, scenario)
    _fill_links(state.uplinks, network.backhaul, scenario)
    return state


def _queue_places(scenario: Scenario) -> int:
    """Room behind the oldest task. One arrives per slot, so a deadline shortens the queue."""
    longest = max(
        min(tasks.queue, (tasks.deadline or math.inf) / scenario.slot + 2)
        for tasks in (group.tasks for group in scenario.devices.values())
    )
    return max(int(longest) - 1, 1)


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
        "tx_power_w": group.tx_power,
        "power_budget_w": group.power_budget or math.inf,
        "free_power_w": group.power_budget or math.inf,
        "capacity_j": group.battery.capacity if group.battery else math.inf,
        "battery_j": group.battery.initial_j if group.battery else math.inf,
        "energy_price": scenario.cost.energy * (tier in scenario.cost.energy_of),
    }


def _device_fields(scenario: Scenario, group: DeviceGroup) -> dict[str, float]:
    return _node_fields(scenario, group, "device") | {
        "cpu_hz": group.cpu,
        "kappa": group.kappa,
        "standby_power_w": group.standby_power,
        "probability": group.tasks.probability,
        "cycles_per_bit": group.tasks.cycles_per_bit,
        "deadline_s": group.tasks.deadline or math.inf,
        "delay_price": scenario.cost.delay * group.tasks.weight,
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
        "idle_helpers": group.helpers.count if group.helpers else 0,
    }


def _fill_resources(resources: np.ndarray, group: StationGroup) -> None:
    sizes: dict[int, tuple[float, int | None]] = {layout.SERVE: (group.server.cpu, None)}
    for stage, band in ((layout.UPLOAD, group.access), (layout.RELAY, group.backhaul)):
        sizes[stage] = (band.bandwidth, band.subcarriers) if band else (0.0, None)
    for stage, (size_hz, subcarriers) in sizes.items():
        units = subcarriers or 1
        fields = {"units": units, "free_units": units, "whole_units": bool(subcarriers)}
        _fill(resources[..., stage], fields | {"size_hz": size_hz})


def _fill_links(links: np.ndarray, nearest: Nearest, scenario: Scenario) -> None:
    if (law := scenario.radio.path_loss) and links.size:
        names = per_node(scenario.stations, lambda g: (g.access and g.access.band) or g.tier)
        links["band"] = np.unique(names, return_inverse=True)[1][nearest.station]
        links["station"], links["distance_m"] = nearest
        links["gain"] = links["mean_gain"] = path_gain(
            nearest.distance_m, law.gain_at_1m, law.exponent
        )
