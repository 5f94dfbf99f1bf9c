"""A scene, and the frames of a run, as the data of a page's script."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.ticker import EngFormatter

from mecnet.kernels.state import STAGES
from mecnet.scenario import Scenario
from mecnet.scenario.distributions import Drawn
from mecnet.scenario.groups import Group
from mecnet.topology.node_values import node_values
from mecnet.viz.scene import INKS, Scene

if TYPE_CHECKING:
    import pandas as pd


def scene_data(scene: Scene) -> dict[str, Any]:
    """Lists are flat, and positions are pairs of x and y."""
    scenario = scene.network.scenario
    return {
        "inks": INKS,
        "bounds": _flat(scene.bounds_m, scene),
        "layers": [layer._asdict() | {"members": layer.members.tolist()} for layer in scene.layers],
        "devices": _flat(scene.devices_m, scene),
        "stations": _flat(scene.stations_m, scene),
        "groups": {
            kind: [
                {"name": name, "size": group.size, "facts": _facts(group)}
                for name, group in getattr(scenario, f"{kind}s").items()
            ]
            for kind in ("device", "station")
        },
        "helpers": scene.helpers.tolist(),
        "access": scene.access.ravel().tolist(),
        "backhaul": scene.backhaul.ravel().tolist(),
        "cells": {station: _flat(corners_m, scene) for station, corners_m in scene.cells.items()},
    }


def replay_data(scene: Scene, table: pd.DataFrame) -> dict[str, Any]:
    """Each field as a list per frame; -1 stands for null, and shares are in percent."""
    scenario, times = scene.network.scenario, table.drop_duplicates("slot")
    table = table.assign(stage=table.stage.map({name: code for code, name in enumerate(STAGES)}))
    fields = {
        "device": ("waiting", "computing", "dropped", "access", "server", "stage"),
        "station": ("load", "idle_helpers", "failed"),
    }
    data: dict[str, Any] = {"slots": times.slot.tolist(), "slot_s": scenario.slot}
    for kind, names in fields.items():
        rows = table[table.kind == kind]
        capacity_j = node_values(scenario, scene.network.seeds, f"{kind}s", "capacity_j")[0]
        rows = rows.assign(
            battery=100 * rows.battery_j / capacity_j[rows["index"].to_numpy()],  # NaN on mains
            load=100 * rows.load,
        )
        nodes = len(rows) // len(times)
        data[kind] = {"index": rows["index"][:nodes].tolist()}
        for name in ("battery", *names):
            values = rows[name].astype(float).fillna(-1).round().to_numpy(int)
            data[kind][name] = values.reshape(len(times), nodes).tolist()
        if kind == "device":
            tracks_m = rows[["x_m", "y_m"]].to_numpy().reshape(len(times), nodes, 2)
            moving = (tracks_m != tracks_m[0]).any()
            data["lifetimes"] = _lifetimes(scenario)[rows["index"][:nodes]].tolist()
            data["tracks"] = [_flat(each, scene) for each in tracks_m[: None if moving else 1]]
    return data


def _lifetimes(scenario: Scenario) -> np.ndarray:
    """Each device's first slot, and the one after its last."""
    groups = scenario.devices.values()
    return np.concatenate(
        [np.transpose(g.lifetimes(scenario.slot, scenario.slots)) for g in groups]
    )


def _flat(points_m: np.ndarray, scene: Scene) -> list[float]:
    """To a hundred-thousandth of the map's width, or finer."""
    digits = 5 - int(np.log10(np.ptp(scene.bounds_m[:, 0])))
    return points_m.round(max(digits, 1)).ravel().tolist()


def _facts(group: Group) -> list[str]:
    hertz, facts = EngFormatter("Hz"), []
    if server := getattr(group, "server", None):
        facts.append(f"server {_amount(server.cpu, 'Hz')}")
    for name in ("access", "backhaul"):
        if bandwidth_hz := getattr(getattr(group, name, None), "bandwidth", None):
            facts.append(f"{name} {hertz(bandwidth_hz)}")
    if rate_bps := getattr(getattr(group, "backhaul", None), "rate", None):
        facts.append(f"wired backhaul {EngFormatter('bit/s')(rate_bps)}")
    if group.battery:
        facts.append(f"battery of {_amount(group.battery.capacity, 'J')}")
    return facts


def _amount(value: Drawn, unit: str) -> str:
    if isinstance(value, float):
        return EngFormatter(unit)(value)
    return EngFormatter(unit, places=1)(value.mean) + " on average"
