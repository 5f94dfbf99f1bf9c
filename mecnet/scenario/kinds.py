"""Sections that come in several kinds, and the keys that go with each."""

from collections.abc import Mapping
from typing import Any

PLACE_KINDS = {
    "at": (),
    "around": ("distance",),
    "area": ("corner",),
    "grid": ("spacing", "corner"),
    "file": ("columns", "skip"),
}
OPTIONAL_IN_PLACE = ("corner", "columns", "skip")

DISTRIBUTIONS = {
    "uniform": (),
    **dict.fromkeys(("normal", "lognormal", "exponential"), ("min", "max")),
    "choice": ("weights",),
}
_DRAWN = (
    *("size", "cycles_per_bit", "deadline", "cpu", "tx_power", "capacity", "initial"),
    *("distance", "speed", "pause", "phase"),
)

_TRACE = ("file", "columns?", "skip?", "interval?", "dates?", "start?")
_THREE_GPP = ("frequency", "sight?", "station_height?", "terminal_height?")

# By section and model. A key that ends in `?` may be left out; those under `*` go with any model.
MODELS: dict[str, dict[str, tuple[str, ...]]] = {
    "path_loss": {
        "*": ("shadowing?",),
        "power_law": ("exponent", "gain_at_1m"),
        "uma": _THREE_GPP,
        "umi": _THREE_GPP,
    },
    "harvest": {
        "*": ("max_power?",),
        "poisson": ("power", "packet"),
        "uniform": ("power",),
        "constant": ("power",),
        "rf": ("power", "fading?", "saturation?", "steepness?", "midpoint?"),
        "trace": (*_TRACE, "scale?", "repeat?"),
        "solar": (*_TRACE, "area", "efficiency", "repeat?"),
    },
    "arrivals": {
        "*": (),
        "poisson": ("rate",),
        "bursty": ("rate", "burst_rate", "calm_for", "burst_for"),
        "periodic": ("period?", "rate?", "phase?"),
        "trace": _TRACE,
    },
    "mobility": {
        "*": (),
        "waypoint": ("speed", "pause?", "area?", "corner?"),
        "trace": (*_TRACE, "stay?"),
    },
}


def keys_of(section: str, model: str) -> dict[str, bool]:
    """The keys that go with a built-in model or a user's own, and whether each is required."""
    keys = ("model?", *MODELS[section]["*"], *MODELS[section].get(model, ("settings?",)))
    return {key.rstrip("?"): not key.endswith("?") for key in keys}


def superseded(section: str, old: Mapping[str, Any], new: Mapping[str, Any]) -> set[str]:
    """The keys of `old` that belong to a kind which `new` replaces. Both hold nodes."""
    given = {key: node.value for key, node in new.items() if node.value is not None}
    rivals = set()
    if section in _RIVALS:
        one, other = _RIVALS[section]
        rivals = (other if one & given.keys() else set()) | (one if other & given.keys() else set())
    if section in MODELS and "model" in given:
        if "model" in old and _spelt(old["model"].value) == _spelt(given["model"]):
            return rivals
        # One model's file or settings would mean nothing to another.
        return rivals | old.keys() - (keys_of(section, _spelt(given["model"])).keys() - _OWN)
    if section in _DRAWN and given.keys() & DISTRIBUTIONS.keys() - old.keys():
        return set(old)
    if section == "radio" and "fading" in new:
        unfaded = {"k_factor", "doppler", "per_subcarrier"}
        return {"rician": set(), "rayleigh": {"k_factor"}}.get(_spelt(given.get("fading")), unfaded)
    return rivals


def _spelt(model: Any) -> str:
    return str(model) if ":" in str(model) else str(model).lower()


_OWN = {*(key.rstrip("?") for key in _TRACE), "settings"}
_RIVALS = {
    "tasks": ({"probability"}, {"arrivals"}),
    "arrivals": ({"rate"}, {"period"}),
    "backhaul": ({"rate"}, {"bandwidth", "subcarriers", "path_loss"}),
}
