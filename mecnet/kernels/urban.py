"""Path loss in the urban macro and micro scenarios of 3GPP TR 38.901, outdoors."""

import math

import numpy as np

from mecnet.kernels.compiling import inline, kernel
from mecnet.kernels.state import Record, record

PER_DB = math.log(10) / 10

# Each loss is `[0] + [1] log10(d)` in dB. A `sight_range_m` of 0 marks a station with another law.
URBAN = record(
    near=("f8", 2),
    far=("f8", 2),
    hidden=("f8", 2),
    breakpoint_m="f8",
    rise_m="f8",
    sight_range_m="f8",
    sight_bonus="f8",
    sight_share="f8",  # 0 or 1 if all links are alike, else NaN
)

# Table 7.4.1-1. In sight: the constant, the slope before the breakpoint, and the weight of the
# breakpoint beyond it. Out of sight: the constant, the slopes in distance and in frequency, and
# the relief per metre of the terminal's height.
_IN_SIGHT = {"uma": (28.0, 22.0, 9.0), "umi": (32.4, 21.0, 9.5)}
_OUT_OF_SIGHT = {"uma": (13.54, 39.08, 20.0, 0.6), "umi": (22.4, 35.3, 21.3, 0.3)}
_STATION_HEIGHT_M = {"uma": 25.0, "umi": 10.0}
_SIGHT_RANGE_M = {"uma": 63.0, "umi": 36.0}  # table 7.4.2-1


def urban_law(
    model: str,
    carrier_hz: float,
    sight: str | None,
    station_m: float | None,
    terminal_m: float | None,
) -> tuple:
    """An URBAN row, for an effective height of the surroundings of 1 m."""
    station_m, terminal_m = station_m or _STATION_HEIGHT_M[model], terminal_m or 1.5
    log_f, rise_m = math.log10(carrier_hz / 1e9), station_m - terminal_m
    breakpoint_m = 4 * (station_m - 1) * (terminal_m - 1) * carrier_hz / 3e8
    constant, slope, weight = _IN_SIGHT[model]
    near = (constant + 20 * log_f, slope)
    far = (near[0] - weight * math.log10(breakpoint_m**2 + rise_m**2), 40.0)
    constant, slope, per_log_f, per_m = _OUT_OF_SIGHT[model]
    hidden = (constant + per_log_f * log_f - per_m * (terminal_m - 1.5), slope)
    bonus = 1.25 * (max(terminal_m - 13, 0) / 10) ** 1.5 * (model == "uma")
    share = {"los": 1.0, "nlos": 0.0}.get(sight or "random", math.nan)
    return near, far, hidden, breakpoint_m, rise_m, _SIGHT_RANGE_M[model], bonus, share


@inline
def _sight_probability(law: Record, ground_m: float) -> float:
    if not math.isnan(law.sight_share):
        return law.sight_share
    near = 18 / max(ground_m, 18.0)
    chance = near + math.exp(-ground_m / law.sight_range_m) * (1 - near)
    if law.sight_bonus:
        chance *= 1 + law.sight_bonus * (ground_m / 100) ** 3 * math.exp(-ground_m / 150)
    return chance


@kernel
def urban_gains(
    laws: np.ndarray, station: np.ndarray, ground_m: np.ndarray, sight: np.ndarray, gain: np.ndarray
) -> None:
    """Fill `gain` for the links to stations with such a law. `sight` is each link's chance."""
    for i in range(len(gain)):
        law = laws[station[i]]
        if law.sight_range_m:
            log_d = math.log(max(ground_m[i] ** 2 + law.rise_m**2, 1.0)) / (20 * PER_DB)
            seen = law.far if ground_m[i] > law.breakpoint_m else law.near
            loss_db = seen[0] + seen[1] * log_d
            if sight[i] >= _sight_probability(law, ground_m[i]):
                loss_db = max(loss_db, law.hidden[0] + law.hidden[1] * log_d)
            gain[i] = math.exp(-PER_DB * loss_db)
