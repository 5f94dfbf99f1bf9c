"""What an agent sees at a boundary."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from mecnet.errors import AgentError
from mecnet.kernels import State
from mecnet.kernels.capacity import CAPACITY, measure_capacity
from mecnet.kernels.estimating import ROUTE, describe_routes
from mecnet.kernels.required_capacity import RPC_SERIES
from mecnet.topology import Network

_NO_SERIES = np.zeros((0, 0), RPC_SERIES)


class _Field:
    """An array made on first use. It is a copy, so an agent can keep it for later."""

    def __init__(self, make: Callable[[Observation], np.ndarray]) -> None:
        self._make = make

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, obs: Observation, owner: type) -> np.ndarray:
        if obs is None:
            return self
        array = obs.__dict__[self._name] = self._make(obs)
        array.flags.writeable = False
        return array


def _device(field: str) -> _Field:
    return _Field(lambda obs: obs.state.devices[field].copy())


def _station(field: str) -> _Field:
    return _Field(lambda obs: obs.state.stations[field].copy())


def _route(field: str) -> _Field:
    return _Field(lambda obs: obs.route_rows[field].copy())


def _capacity(field: str) -> _Field:
    return _Field(lambda obs: obs.capacity_rows[field].copy())


def _age_s(obs: Observation) -> np.ndarray:
    slots = obs.slot - obs.state.devices["task_arrived_slot"]
    return (slots * obs.slot_s + obs.state.devices["clock_s"]) * obs.has_task


def _station_battery_j(obs: Observation) -> np.ndarray:
    """A station's books are settled only when the slot ends, and a snapshot comes earlier."""
    stations, now_s = obs.state.stations, obs.state.devices["clock_s"][:, :1]
    up_s = now_s - stations["failed_s"] + (obs.slot_s - now_s) * stations["failed"]
    drawn_j = stations["drawing_j"] + stations["static_power_w"] * np.maximum(up_s, 0.0)
    return np.maximum(stations["battery_j"] - drawn_j, 0.0)


class Observation:
    """Read-only arrays shaped (runs, devices), (runs, devices, routes) or (runs, stations).

    The `task_` fields describe each device's oldest waiting task, and are 0 if it has none.
    Limits and batteries that a node does not have are infinite.
    """

    def __init__(
        self,
        state: State,
        network: Network,
        slot: int,
        reroutes: int = 0,
        rpc_series: np.ndarray = _NO_SERIES,
    ) -> None:
        self._rpc_series = rpc_series
        self._state: State | None = state
        self.network = network
        self.slot = slot
        self.reroutes = reroutes  # while it stays the same, so do the stations of every route

    present = _device("present")
    has_task = _Field(lambda obs: obs.state.devices["waiting"] > 0)
    task_bits = _device("task_bits")
    task_cycles = _Field(lambda obs: obs.task_bits * obs.state.devices["cycles_per_bit"])
    task_class = _Field(lambda obs: obs.state.devices["task_class"] * obs.has_task)
    task_weight = _Field(lambda obs: obs.state.devices["weight"] * obs.has_task)
    task_age_s = _Field(_age_s)
    task_time_left_s = _Field(
        lambda obs: np.where(obs.has_task, obs.state.devices["deadline_s"] - obs.task_age_s, 0.0)
    )
    queue_length = _device("waiting")
    battery_j = _device("battery_j")
    harvest_j = _device("harvest_j")
    cpu_busy = _device("cpu_busy")
    radio_busy = _device("radio_busy")
    free_power_w = _device("free_power_w")
    x_m = _device("x_m")
    y_m = _device("y_m")

    max_cpu_hz = _device("cpu_hz")
    max_tx_power_w = _device("tx_power_w")
    battery_capacity_j = _device("capacity_j")
    kappa = _device("kappa")

    apc_hz = _capacity("apc_hz")
    rpc_hz = _capacity("rpc_hz")

    route_valid = _route("valid")
    route_station = _route("station")
    route_server = _route("server")
    route_tier = _route("tier")
    route_relayed = _route("relayed")
    route_failed = _route("failed")
    route_distance_m = _route("distance_m")
    route_gain = _route("gain")
    route_backhaul_gain = _route("backhaul_gain")
    route_interference_w = _route("interference_w")
    route_free_band = _route("free_band")
    route_free_backhaul = _route("free_backhaul")
    route_free_server = _route("free_server")
    route_server_hz = _route("server_hz")

    station_failed = _station("failed")
    station_battery_j = _Field(_station_battery_j)
    station_harvest_j = _station("harvest_j")
    station_free_power_w = _station("free_power_w")
    station_idle_helpers = _station("idle_helpers")

    @property
    def state(self) -> State:
        """The engine's own arrays, read-only, for `mecnet.kernels`."""
        if self._state is None:
            raise AgentError(
                f"the observation of slot {self.slot} is out of date; "
                "keep the arrays that you need, or obs.copy()"
            )
        return self._state

    @property
    def shape(self) -> tuple[int, ...]:
        """(runs, devices)."""
        return self.state.devices.shape

    @property
    def slot_s(self) -> float:
        return self.network.scenario.slot

    @functools.cached_property
    def route_rows(self) -> Any:
        """All the `route_` fields as one record array."""
        state = self.state
        rows = np.zeros((*self.shape, self.network.route_count), ROUTE)
        describe_routes(state, rows)
        rows.flags.writeable = False
        return rows

    @functools.cached_property
    def capacity_rows(self) -> Any:
        """APC and RPC as one record array, with the route and the power split that give the APC."""
        rows = np.zeros(self.shape, CAPACITY)
        measure_capacity(self.state, rows, self._rpc_series)
        rows.flags.writeable = False
        return rows

    def copy(self) -> Observation:
        """An observation that stays whole after the simulation has moved on."""
        return Observation(self.state.copy().read_only(), self.network, self.slot, self.reroutes)

    def expire(self) -> None:
        """Called when the state moves on: a late read must fail, not show a later slot."""
        self._state = None
