"""Frames of the first run, node by node, for the replay in a report."""

import math

import numpy as np

from mecnet.kernels import State
from mecnet.kernels.state import LOCAL, NOWHERE, SERVE, STAGES, UPLOAD, record
from mecnet.results.tables import Columns
from mecnet.streams import stream
from mecnet.topology import Network

MOST_FRAMES, FEWEST_FRAMES = 500, 10
MOST_DEVICES = 2000
MOST_ROWS = 300_000  # which keeps a report to a few megabytes

# A negative whole number, like NaN, is null in the table: the field is not for this kind of node.
_FRAME = record(
    x_m="f8",
    y_m="f8",
    battery_j="f8",
    waiting="i4",
    computing="i1",
    dropped="i4",
    access="i4",
    server="i4",
    stage="i1",
    load="f8",
    idle_helpers="i4",
    failed="i1",
)


class Frames:
    """Evenly spaced slots after the warm-up, with every station and a sample of the devices."""

    def __init__(self, network: Network) -> None:
        scenario = self._scenario = network.scenario
        devices_m, stations_m = network.device_position_m[0], network.station_position_m[0]
        # At random, since every n-th device may stand around the same few stations.
        chosen = stream(0, "frames").choice(
            len(devices_m), min(len(devices_m), MOST_DEVICES), False
        )
        self._chosen = np.sort(chosen)
        self._column = np.full(len(devices_m), NOWHERE)
        self._column[self._chosen] = np.arange(len(chosen))
        positions_m = np.concatenate([devices_m[self._chosen], stations_m])
        frames = min(max(MOST_ROWS // len(positions_m), FEWEST_FRAMES), MOST_FRAMES)
        stride = math.ceil((scenario.slots - scenario.warmup) / frames)
        self.slots = range(scenario.warmup, scenario.slots, stride)
        self._rows = np.empty((len(self.slots), len(positions_m)), _FRAME)
        for name in _FRAME.names or ():
            self._rows[name] = np.nan if _FRAME[name].kind == "f" else NOWHERE
        self._rows["x_m"], self._rows["y_m"] = positions_m.T
        self._devices, self._stations = np.split(self._rows, [len(chosen)], axis=1)
        self._devices["computing"] = 0

    def take_start(self, frame: int, state: State) -> None:
        """Look at a slot whose tasks have just been launched."""
        devices, stations = self._devices[frame], self._stations[frame]
        for name in ("x_m", "y_m", "battery_j", "waiting"):
            devices[name] = state.devices[name][0, self._chosen]
        for name in ("battery_j", "idle_helpers", "failed"):
            stations[name] = state.stations[name][0]

        tasks = state.tasks[0]
        running = np.flatnonzero(tasks["running"])
        stage, column = tasks["stage"][running], self._column[tasks["device"][running]]
        holding = running[stage <= SERVE]
        servers, shares = tasks["station"][holding, SERVE], tasks["share"][holding, SERVE]
        stations["load"] = np.bincount(servers, shares, len(stations))
        devices["computing"][column[(stage == LOCAL) & (column >= 0)]] = 1

        offloaded = running[(stage != LOCAL) & (column >= 0)]
        offloaded = offloaded[np.argsort(-tasks["started_slot"][offloaded])]
        column, first = np.unique(self._column[tasks["device"][offloaded]], return_index=True)
        newest = offloaded[first]
        devices["stage"][column] = tasks["stage"][newest]
        devices["access"][column] = tasks["station"][newest, UPLOAD]
        devices["server"][column] = tasks["station"][newest, SERVE]

    def take_end(self, frame: int, state: State) -> None:
        """Look at the same slot once it has closed."""
        self._devices["dropped"][frame] = state.devices["dropped"][0, self._chosen]

    def columns(self) -> Columns:
        frames, nodes = self._rows.shape
        devices, rows = len(self._chosen), self._rows.ravel()
        slot = np.repeat(self.slots, nodes)
        kind = np.tile(np.arange(nodes) >= devices, frames).astype(np.int8)
        return {
            "slot": slot,
            "time_s": slot * self._scenario.slot,
            "kind": np.array(["device", "station"], dtype=object)[kind],
            "index": np.tile(np.r_[self._chosen, : nodes - devices], frames),
            **{name: rows[name] for name in _FRAME.names or ()},
            "battery_j": np.where(np.isinf(rows["battery_j"]), np.nan, rows["battery_j"]),
            "stage": np.array([*STAGES, None], dtype=object)[rows["stage"]],
        }
