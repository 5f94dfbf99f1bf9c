"""Energy and cost, by task and by slot."""


class Accounts:
    def __init__(self, spec):
        self.prices = {
            "energy": 1.0,
            "delay": 1.0,
            "grid": 0.0,
            "drop": 0.0,
            "drop_per_bit": 0.0,
            "energy_of": ("device", "small", "macro"),
            **spec["cost"],
        }
        self.slot = 0
        self.slot_cost, self.slot_energy_j, self.slot_grid_j = (
            [0.0] * spec["slots"] for _ in range(3)
        )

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
