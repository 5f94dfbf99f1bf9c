"""Devices and stations, and who can send to whom."""

import math

from tests.oracle.grants import Budget, Pool


def build_nodes(spec, drawn=None):
    """Return (devices, stations) in file order, each with the stations that it can send to."""
    stations = [Station(*member) for member in members(spec, "stations", drawn)]
    devices = [Device(*member) for member in members(spec, "devices", drawn)]
    for device in devices:
        device.find_links(stations, spec["radio"])
    macros = [s for s in stations if s.tier == "macro" and s.backhaul]
    wired = any(macro.backhaul.wire_bps for macro in macros)
    for station in stations:
        if station.tier == "small" and (station.tx_power_w > 0 or wired):
            station.links = nearest(station, macros, spec["radio"].get("relay_reach", 2))
    return devices, stations


def members(spec, kind, drawn):
    placed = [
        ((kind, name), member, group, at_m)
        for name, group in spec[kind].items()
        for member, at_m in enumerate(group["place"]["at"])
    ]
    return [
        (index, key, member, of_one_node(group, drawn and drawn[kind][index]), at_m)
        for index, (key, member, group, at_m) in enumerate(placed)
    ]


def of_one_node(section, drawn):
    """With a node's own values in place of distributions; without draws, with their highest."""
    own = dict(section)
    for key, value in section.items():
        if key in ("server", "battery"):
            own[key] = of_one_node(value, drawn)
        elif key in ("cpu", "tx_power", "capacity", "initial") and isinstance(value, dict):
            own[key] = drawn[key] if drawn else highest(value)
    return own


def highest(distribution):
    (values,) = distribution.values()
    return max(values)


def nearest(node, stations, count):
    def rank(station):
        # Squares keep ties exact on whole-metre positions.
        return sum((a - b) ** 2 for a, b in zip(node.at_m, station.at_m, strict=True))

    return sorted(stations, key=lambda station: (rank(station), station.index))[:count]


class Node:
    def __init__(self, index, key, member, group, at_m):
        self.index = index
        self.key, self.member, self.group = key, member, group  # key: (kind, group's name)
        self.at_m = at_m
        self.tx_power_w = group.get("tx_power", 0.0)
        self.budget = Budget(self, group.get("power_budget", math.inf))
        battery = group.get("battery")
        self.capacity_j = battery["capacity"] if battery else None
        self.battery_j = min(battery.get("initial", math.inf), self.capacity_j) if battery else None
        self.links = []

    def store(self, energy_j):
        if self.battery_j is not None:
            self.battery_j = min(self.capacity_j, self.battery_j + energy_j)


class Device(Node):
    tier = "device"

    def __init__(self, index, key, member, group, at_m):
        super().__init__(index, key, member, group, at_m)
        self.cpu_hz = group["cpu"]
        self.kappa = group["kappa"]
        self.standby_w = group.get("standby_power", 0.0)
        self.queue_limit = group["tasks"].get("queue", 64)
        self.waiting = []
        self.running = []

    def find_links(self, stations, radio):
        routes = radio.get("route_reach", radio.get("reach", 8))
        reach = radio.get("reach", 48 if radio.get("interference", True) else routes)
        self.hearers = nearest(self, [s for s in stations if s.access], reach)
        self.links = self.hearers[:routes]

    def task_in(self, stage):
        return next((task for task in self.running if task.stages[0] == stage), None)

    def draw_w(self):
        return sum(task.device_w(task.stages[0]) for task in self.running)


class Station(Node):
    def __init__(self, index, key, member, group, at_m):
        super().__init__(index, key, member, group, at_m)
        self.tier = group["tier"]
        self.static_w = group.get("static_power", 0.0)
        access, backhaul, server = group.get("access"), group.get("backhaul"), group["server"]
        self.access = Pool(access, "band_share", "upload") if access else None
        self.band = access.get("band", self.tier) if access else None
        self.min_rate_bps = access.get("min_rate") if access else None
        self.backhaul = Pool(backhaul, "backhaul_share", "relay") if backhaul else None
        self.server = Pool(server, "server_share", "serve")
        self.cpu_hz = server["cpu"]
        self.kappa = server.get("kappa", 0.0)
        self.busy_w = server.get("busy_power", 0.0)
        self.helpers = group.get("helpers")
        self.idle_helpers = 0
        self.interference_w = 0.0
        self.down_because = set()
        self.down_s = 0.0  # in this slot

    def relay_target(self, uplink):
        """The macro on that uplink, or None if there is no such route."""
        if uplink is None or uplink >= len(self.links):
            return None
        macro = self.links[uplink]
        return macro if macro.backhaul.wire_bps or self.tx_power_w > 0 else None

    def speed_hz(self, cycles_per_bit):
        if not self.helpers:
            return self.cpu_hz
        helper_hz = min(self.helpers["cpu"], self.helpers["link"] * cycles_per_bit)
        return self.cpu_hz + self.idle_helpers * helper_hz
