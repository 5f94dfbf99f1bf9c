"""What the lower bound's argument covers. A key or a model that is not listed here gets no bound.

Before adding one, check it against each step of `docs/bound.md`.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import BaseModel

from mecnet.scenario import Scenario
from mecnet.scenario.file_keys import HOW_TO_READ
from mecnet.scenario.kinds import DISTRIBUTIONS

ANY = object()  # every value of a key, and all that is beneath it
CONSTANT = object()  # a number, and no distribution
OWN = "your own model"


def _any(*keys: str) -> dict[str, Any]:
    return dict.fromkeys(keys, ANY)


# A mapping lists the keys of a section, `*` stands for any name, and a set lists values.
_PATH_LOSS = {
    "model": {"power_law", "uma", "umi", OWN},
    **_any("settings", "exponent", "gain_at_1m", "frequency", "sight", "shadowing"),
    **_any("station_height", "terminal_height"),
}
_BAND = {**_any("bandwidth", "subcarriers"), "path_loss": _PATH_LOSS}
_NODE = {
    **_any("count", "place", "tx_power", "power_budget"),
    "battery": _any("capacity", "initial"),
    "harvest": {
        "model": {"poisson", "uniform", "constant", "rf", "trace", "solar", OWN},
        **_any("settings", "power", "packet", "max_power", "fading", "saturation", "steepness"),
        **_any(
            "midpoint",
            "file",
            *HOW_TO_READ,
            "dates",
            "start",
            "scale",
            "area",
            "efficiency",
            "repeat",
        ),
    },
}
_STATION = {
    **_NODE,
    "tier": {"small", "macro"},
    "access": {**_BAND, **_any("band", "min_rate")},
    "backhaul": {**_BAND, "rate": ANY},
    "server": _any("cpu", "kappa", "busy_power"),
    "helpers": _any("count", "cpu", "link", "idle_for", "engaged_for"),
    "static_power": ANY,
    "outages": _any("up_for", "down_for", "schedule"),
}
_DEVICE = {
    **_NODE,
    **_any("cpu", "kappa", "standby_power"),
    "tasks": {
        **_any("probability", "weight", "queue"),
        "size": _any(*DISTRIBUTIONS, "min", "max", "weights"),
        **dict.fromkeys(("cycles_per_bit", "deadline"), CONSTANT),
    },
}
COVERED = {
    **_any("format", "slot", "slots", "warmup", "seed", "runs", "placement_seed", "origin"),
    **_any("metrics", "agent", "agents", "provenance"),
    "radio": {
        "path_loss": _PATH_LOSS,
        "fading": {"none", "rayleigh", "rician"},
        **_any("k_factor", "doppler", "noise", "interference", "propagation"),
        **_any("reach", "route_reach", "relay_reach"),
    },
    "stations": {"*": _STATION},
    "devices": {"*": _DEVICE},
    "cost": _any("energy", "grid", "delay", "drop", "drop_per_bit", "energy_of"),
}


def uncovered_keys(scenario: Scenario) -> list[str]:
    """The most general first."""
    return sorted(_uncovered(scenario, COVERED, ()), key=lambda key: key.count("."))


def _uncovered(value: Any, covered: Any, path: tuple[str, ...]) -> Iterator[str]:
    if covered is ANY or (covered is CONSTANT and isinstance(value, float)):
        return
    if isinstance(covered, set):
        if (OWN if ":" in str(value) else value) not in covered:
            yield f"{'.'.join(path)}: {value}"
    elif covered and isinstance(value, Mapping):
        for name, member in value.items():
            yield from _uncovered(member, covered.get("*"), (*path, name))
    elif isinstance(covered, dict) and isinstance(value, BaseModel):
        for key, field in type(value).model_fields.items():
            member = getattr(value, key)
            if member or member != field.get_default(call_default_factory=True):  # it is in use
                yield from _uncovered(member, covered.get(key), (*path, key))
    else:
        yield ".".join(path)
