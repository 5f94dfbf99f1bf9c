"""The networks that are timed, and how."""

import math
import time
from collections.abc import Callable

import numpy as np

import mecnet

REPEATS = 3
OFFLOADING = {"target": "macro", "power_share": 0.1}


def grid_scenario(devices: int, stations: int, slots: int, runs: int = 1) -> mecnet.Scenario:
    """`eh-mec` on a grid of stations, with enough harvest for `fixed` to complete most tasks."""
    rows = max(n for n in range(1, math.isqrt(stations) + 1) if stations % n == 0)
    overrides = {
        "slots": slots,
        "runs": runs,
        "radio.reach": 4,
        "stations.macro.place": {"grid": [stations // rows, rows], "spacing": 500},
        "devices.phone.count": devices,
        "devices.phone.harvest.power": "400 mW",
        "agents.fixed": OFFLOADING,
    }
    return mecnet.load("eh-mec", overrides)


def tiered_scenario(devices: int, slots: int) -> mecnet.Scenario:
    """`three-tier`, with its stations repeated to keep the devices per station."""
    copies = max(round(devices / 14), 1)
    overrides = {
        "slots": slots,
        "warmup": 0,
        "devices.sensor.count": devices,
        "stations.small.place": {"grid": [2 * copies, 2], "spacing": 450, "corner": [0, -225]},
        "stations.macro.place": {"grid": [2 * copies, 1], "spacing": 450},
    }
    return mecnet.load("three-tier", overrides)


def best_rate(work: Callable[[], float]) -> float:
    """`work` returns how much it did."""
    rates = []
    for _ in range(REPEATS):
        start_s = time.process_time()
        done = work()
        rates.append(done / (time.process_time() - start_s))
    return max(rates)


def least_wall_s(*works: Callable[[], object]) -> list[float]:
    """Each in turn, several times, so that a slow spell of the machine hits them all."""
    seconds = np.empty((REPEATS, len(works)))
    for repeat, index in np.ndindex(seconds.shape):
        start_s = time.perf_counter()
        works[index]()
        seconds[repeat, index] = time.perf_counter() - start_s
    return seconds.min(axis=0).tolist()
