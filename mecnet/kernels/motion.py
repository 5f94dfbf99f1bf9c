"""Where moving devices are, and which stations are nearest to them.

Arrays for a block of slots are shaped (slots, devices, ...), for one run.
"""

import math

import numpy as np

from mecnet.kernels.compiling import inline, kernel
from mecnet.kernels.sampling import keyed_chance
from mecnet.kernels.state import Record, record

# A straight walk to a waypoint, and the pause there.
LEG = record(
    key="i8",
    draws="i8",
    from_m=("f8", 2),
    to_m=("f8", 2),
    start_s="f8",
    arrive_s="f8",
    leave_s="f8",
)


@kernel
def walk(
    legs: np.ndarray, ranges: tuple[np.ndarray, ...], time_s: np.ndarray, position_m: np.ndarray
) -> None:
    """Random waypoint. `ranges` are of x, y, speed and pause: two ends, or else many quantiles."""
    for i in range(len(legs)):
        leg = legs[i]
        for slot in range(len(time_s)):
            while leg.leave_s <= time_s[slot]:
                _next_leg(leg, ranges)
            part = min((time_s[slot] - leg.start_s) / (leg.arrive_s - leg.start_s + 1e-300), 1.0)
            for axis in range(2):
                start_m = leg.from_m[axis]
                position_m[slot, i, axis] = start_m + part * (leg.to_m[axis] - start_m)


@inline
def _draw(leg: Record, ranges: tuple[np.ndarray, ...], which: int) -> float:
    leg.draws += 1
    chance, values = keyed_chance(leg.key, leg.draws), ranges[which]
    if len(values) > 2:
        return values[int(chance * len(values))]
    return values[0] + (values[1] - values[0]) * chance


@inline
def _next_leg(leg: Record, ranges: tuple[np.ndarray, ...]) -> None:
    for axis in range(2):
        leg.from_m[axis], leg.to_m[axis] = leg.to_m[axis], _draw(leg, ranges, axis)
    length_m = math.hypot(leg.to_m[0] - leg.from_m[0], leg.to_m[1] - leg.from_m[1])
    leg.start_s = leg.leave_s
    leg.arrive_s = leg.start_s + length_m / _draw(leg, ranges, 2)
    leg.leave_s = leg.arrive_s + _draw(leg, ranges, 3)


@kernel
def follow(
    row_s: np.ndarray,
    row_m: np.ndarray,
    first: np.ndarray,
    rows: np.ndarray,
    time_s: np.ndarray,
    position_m: np.ndarray,
) -> None:
    """Straight lines between a trace's rows, and rest beyond its ends.

    Device i has the rows from `first[i]` to the next, and has got as far as `rows[i]`.
    """
    for i in range(len(rows)):
        row, last = rows[i], first[i + 1] - 1
        for slot in range(len(time_s)):
            while row < last and row_s[row + 1] <= time_s[slot]:
                row += 1
            after, part = min(row + 1, last), 0.0
            if row < last and time_s[slot] > row_s[row]:
                part = (time_s[slot] - row_s[row]) / (row_s[after] - row_s[row])
            for axis in range(2):
                start_m = row_m[row, axis]
                position_m[slot, i, axis] = start_m + part * (row_m[after, axis] - start_m)
        rows[i] = row


@kernel
def rank_candidates(
    position_m: np.ndarray,
    stations_m: np.ndarray,
    candidates: np.ndarray,
    anchors: np.ndarray,
    squares: np.ndarray,
    station: np.ndarray,
    distance_m: np.ndarray,
    unsure: np.ndarray,
) -> int:
    """The nearest stations among each device's `candidates`, which are kept sorted.

    No other station is within `anchors[i, 2]` of the point `anchors[i, :2]`. Where that does not
    rule the others out, `unsure` is set. Returns how often. `squares` is scratch space.
    """
    count, reach = 0, station.shape[2]
    for i in range(position_m.shape[1]):
        for slot in range(position_m.shape[0]):
            x_m, y_m = position_m[slot, i, 0], position_m[slot, i, 1]
            for k in range(candidates.shape[1]):
                s, place = candidates[i, k], k
                square = (stations_m[s, 0] - x_m) ** 2 + (stations_m[s, 1] - y_m) ** 2
                while place and (
                    squares[place - 1] > square
                    or (squares[place - 1] == square and candidates[i, place - 1] > s)
                ):
                    squares[place], candidates[i, place] = (
                        squares[place - 1],
                        candidates[i, place - 1],
                    )
                    place -= 1
                squares[place], candidates[i, place] = square, s
            for k in range(reach):
                station[slot, i, k], distance_m[slot, i, k] = (
                    candidates[i, k],
                    math.sqrt(squares[k]),
                )
            moved_m = math.sqrt((x_m - anchors[i, 0]) ** 2 + (y_m - anchors[i, 1]) ** 2)
            unsure[slot, i] = distance_m[slot, i, reach - 1] + moved_m >= anchors[i, 2] * (1 - 1e-9)
            count += unsure[slot, i]
    return count
