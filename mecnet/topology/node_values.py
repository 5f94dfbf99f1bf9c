"""What may be drawn for each node: once in a run, and fixed as its place is."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from mecnet.scenario import Scenario
from mecnet.scenario.distributions import Distribution, Drawn
from mecnet.streams import stream
from mecnet.topology.placement import placing_seeds

_WRITTEN: Mapping[str, Callable[[Any], Drawn]] = {
    "cpu_hz": lambda group: getattr(group, "server", group).cpu,
    "tx_power_w": lambda group: group.tx_power,
    "capacity_j": lambda group: group.battery.capacity if group.battery else math.inf,
    "battery_j": lambda group: (
        math.inf if not group.battery or group.battery.initial is None else group.battery.initial
    ),
}


def node_values(scenario: Scenario, seeds: Sequence[int], kind: str, name: str) -> np.ndarray:
    """For the `"devices"` or `"stations"`, shaped (runs, nodes). `battery_j` is at the start."""
    placing = placing_seeds(scenario, seeds)
    parts = [np.empty((len(seeds), 0))]
    for label, group in getattr(scenario, kind).items():
        if isinstance(value := _WRITTEN[name](group), Distribution):
            chance = [stream(seed, name, kind, label).random(group.size) for seed in placing]
            value = value.quantile(np.array(chance))  # type: ignore[assignment]
        parts.append(np.full((len(seeds), group.size), value))
    values = np.concatenate(parts, axis=1)
    if name == "battery_j":
        return np.minimum(values, node_values(scenario, seeds, kind, "capacity_j"))
    return values
