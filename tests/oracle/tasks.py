"""A task: what it asks for, holds and needs."""

import math

from tests.oracle.grants import clip

LIGHT_M_PER_S = 299_792_458

TASK_FIELDS = [
    "arrived_s",
    "started_s",
    "finished_s",
    "sequence",
    "task_class",
    "bits",
    "outcome",
    "reason",
    "site",
    "band_share",
    "backhaul_share",
    "server_share",
    "cpu_hz",
    "tx_power_w",
    "relay_power_w",
    "device_energy_j",
    "station_energy_j",
    "cost",
]
STAGES = ("local", "upload", "relay", "serve", "return")


class Task:
    def __init__(self, device, slot, arrived_s, sequence, bits, task_class, drawn=None, row=None):
        tasks = device.group["tasks"]
        kind = tasks | tasks["classes"][task_class] if task_class else tasks
        kind = {
            k: drawn[k] if isinstance(v, dict) and k in (drawn or ()) else v
            for k, v in kind.items()
        }
        kind |= {
            k: v for k, v in (row or {}).items() if k in ("cycles_per_bit", "deadline", "weight")
        }
        if "cycles" in (row or ()):
            kind["cycles_per_bit"] = row["cycles"] / bits
        self.own_drop_prices = {k: kind[k] for k in ("drop", "drop_per_bit") if k in kind}
        self.task_class = task_class or device.key[1]
        self.cycles_per_bit, self.weight = kind["cycles_per_bit"], kind.get("weight", 1.0)
        self.sequence = sequence  # among its device's arrivals in that slot
        self.device = device
        self.slot = slot
        self.arrived_s = arrived_s
        self.due_s = arrived_s + kind.get("deadline", math.inf)
        self.bits = bits
        self.started_s = self.finished_s = self.reason = None
        self.outcome = "in_flight"
        self.spent_s = dict.fromkeys(STAGES, 0.0)
        self.device_energy_j = self.station_energy_j = self.cost = 0.0
        # In the current stage's own unit (cycles, bits or seconds), and that unit per second.
        self.work_left = self.speed = 0.0
        self.process = self.dispatched = None
        self.clear_request()

    def clear_request(self):
        self.stages = []  # those not yet ended, the current one first
        self.site = self.entry = self.host = None
        self.carriers = {}  # by stage, where each subcarrier fades on its own
        self.path_m = 0.0
        self.band_share = self.backhaul_share = self.server_share = 0.0
        self.cpu_hz = self.tx_power_w = self.relay_power_w = 0.0

    def request(self, action, propagation):
        """Take on an action's route and clipped amounts; return whether all are above zero."""
        if action["mode"] == "local":
            self.site, self.stages = "local", ["local"]
            self.cpu_hz = clip(action["cpu_hz"], self.device.cpu_hz)
            return self.cpu_hz > 0
        self.entry = self.host = self.device.links[action["link"]]
        self.stages = ["upload"]
        self.tx_power_w = clip(action["tx_power_w"], self.device.tx_power_w)
        self.band_share = clip(action["band_share"], 1.0)
        self.server_share = clip(action["server_share"], 1.0)
        amounts = [self.tx_power_w, self.band_share, self.server_share]
        if macro := self.entry.relay_target(action["uplink"]):
            self.host = macro
            self.stages.append("relay")
            self.backhaul_share = clip(action["backhaul_share"], 1.0)
            amounts.append(self.backhaul_share)
            if not macro.backhaul.wire_bps:
                self.relay_power_w = clip(action["relay_power_w"], self.entry.tx_power_w)
                amounts.append(self.relay_power_w)
        self.path_m = math.dist(self.device.at_m, self.entry.at_m)
        self.path_m += math.dist(self.entry.at_m, self.host.at_m)
        self.stages += ["serve", "return"] if propagation else ["serve"]
        self.site = self.host.tier
        return min(amounts) > 0

    def resources(self):
        if self.site == "local":
            pools, nodes = [], [self.device]
        elif self.host is self.entry:
            pools, nodes = [self.entry.access, self.host.server], [self.device, self.host]
        else:
            pools = [self.entry.access, self.host.backhaul, self.host.server]
            nodes = [self.device, self.entry, self.host]
        return pools + [node.budget for node in nodes if self.held_w(node) > 0]

    def needs(self, station):
        if station is self.host:
            return "serve" in self.stages
        return station is self.entry and "relay" in self.stages

    def hop(self, stage):
        """The sender, receiver, band, share and power of an upload or a relay."""
        if stage == "upload":
            return self.device, self.entry, self.entry.access, self.band_share, self.tx_power_w
        return self.entry, self.host, self.host.backhaul, self.backhaul_share, self.relay_power_w

    def core_w(self):
        return self.host.kappa * (self.server_share * self.host.cpu_hz) ** 3

    def held_w(self, node):
        """The power that counts against a node's budget now."""
        if node is self.device:
            return sum(self.device_w(s) for s in self.stages if s in ("local", "upload"))
        if node is self.host:
            return self.core_w() if "serve" in self.stages else 0.0
        return self.relay_power_w if "relay" in self.stages else 0.0

    def scale_power(self, node, factor):
        # CPU power is cubic in speed.
        if node is self.device:
            self.cpu_hz *= factor ** (1 / 3)
            self.tx_power_w *= factor
        elif node is self.host:
            self.server_share *= factor ** (1 / 3)
        else:
            self.relay_power_w *= factor

    def device_w(self, stage):
        if stage == "local":
            return self.device.kappa * self.cpu_hz**3
        return self.tx_power_w if stage == "upload" else self.device.standby_w

    def work(self, stage):
        if stage in ("local", "serve"):
            return self.bits * self.cycles_per_bit
        if stage in ("upload", "relay"):
            return self.bits
        return 2 * self.path_m / LIGHT_M_PER_S

    def record(self):
        return {
            "device": self.device.index,
            "station": self.host.index if self.host else None,
            "relay": self.entry.index if self.entry is not self.host else None,
            **{field: getattr(self, field) for field in TASK_FIELDS},
            **{f"{stage}_s": spent_s for stage, spent_s in self.spent_s.items()},
        }
