"""Scenarios that each add one feature to a plain one, and the files that they read."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pvlib
from numpy.typing import ArrayLike

import mecnet
from mecnet.topology import build_network

SOLAR_YEAR = Path(pvlib.__file__).parent / "data" / "723170TYA.CSV"


class Slope(mecnet.PathLossModel):
    def loss_db(self, distance_m: np.ndarray) -> ArrayLike:
        return 30 + 40 * np.log10(np.maximum(distance_m, 1))


class Gusts(mecnet.HarvestModel):
    def power_w(self, time_s: float) -> ArrayLike:
        return self.rng.exponential(0.4, self.count)


class Coins(mecnet.ArrivalModel):
    def arrivals(self, time_s: float) -> ArrayLike:
        return self.rng.random(self.count) < 0.6


class Drift(mecnet.MobilityModel):
    def move(self, time_s: float, position_m: np.ndarray) -> ArrayLike:
        return position_m + 0.1 * self.slot_s


def write_traces(plain: mecnet.Scenario, folder: Path) -> None:
    """Traces with the plain scenario's mean harvest, load and places."""
    rng, seconds = np.random.default_rng(0), plain.slots * plain.slot
    start_m = build_network(plain, [plain.seed]).device_position_m[0]
    devices, steps = len(start_m), 20
    slot, device = np.nonzero(rng.random((plain.slots, devices)) < 0.6)
    walk_m = start_m + np.cumsum(rng.normal(0, seconds / steps, (steps, devices, 2)), axis=0)
    tables = {
        "power": {"time": np.linspace(0, seconds, 1000), "power": rng.uniform(0, 0.8, 1000)},
        "tasks": {"time": slot * plain.slot, "device": device},
        "moves": {
            "time": np.repeat(np.linspace(0, seconds, steps), devices),
            "device": np.tile(np.arange(devices), steps),
            "x": walk_m[..., 0].ravel(),
            "y": walk_m[..., 1].ravel(),
        },
    }
    for name, columns in tables.items():
        pd.DataFrame(columns).to_csv(folder / f"{name}.csv", index=False)


def feature_overrides(folder: Path) -> dict[str, dict[str, Any]]:
    def phone(key: str, **section: Any) -> dict[str, Any]:
        return {f"devices.phone.{key}": section}

    bursts = {"rate": 100, "burst_rate": 400, "calm_for": 1, "burst_for": 0.2}
    panel = {"file": SOLAR_YEAR, "start": "06-21 12:00", "area": "25 cm2", "efficiency": 0.2}
    return {
        "Rician fading": {"radio": {"fading": "rician", "k_factor": "6 dB"}},
        "correlated fading": {"radio.doppler": "10 Hz"},
        "fading per subcarrier": {"radio.per_subcarrier": True},
        "shadowing": {"radio.path_loss.shadowing": "8 dB"},
        "UMa": {"radio.path_loss": {"model": "uma", "frequency": "3.5 GHz"}},
        "min_rate": {"stations.macro.access.min_rate": "10 Mbit/s"},
        "rf harvest": phone("harvest", model="rf", fading="rayleigh", saturation=0.8),
        "harvest trace": phone("harvest", model="trace", file=folder / "power.csv"),
        "solar year": phone("harvest", model="solar", **panel),
        "Poisson arrivals": phone("tasks.arrivals", model="poisson", rate=150),
        "bursty arrivals": phone("tasks.arrivals", model="bursty", **bursts),
        "task classes": phone("tasks.classes", urgent={"weight": 3}, lax={"deadline": "8 ms"}),
        "task trace": phone("tasks.arrivals", model="trace", file=folder / "tasks.csv"),
        "waypoints": phone("mobility", model="waypoint", speed={"uniform": [1, 15]}),
        "movement trace": phone("mobility", model="trace", file=folder / "moves.csv"),
        "outages": {"stations.macro.outages": {"up_for": "10 s", "down_for": "1 s"}},
        "own path loss": {"radio.path_loss": {"model": Slope}},
        "own harvest": phone("harvest", model=Gusts),
        "own arrivals": phone("tasks.arrivals", model=Coins),
        "own mobility": phone("mobility", model=Drift),
    }


def write_long_traces(folder: Path, rows: int) -> dict[str, dict[str, Any]]:
    """A file of each kind, with dates, and the overrides of `eh-mec` that read it."""
    rng, device = np.random.default_rng(0), np.arange(rows) % 10
    time = pd.date_range("2024-03-13", periods=rows, freq="s")
    place = {"lat": rng.normal(-37.8, 0.01, rows), "lon": rng.normal(144.9, 0.01, rows)}
    tables = {
        "harvest": {"time": time, "power_mW": rng.uniform(0, 800, rows)},
        "tasks.arrivals": {"time": time, "device": device, "bytes": rng.integers(1, 999, rows)},
        "mobility": {"time": time, "device": device, **place},
    }
    for key, columns in tables.items():
        pd.DataFrame(columns).to_csv(folder / f"{key}.csv", index=False)
    return {
        key: {f"devices.phone.{key}": {"model": "trace", "file": folder / f"{key}.csv"}}
        for key in tables
    }
