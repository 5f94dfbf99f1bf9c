"""How metrics are named, scaled and spelt for people."""

import math

import numpy as np
from numpy.typing import ArrayLike

from mecnet.results.summary import PERCENTILES, RECORDED

NAMES = {
    "cost_per_task": "Cost per task",
    "cost_per_slot": "Cost per slot",
    "completion_ratio": "Completed tasks",
    "drop_ratio": "Dropped tasks",
    "mean_delay_s": "Mean delay",
    "energy_j": "Energy drawn",
    "device_energy_j": "Energy drawn by devices",
    "harvested_j": "Energy harvested",
    "grid_j": "Energy from the grid",
    "mean_battery_j": "Mean battery charge",
    "apc_met_ratio": "APC ≥ RPC",
    "decision_s": "Time per decision",
    **{f"delay_p{percent}_s": f"Delay, {percent}th percentile" for percent in PERCENTILES},
}
_UNITS = {"s": "s", "j": "J", "w": "W", "hz": "Hz", "m": "m", "bits": "bit", "ratio": "%"}
_PREFIXES = dict(zip(range(-12, 13, 3), [*"pnµm", "", *"kMGT"], strict=True))
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def caption(metric: str, values: ArrayLike) -> tuple[str, float]:
    """A metric's name with a unit that suits `values`, and the factor that brings them to it."""
    stem, _, suffix = metric.rpartition("_")
    unit = _UNITS.get(suffix) if stem else None
    words = (stem if unit else metric).removeprefix(RECORDED).replace("_", " ")
    name = NAMES.get(metric, words[:1].upper() + words[1:])
    if unit == "%":
        return f"{name} (%)", 100
    power = min(max(3 * (_magnitude(values) // 3), -12), 12)
    if unit:
        return f"{name} ({_PREFIXES[power]}{unit})", 10.0**-power
    if 0 <= power <= 3:
        return name, 1
    return f"{name} (×{power_of_ten(power)})", 10.0**-power


def rounded(value: float, digits: int, separator: str = "") -> str:
    """To `digits` significant ones, but a large number whole, with `separator` in its thousands."""
    if 10 ** (digits - 1) <= abs(value) < 1e12:
        return f"{value:,.0f}".replace(",", separator)
    return f"{value:.{digits}g}"


def seeds_text(first: int, runs: int) -> str:
    return f"seed {first}" if runs == 1 else f"seeds {first} to {first + runs - 1}"


def power_of_ten(power: int) -> str:
    return f"10{str(power).translate(_RAISED)}"


def spelt(means: ArrayLike, half_widths: ArrayLike, signed: bool = False) -> list[str]:
    """A column as `mean ± half-width`, with decimals for three digits of a typical value."""
    form = f".{max(2 - _magnitude(means), 1)}f"
    return [
        "–"
        if math.isnan(mean)
        else f"{mean:{'+' * signed}{form}}" + ("" if math.isnan(half) else f" ± {half:{form}}")
        for mean, half in np.broadcast(means, half_widths)
    ]


def _magnitude(values: ArrayLike) -> int:
    sizes = np.abs(np.asarray(values, dtype=float))
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    return math.floor(math.log10(np.median(sizes))) if sizes.size else 0
