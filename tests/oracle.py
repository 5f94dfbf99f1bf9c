"""A slow, plain SimPy model of the network, to check the engine against.

It shares no code with the package, so that a misreading of the model in one shows up as a
disagreement. It has no mobility, outages or randomness: the caller supplies every draw.
"""

import math
from collections import deque

import simpy

LIGHT_M_PER_S = 299_792_458
THERMAL_NOISE_W_PER_HZ = 10 ** (-174 / 10) / 1000
TINY = 1e-9
UPLINKS = 2

TASK_FIELDS = [
    "arrived_s",
    "started_s",
    "finished_s",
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


def simulate(spec, world, actions):
    """Run one scenario on given draws and open-loop actions, and return its record.

    spec: a scenario as a dict of bare SI numbers, with every place given as {"at": [...]}.
    world: "bits", "device_harvest_j" and "station_harvest_j" by [slot][node]; "fading" by
        [slot][device][link]; "backhaul_fading" by [slot][station][uplink]; "idle_helpers" by
        [station], as (time_s, number idle from then on) pairs.
    actions: by [slot][device], a dict of mode, link, uplink and the requested amounts.
    """
    model = Model(spec, world, actions)
    model.env.run(model.env.process(model.run_slots()))
    return model.record()


def build_nodes(spec):
    """Return (devices, stations) in file order, each with the stations that it can send to."""
    stations = [Station(*member) for member in members(spec["stations"])]
    devices = [Device(*member) for member in members(spec["devices"])]
    reach = spec["radio"].get("reach", 8)
    for device in devices:
        device.links = nearest(device, [s for s in stations if s.access], reach)
    macros = [s for s in stations if s.tier == "macro" and s.backhaul]
    for station in stations:
        if station.tier == "small" and station.tx_power_w > 0:
            station.links = nearest(station, macros, UPLINKS)
    return devices, stations


def members(groups):
    placed = [(group, at_m) for group in groups.values() for at_m in group["place"]["at"]]
    return [(index, group, at_m) for index, (group, at_m) in enumerate(placed)]


def nearest(node, stations, count):
    def rank(station):
        # Squares keep ties exact on whole-metre positions.
        return sum((a - b) ** 2 for a, b in zip(node.at_m, station.at_m, strict=True))

    return sorted(stations, key=lambda station: (rank(station), station.index))[:count]


def clip(value, high):
    return min(max(value, 0.0), high)


def split_subcarriers(shares, subcarriers, spare):
    """Return each task's subcarriers; `spare` is what is free after one is set aside for each."""
    wants = [max(share * subcarriers - 1, 0) for share in shares]
    if sum(wants) > spare:
        factor = spare / sum(wants)
        wants = [want * factor for want in wants]
    extra = [math.floor(want + TINY) for want in wants]
    remainders = {i: want - extra[i] for i, want in enumerate(wants)}
    for _ in range(math.floor(sum(wants) + TINY) - sum(extra)):
        largest = max(remainders.values())
        winner = next(i for i, left in remainders.items() if left >= largest - TINY)
        extra[winner] += 1
        del remainders[winner]
    return [1 + count for count in extra]


class Pool:
    """A band or a server. A task's share is in its attribute `field`, held until `stage` ends."""

    def __init__(self, block, field, stage):
        self.bandwidth_hz = block.get("bandwidth")
        self.subcarriers = block.get("subcarriers")
        self.field = field
        self.stage = stage
        self.holders = []
        self.admitted = []

    def free_share(self):
        self.holders = [task for task in self.holders if self.stage in task.stages]
        return 1 - sum(getattr(task, self.field) for task in self.holders)

    def spare_subcarriers(self):
        return round(self.free_share() * self.subcarriers) - len(self.admitted)

    def has_room(self):
        return self.spare_subcarriers() > 0 if self.subcarriers else self.free_share() > TINY

    def grant(self):
        shares = [getattr(task, self.field) for task in self.admitted]
        if self.subcarriers:
            counts = split_subcarriers(shares, self.subcarriers, self.spare_subcarriers())
            shares = [count / self.subcarriers for count in counts]
        else:
            factor = min(1, self.free_share() / sum(shares))
            shares = [share * factor for share in shares]
        for task, share in zip(self.admitted, shares, strict=True):
            setattr(task, self.field, share)
        self.holders += self.admitted
        self.admitted = []


class Budget:
    """The cap on the CPU and transmit power that tasks hold at one node."""

    def __init__(self, node, limit_w):
        self.node = node
        self.limit_w = limit_w
        self.holders = []
        self.admitted = []

    def free_w(self):
        self.holders = [task for task in self.holders if task.held_w(self.node) > 0]
        return self.limit_w - sum(task.held_w(self.node) for task in self.holders)

    def has_room(self):
        return self.free_w() > TINY

    def grant(self):
        factor = self.free_w() / sum(task.held_w(self.node) for task in self.admitted)
        if factor < 1:
            for task in self.admitted:
                task.scale_power(self.node, factor)
        self.holders += self.admitted
        self.admitted = []


class Node:
    def __init__(self, index, group, at_m):
        self.index = index
        self.at_m = at_m
        self.tx_power_w = group.get("tx_power", 0.0)
        self.budget = Budget(self, group.get("power_budget", math.inf))
        battery = group.get("battery")
        self.capacity_j = battery["capacity"] if battery else None
        self.battery_j = battery.get("initial", self.capacity_j) if battery else None
        self.links = []

    def store(self, energy_j):
        if self.battery_j is not None:
            self.battery_j = min(self.capacity_j, self.battery_j + energy_j)


class Device(Node):
    tier = "device"

    def __init__(self, index, group, at_m):
        super().__init__(index, group, at_m)
        self.cpu_hz = group["cpu"]
        self.kappa = group["kappa"]
        self.standby_w = group.get("standby_power", 0.0)
        tasks = group["tasks"]
        self.cycles_per_bit = tasks["cycles_per_bit"]
        self.deadline_s = tasks.get("deadline", math.inf)
        self.queue_limit = tasks.get("queue", 64)
        self.weight = tasks.get("weight", 1.0)
        self.waiting = []
        self.running = []

    def task_in(self, stage):
        return next((task for task in self.running if task.stages[0] == stage), None)

    def draw_w(self):
        return sum(task.device_w(task.stages[0]) for task in self.running)


class Station(Node):
    def __init__(self, index, group, at_m):
        super().__init__(index, group, at_m)
        self.tier = group["tier"]
        self.static_w = group.get("static_power", 0.0)
        access, backhaul, server = group.get("access"), group.get("backhaul"), group["server"]
        self.access = Pool(access, "band_share", "upload") if access else None
        self.band = access.get("band", self.tier) if access else None
        self.backhaul = Pool(backhaul, "backhaul_share", "relay") if backhaul else None
        self.server = Pool(server, "server_share", "serve")
        self.cpu_hz = server["cpu"]
        self.kappa = server.get("kappa", 0.0)
        self.busy_w = server.get("busy_power", 0.0)
        self.helpers = group.get("helpers")
        self.idle_helpers = 0
        self.interference_w = 0.0

    def speed_hz(self, cycles_per_bit):
        if not self.helpers:
            return self.cpu_hz
        helper_hz = min(self.helpers["cpu"], self.helpers["link"] * cycles_per_bit)
        return self.cpu_hz + self.idle_helpers * helper_hz


class Task:
    def __init__(self, device, slot, arrived_s, bits):
        self.device = device
        self.slot = slot
        self.arrived_s = arrived_s
        self.due_s = arrived_s + device.deadline_s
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
        if action["uplink"] is not None:
            self.host = self.entry.links[action["uplink"]]
            self.stages.append("relay")
            self.relay_power_w = clip(action["relay_power_w"], self.entry.tx_power_w)
            self.backhaul_share = clip(action["backhaul_share"], 1.0)
            amounts += [self.relay_power_w, self.backhaul_share]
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
            return self.bits * self.device.cycles_per_bit
        if stage in ("upload", "relay"):
            return self.bits
        path_m = math.dist(self.device.at_m, self.entry.at_m)
        path_m += math.dist(self.entry.at_m, self.host.at_m)
        return 2 * path_m / LIGHT_M_PER_S

    def record(self):
        return {
            "device": self.device.index,
            "station": self.host.index if self.host else None,
            **{field: getattr(self, field) for field in TASK_FIELDS},
            **{f"{stage}_s": spent_s for stage, spent_s in self.spent_s.items()},
        }


class Model:
    def __init__(self, spec, world, actions):
        self.spec, self.world, self.actions = spec, world, actions
        self.slot_s = spec["slot"]
        self.instant_s = TINY * self.slot_s
        self.radio = {
            "noise": THERMAL_NOISE_W_PER_HZ,
            "interference": True,
            "propagation": True,
            **spec["radio"],
        }
        self.prices = {
            "energy": 1.0,
            "delay": 1.0,
            "grid": 0.0,
            "drop": 0.0,
            "drop_per_bit": 0.0,
            "energy_of": ("device", "small", "macro"),
            **spec["cost"],
        }
        self.devices, self.stations = build_nodes(spec)
        self.helper_changes = [deque(changes) for changes in world["idle_helpers"]]
        self.env = simpy.Environment()
        self.recheck = self.env.event()  # tells running tasks to look at their progress again
        self.stage_ended = self.env.event()  # tells the slot process that powers have changed
        self.slot = 0
        self.booked_s = 0.0
        self.tasks = []
        self.slot_cost, self.slot_energy_j, self.slot_grid_j = (
            [0.0] * spec["slots"] for _ in range(3)
        )

    def record(self):
        warmup = self.spec.get("warmup", 0)
        return {
            "tasks": [task.record() for task in self.tasks if task.slot >= warmup],
            "slot_cost": self.slot_cost,
            "slot_energy_j": self.slot_energy_j,
            "slot_grid_j": self.slot_grid_j,
            "device_battery_j": [device.battery_j for device in self.devices],
            "station_battery_j": [station.battery_j for station in self.stations],
        }

    # Processes

    def run_slots(self):
        for slot in range(self.spec["slots"]):
            self.slot = slot
            self.arrive()
            self.dispatch()
            self.measure_interference()
            boundary = self.env.timeout((slot + 1) * self.slot_s - self.env.now)
            yield from self.settle()
            while not boundary.processed:
                self.stage_ended = self.env.event()
                alarm = self.env.timeout(min(self.next_alarm_in_s(), self.slot_s))
                yield self.env.any_of([boundary, self.stage_ended, alarm])
                yield from self.settle()
            self.close_slot()

    def run_task(self, task):
        try:
            yield task.dispatched
            while task.stages:
                task.work_left = task.work(task.stages[0])
                task.speed = self.speed(task)
                while task.work_left > task.speed * self.instant_s:
                    left_s = task.work_left / task.speed if task.speed else math.inf
                    yield self.env.timeout(left_s) | self.recheck
                    self.book()
                    task.speed = self.speed(task)
                task.stages.pop(0)
                if not self.stage_ended.triggered:
                    self.stage_ended.succeed()
            self.end(task, "completed")
        except simpy.Interrupt:
            pass  # drop() has done the accounts

    def settle(self):
        """Play out the present instant: stage ends, then deadlines, then empty batteries."""
        self.book()
        horizon_s = self.env.now + self.instant_s
        for station, changes in zip(self.stations, self.helper_changes, strict=True):
            while changes and changes[0][0] <= horizon_s:
                station.idle_helpers = changes.popleft()[1]
        recheck, self.recheck = self.recheck, self.env.event()
        recheck.succeed()
        while self.env.peek() <= self.env.now:  # let every task react before any is dropped
            yield self.env.timeout(0)
        for task in self.present():
            if task.due_s <= horizon_s:
                self.drop(task, "deadline")
        for device in self.devices:
            if device.battery_j == 0:
                for task in list(device.running):
                    if any(task.device_w(stage) > 0 for stage in task.stages):
                        self.drop(task, "energy")

    def next_alarm_in_s(self):
        """Time to the next deadline, helper switch or empty battery."""
        times_s = [task.due_s for task in self.present()]
        times_s += [changes[0][0] for changes in self.helper_changes if changes]
        waits_s = [time_s - self.env.now for time_s in times_s]
        for device in self.devices:
            if device.battery_j is not None and device.draw_w() > 0:
                # The floor keeps the clock moving when the wait is below its resolution.
                floor_s = 2 * math.ulp(self.env.now)
                waits_s.append(max(device.battery_j / device.draw_w(), floor_s))
        return min(waits_s, default=math.inf)

    def present(self):
        return [task for device in self.devices for task in device.waiting + device.running]

    # Boundaries

    def arrive(self):
        for device, bits in zip(self.devices, self.world["bits"][self.slot], strict=True):
            if bits == 0:
                continue
            task = Task(device, self.slot, self.slot * self.slot_s, bits)
            task.dispatched = self.env.event()
            task.process = self.env.process(self.run_task(task))
            self.tasks.append(task)
            device.waiting.append(task)
            if len(device.waiting) > device.queue_limit:
                self.drop(task, "queue_full")

    def dispatch(self):
        heads = [device.waiting[0] for device in self.devices if device.waiting]
        heads.sort(key=lambda t: (t.slot, (t.device.index - self.slot) % len(self.devices)))
        admitted = [task for task in heads if self.admit(task)]
        resources = dict.fromkeys(r for task in admitted for r in task.resources())
        # Budgets go last because a server's power depends on the share that was granted.
        for resource in sorted(resources, key=lambda r: isinstance(r, Budget)):
            resource.grant()
        for task in admitted:
            task.started_s = self.slot * self.slot_s
            task.device.waiting.remove(task)
            task.device.running.append(task)
            task.dispatched.succeed()

    def admit(self, task):
        device = task.device
        action = self.actions[self.slot][device.index]
        if action["mode"] == "drop":
            self.drop(task, "agent")
        if action["mode"] in ("wait", "drop"):
            return False
        able = task.request(action, self.radio["propagation"])
        able = able and not device.task_in(task.stages[0])
        if able and device.battery_j == 0:
            task.clear_request()
            self.drop(task, "energy")
            return False
        if not able or not all(resource.has_room() for resource in task.resources()):
            task.clear_request()
            return False
        for resource in task.resources():
            resource.admitted.append(task)
        return True

    def measure_interference(self):
        for station in self.stations:
            station.interference_w = 0.0
        if not self.radio["interference"]:
            return
        for device in self.devices:
            task = device.task_in("upload")
            for station in device.links if task else ():
                if station is not task.entry and station.band == task.entry.band:
                    station.interference_w += task.tx_power_w * self.gain(device, station)

    def close_slot(self):
        for device in self.devices:
            share = clip(self.actions[self.slot][device.index]["store_share"], 1.0)
            device.store(share * self.world["device_harvest_j"][self.slot][device.index])
        for station in self.stations:
            self.draw(station, station.static_w * self.slot_s)
            station.store(self.world["station_harvest_j"][self.slot][station.index])

    # Speeds

    def gain(self, sender, station):
        fading = self.world["fading" if sender.tier == "device" else "backhaul_fading"]
        multiplier = fading[self.slot][sender.index][sender.links.index(station)]
        law = self.radio["path_loss"]
        distance_m = max(math.dist(sender.at_m, station.at_m), 1.0)
        return law["gain_at_1m"] * distance_m ** -law["exponent"] * multiplier

    def rate_bps(self, band, share, received_w, interference_w):
        noise_w = share * (self.radio["noise"] * band.bandwidth_hz + interference_w)
        return share * band.bandwidth_hz * math.log1p(received_w / noise_w) / math.log(2)

    def speed(self, task):
        stage, entry, host = task.stages[0], task.entry, task.host
        if stage == "local":
            return task.cpu_hz
        if stage == "upload":
            received_w = task.tx_power_w * self.gain(task.device, entry)
            return self.rate_bps(entry.access, task.band_share, received_w, entry.interference_w)
        if stage == "relay":
            received_w = task.relay_power_w * self.gain(entry, host)
            return self.rate_bps(host.backhaul, task.backhaul_share, received_w, 0.0)
        if stage == "serve":
            return task.server_share * host.speed_hz(task.device.cycles_per_bit)
        return 1.0

    # Accounts

    def book(self):
        """Book the time since the last call, during which no speed or power has changed."""
        elapsed_s = self.env.now - self.booked_s
        self.booked_s = self.env.now
        if elapsed_s == 0:
            return
        for device in self.devices:
            for task in device.waiting + device.running:
                self.charge(task, self.prices["delay"] * device.weight * elapsed_s)
            for task in device.running:
                self.progress(task, elapsed_s)
            # What would last less than an instant is gone now, even if its task ends now too.
            if device.battery_j and device.battery_j <= device.draw_w() * self.instant_s:
                device.battery_j = 0.0

    def progress(self, task, elapsed_s):
        stage = task.stages[0]
        task.work_left -= task.speed * elapsed_s
        task.spent_s[stage] += elapsed_s
        device_j = task.device_w(stage) * elapsed_s
        task.device_energy_j += device_j
        task.cost += self.draw(task.device, device_j)
        if stage == "relay":
            station, power_w = task.entry, task.relay_power_w
        elif stage == "serve":
            station, power_w = task.host, task.host.busy_w + task.core_w()
        else:
            return
        task.station_energy_j += power_w * elapsed_s
        task.cost += self.draw(station, power_w * elapsed_s)

    def draw(self, node, energy_j):
        """Take energy from a node and charge the slot; return the cost without the grid's."""
        if node.battery_j is None:
            grid_j = energy_j
        else:
            # A device's tasks stop as it empties, so any shortfall there is only rounding.
            grid_j = 0.0 if node.tier == "device" else max(energy_j - node.battery_j, 0.0)
            node.battery_j = max(node.battery_j - energy_j, 0.0)
        self.slot_energy_j[self.slot] += energy_j
        self.slot_grid_j[self.slot] += grid_j
        if node.tier not in self.prices["energy_of"]:
            return 0.0
        if node.battery_j is not None:
            self.slot_cost[self.slot] += self.prices["grid"] * grid_j
        self.slot_cost[self.slot] += self.prices["energy"] * energy_j
        return self.prices["energy"] * energy_j

    def charge(self, task, cost):
        task.cost += cost
        self.slot_cost[self.slot] += cost

    def end(self, task, outcome):
        task.outcome, task.finished_s, task.stages = outcome, self.env.now, []
        (task.device.waiting if task.started_s is None else task.device.running).remove(task)

    def drop(self, task, reason):
        self.end(task, "dropped")
        task.reason = reason
        self.charge(task, self.prices["drop"] + self.prices["drop_per_bit"] * task.bits)
        task.process.interrupt()
