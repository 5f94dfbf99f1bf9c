"""The processes: one for the slots, and one for each task."""

import math
from collections import Counter, deque

import simpy

from tests.oracle import inputs
from tests.oracle.accounts import Accounts
from tests.oracle.grants import TINY, Budget, Pool, clip
from tests.oracle.nodes import build_nodes
from tests.oracle.radio import Radio
from tests.oracle.tasks import Task


class Model:
    def __init__(self, spec, world, actions):
        self.spec, self.actions = spec, actions
        self.slot_s = spec["slot"]
        self.instant_s = TINY * self.slot_s
        self.warmup = spec.get("warmup", 0)
        self.devices, self.stations = build_nodes(spec, world.get("nodes"))
        self.exists = {device: inputs.existence(spec, device) for device in self.devices}
        self.met = Counter()  # the corner cases that this run has met
        self.radio, self.accounts = Radio(spec, world, self.met), Accounts(spec)
        self.arrivals = inputs.arrivals(spec, world, self.devices, self.exists)
        self.moves = inputs.moves(spec, world, self.devices)
        self.harvest_j = {n: inputs.harvest_j(spec, world, n) for n in self.devices + self.stations}
        self.outages = deque(inputs.outages(spec, world, self.stations))
        self.helper_changes = [deque(changes) for changes in world["idle_helpers"]]
        self.env = simpy.Environment()
        self.recheck = self.env.event()  # tells running tasks to look at their progress again
        self.stage_ended = self.env.event()  # tells the slot process that powers have changed
        self.slot = 0
        self.booked_s = 0.0
        self.tasks = []
        self.down_s = 0.0
        self.rate_missed = []  # for each slot in which a station with a floor has uploads

    def record(self):
        station_s = (self.spec["slots"] - self.warmup) * self.slot_s * len(self.stations)
        return {
            "tasks": [task.record() for task in self.tasks if task.slot >= self.warmup],
            "slot_cost": self.accounts.slot_cost,
            "slot_energy_j": self.accounts.slot_energy_j,
            "slot_grid_j": self.accounts.slot_grid_j,
            "device_battery_j": [device.battery_j for device in self.devices],
            "station_battery_j": [station.battery_j for station in self.stations],
            "uptime_ratio": 1 - self.down_s / station_s,
            "rate_missed": self.rate_missed,
            "met": self.met,
        }

    # Processes

    def run_slots(self):
        for slot in range(self.spec["slots"]):
            self.slot = self.radio.slot = self.accounts.slot = slot
            self.switch_stations("on a boundary")
            self.move()
            self.leave()
            self.arrive()
            self.dispatch()
            self.radio.measure_interference(self.devices, self.stations)
            self.check_min_rates()
            boundary = self.env.timeout((slot + 1) * self.slot_s - self.env.now)
            yield from self.settle()
            while not boundary.processed:
                self.stage_ended = self.env.event()
                alarm = self.env.timeout(min(self.next_alarm_in_s(), self.slot_s))
                yield self.env.any_of([boundary, self.stage_ended, alarm])
                yield from self.settle()
                # An outage on the boundary belongs to the next slot.
                if self.env.now < (slot + 1) * self.slot_s - self.instant_s:
                    self.switch_stations("within a slot")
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
                self.met["deadline inside a queue"] += task in task.device.waiting[1:]
                self.drop(task, "deadline")
        for device in self.devices:
            if device.battery_j == 0:
                for task in list(device.running):
                    if any(task.device_w(stage) > 0 for stage in task.stages):
                        self.drop(task, "energy")

    def switch_stations(self, when):
        while self.outages and self.outages[0][0] <= self.env.now + self.instant_s:
            _, station, cause, down = self.outages.popleft()
            if not down:
                station.down_because.discard(cause)
                continue
            station.down_because.add(cause)
            self.met["outages overlap"] += len(station.down_because) > 1
            for task in self.present():
                if task.needs(station):
                    self.met[f"outage {when} in {task.stages[0]}"] += 1
                    self.drop(task, "outage")

    def next_alarm_in_s(self):
        """Time to the next deadline, helper switch, outage or empty battery."""
        times_s = [task.due_s for task in self.present()]
        times_s += [changes[0][0] for changes in self.helper_changes if changes]
        if self.outages and self.outages[0][0] < (self.slot + 1) * self.slot_s - self.instant_s:
            times_s.append(self.outages[0][0])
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

    def move(self):
        for device, at_m in self.moves[self.slot].items():
            before, device.at_m = device.links, at_m
            device.find_links(self.stations, self.spec["radio"])
            if task := device.task_in("upload"):
                if task.entry not in device.links:
                    self.met["upload loses its station"] += 1
                    self.drop(task, "outage")
                elif before.index(task.entry) != device.links.index(task.entry):
                    self.met["upload's link changes places"] += 1

    def leave(self):
        for task in self.present():
            if not self.exists[task.device][self.slot]:
                self.met[f"left behind {'running' if task.stages else 'waiting'}"] += 1
                self.drop(task, "coverage")

    def arrive(self):
        for device, own in zip(self.devices, self.arrivals[self.slot], strict=True):
            for sequence, arrival in enumerate(own):
                task = Task(device, self.slot, self.slot * self.slot_s, sequence, *arrival)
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
            if self.radio.per_subcarrier and isinstance(resource, Pool) and resource.subcarriers:
                resource.deal_subcarriers(self.radio.gain_of)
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
        able = task.request(action, self.spec["radio"].get("propagation", True))
        able = able and not device.task_in(task.stages[0])
        if able and device.battery_j == 0:
            task.clear_request()
            self.drop(task, "energy")
            return False
        able = able and not any(s.down_because and task.needs(s) for s in self.stations)
        if not able or not all(resource.has_room() for resource in task.resources()):
            task.clear_request()
            return False
        for resource in task.resources():
            resource.admitted.append(task)
        return True

    def check_min_rates(self):
        uploads = [task for device in self.devices if (task := device.task_in("upload"))]
        for station in self.stations:
            own = [task for task in uploads if task.entry is station]
            if own and station.min_rate_bps and self.slot >= self.warmup:
                self.rate_missed.append(sum(map(self.speed, own)) < station.min_rate_bps)

    def close_slot(self):
        for device in self.devices:
            share = clip(self.actions[self.slot][device.index]["store_share"], 1.0)
            device.store(share * self.harvest_j[device][self.slot] * self.exists[device][self.slot])
        for station in self.stations:
            self.accounts.draw(station, station.static_w * (self.slot_s - station.down_s))
            station.store(self.harvest_j[station][self.slot])
            self.down_s += station.down_s * (self.slot >= self.warmup)
            station.down_s = 0.0

    # Progress

    def speed(self, task):
        stage = task.stages[0]
        if stage == "local":
            return task.cpu_hz
        if stage in ("upload", "relay"):
            return self.radio.rate_bps(task, stage)
        if stage == "serve":
            return task.server_share * task.host.speed_hz(task.cycles_per_bit)
        return 1.0

    def book(self):
        """Book the time since the last call, during which no speed or power has changed."""
        elapsed_s = self.env.now - self.booked_s
        self.booked_s = self.env.now
        if elapsed_s == 0:
            return
        for station in self.stations:
            station.down_s += elapsed_s * bool(station.down_because)
        for device in self.devices:
            for task in device.waiting + device.running:
                self.accounts.charge(task, self.accounts.prices["delay"] * task.weight * elapsed_s)
            for task in device.running:
                self.accounts.progress(task, elapsed_s)
            # What would last less than an instant is gone now, even if its task ends now too.
            if device.battery_j and device.battery_j <= device.draw_w() * self.instant_s:
                device.battery_j = 0.0

    def end(self, task, outcome):
        task.outcome, task.finished_s, task.stages = outcome, self.env.now, []
        (task.device.waiting if task.started_s is None else task.device.running).remove(task)

    def drop(self, task, reason):
        self.end(task, "dropped")
        task.reason = reason
        prices = task.own_drop_prices or self.accounts.prices
        self.accounts.charge(
            task, prices.get("drop", 0) + prices.get("drop_per_bit", 0) * task.bits
        )
        task.process.interrupt()
