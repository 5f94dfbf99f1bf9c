"""The arrays that the planning agents work in."""

from typing import NamedTuple

import numpy as np

from mecnet import kernels

MOST_OPTIONS = 6  # routes per task that a search considers
PRICE_POINTS = 8

# What a device pays for battery energy, on top of the scenario's price, and its limits per task.
TERMS = kernels.record(
    battery_price="f8",
    # If `span_j` is above 0, the mean price over spends of `span_j` times 2⁻ⁿ, largest first.
    span_j="f8",
    mean_price=("f8", PRICE_POINTS),
    min_energy_j="f8",
    max_energy_j="f8",
    income_j="f8",  # the mean harvest of a slot
)

# A server's future, in slots from now.
OUTLOOK = kernels.record(free_at="i8", booked_until="i8", best_gain="f8")


class Workspace(NamedTuple):
    """`terms` and `slot_value` have a runs axis; the rest is scratch space for one run."""

    terms: np.ndarray  # TERMS (runs, devices)
    slot_value: np.ndarray  # (runs, stations): what a slot of each server is worth
    jobs: np.ndarray  # JOB (devices,)
    options: np.ndarray  # JOB (devices, options): each job alone on its best routes, best first
    saved_jobs: np.ndarray
    trials: np.ndarray  # JOB (1,)
    sites: np.ndarray  # SITE (stations,)
    saved_sites: np.ndarray
    outlook: np.ndarray  # OUTLOOK (stations,)
    tolls: np.ndarray  # (stations, slots): see `mecnet.kernels.tuning`
    objective: np.ndarray  # (runs,)
    fading: float  # to expect in a later slot

    @classmethod
    def of(cls, state: kernels.State, options: int, toll_slots: int, fading: float) -> Workspace:
        (runs, devices), stations = state.devices.shape, state.stations.shape[1]
        return cls(
            terms=np.zeros((runs, devices), TERMS),
            slot_value=np.zeros((runs, stations)),
            jobs=np.zeros(devices, kernels.JOB),
            options=np.zeros((devices, min(options, kernels.route_count(state))), kernels.JOB),
            saved_jobs=np.zeros(devices, kernels.JOB),
            trials=np.zeros(1, kernels.JOB),
            sites=np.zeros(stations, kernels.SITE),
            saved_sites=np.zeros(stations, kernels.SITE),
            outlook=np.zeros(stations, OUTLOOK),
            tolls=np.zeros((stations, toll_slots)),
            objective=np.zeros(runs),
            fading=fading,
        )
