"""Small random scenarios and open-loop actions for comparing the engine with the oracle.

Sizes, batteries and budgets are drawn relative to the slot and to each node's own power, so that
limits bind often while many tasks still finish.
"""

import numpy as np

from tests.oracle.nodes import build_nodes

MODES = ("wait", "drop", "local", "offload")
TYPICAL_CPU_HZ = 1e9
TYPICAL_CYCLES_PER_BIT = 500


class Dice:
    """Draws as plain Python values, so that a scenario can be written out as YAML."""

    def __init__(self, *seed):
        self.rng = np.random.default_rng(seed)

    def chance(self, probability):
        return bool(self.rng.random() < probability)

    def pick(self, *options):
        return options[self.rng.integers(len(options))]

    def between(self, low, high):
        return float(self.rng.uniform(low, high))

    def whole(self, low, high):
        return int(self.rng.integers(low, high + 1))

    def maybe(self, probability, **keys):
        """Return the keys or nothing: a key that is left out exercises its default."""
        return keys if self.chance(probability) else {}


def generate_spec(seed):
    """Return a valid scenario as a dict of bare SI numbers."""
    dice = Dice(seed, 0)
    slot_s = dice.pick(0.002, 0.004, 0.01, 0.01, 0.1)
    # A coarse grid makes distances tie and puts some nodes on top of each other.
    grid_m = dice.pick(1, 1, 50)
    tiers = dice.pick(
        ["macro"],
        ["small"],
        ["macro", "macro"],
        ["small", "macro"],
        ["small", "macro"],
        ["macro", "small"],
        ["small", "macro", "small"],
        ["macro", "small", "macro"],
    )
    stations = {}
    for number, tier in enumerate(tiers):
        place = _place(dice, dice.whole(1, min(4, 6 // len(tiers))), grid_m)
        stations[f"{tier}{number}"] = place | _station(dice, tier, "small" in tiers, slot_s)
    groups = dice.whole(1, 2)
    most = 12 // groups
    devices = {}
    for number in range(groups):
        count = 1 if dice.chance(0.1) else dice.whole(most // 3, most)
        devices[f"device{number}"] = _place(dice, count, grid_m) | _device(dice, slot_s)
    return {
        "format": 1,
        "slot": slot_s,
        "slots": dice.whole(55, 65),
        **dice.maybe(0.35, warmup=dice.whole(1, 15)),
        "radio": _radio(dice),
        "stations": stations,
        "devices": devices,
        "cost": _cost(dice, slot_s),
    }


def _place(dice, count, grid_m):
    at_m = [[float(grid_m * dice.whole(0, 200 // grid_m)) for _ in "xy"] for _ in range(count)]
    return {"place": {"at": at_m}, **dice.maybe(0.5, count=count)}


def _radio(dice):
    return {
        "path_loss": {
            "model": "power_law",
            "exponent": dice.pick(3.0, 3.5, 4.0),
            "gain_at_1m": dice.pick(1e-3, 1e-3, 1e-4),
        },
        **dice.maybe(0.65, fading="rayleigh"),
        **dice.maybe(0.4, noise=dice.pick(1e-20, 1e-19)),
        **dice.maybe(0.25, interference=False),
        **dice.maybe(0.3, propagation=False),
        **dice.maybe(0.45, reach=dice.pick(1, 2, 2, 3)),
    }


def _band(dice, *bandwidths_hz):
    return {
        "bandwidth": dice.pick(*bandwidths_hz),
        **dice.maybe(0.55, subcarriers=dice.pick(1, 2, 3, 4, 7, 16, 64)),
    }


def _supply(dice, power_w, slot_s):
    """A battery and perhaps a harvester, sized for a node that draws about `power_w`."""
    capacity_j = power_w * slot_s * dice.pick(0.8, 3, 10, 30)
    initial_j = capacity_j * dice.pick(0.0, 0.3, 0.7)
    supply = {"battery": {"capacity": capacity_j, **dice.maybe(0.6, initial=initial_j)}}
    if dice.chance(0.9):
        mean_w = power_w * dice.pick(0.15, 0.4, 0.8, 1.5)
        harvest = {"model": dice.pick("poisson", "poisson", "uniform", "constant"), "power": mean_w}
        if harvest["model"] == "poisson":
            # Large packets leave slots with no harvest, so a battery can stay empty.
            harvest["packet"] = mean_w * slot_s * dice.pick(0.1, 1, 3)
            harvest |= dice.maybe(0.3, max_power=mean_w * dice.pick(2, 4))
        supply["harvest"] = harvest
    return supply


def _station(dice, tier, has_small_cells, slot_s):
    cpu_hz = dice.pick(3e9, 5e9, 1e10)
    full_load_w = dice.pick(1.0, 4.0)
    group = {
        "tier": tier,
        "server": {
            "cpu": cpu_hz,
            **dice.maybe(0.65, kappa=full_load_w / cpu_hz**3),
            **dice.maybe(0.5, busy_power=dice.pick(0.2, 1.0)),
        },
        **dice.maybe(0.5, static_power=dice.pick(0.05, 0.5)),
        **dice.maybe(0.45, power_budget=full_load_w * dice.pick(0.05, 0.2, 0.6)),
    }
    if tier == "macro" and has_small_cells and dice.chance(0.9):
        group["backhaul"] = _band(dice, 5e5, 2e6, 1e7)
    if "backhaul" not in group or dice.chance(0.5):
        name = dice.maybe(0.35, band=dice.pick("low", "low", "high"))
        group["access"] = _band(dice, 5e6, 1e7, 2e7) | name
    if tier == "small":
        group |= dice.maybe(0.9, tx_power=dice.pick(0.5, 1.0, 2.0))
    elif dice.chance(0.65):
        group["helpers"] = {
            "count": dice.whole(1, 4),
            "cpu": dice.pick(1.5e9, 3e9),
            "link": dice.pick(2e6, 1e9),  # the slow link limits a helper, the fast one does not
            **dice.maybe(
                0.8, idle_for=slot_s * dice.between(1, 5), engaged_for=slot_s * dice.between(1, 5)
            ),
        }
    if dice.chance(0.5):
        group |= _supply(dice, 0.6, slot_s)
    return group


def _device(dice, slot_s):
    cpu_hz = dice.pick(1e9, 1.5e9, 2e9)
    tx_power_w = dice.pick(0.1, 0.2, 1.0)
    # Round loads with a fixed size make local work end exactly on a boundary or a deadline.
    load_slots = dice.pick(0.25, 0.5, 1, 1, 2, 3)
    bits = float(round(load_slots * slot_s * TYPICAL_CPU_HZ / TYPICAL_CYCLES_PER_BIT))
    deadline_slots = dice.pick(0.6, 1, 1, 2.5) if load_slots < 1 else dice.pick(2, 3.5, 6, 12)
    group = {
        "cpu": cpu_hz,
        "kappa": dice.pick(0, 0.5, 0.5, 1, 1, 1, 2, 2) * tx_power_w / cpu_hz**3,
        "tx_power": tx_power_w,
        **dice.maybe(0.55, standby_power=tx_power_w * dice.pick(0.01, 0.1, 0.4)),
        **dice.maybe(0.4, power_budget=tx_power_w * dice.pick(0.4, 0.8, 1.3)),
        "tasks": {
            "probability": dice.pick(0.15, 0.3, 0.5, 0.7, 1.0),
            "size": bits if dice.chance(0.45) else {"uniform": [bits / 2, bits * 1.5]},
            "cycles_per_bit": dice.pick(250.0, 500.0, 500.0, 737.5),
            **dice.maybe(0.7, deadline=slot_s * deadline_slots),
            **dice.maybe(0.45, queue=dice.whole(1, 4)),
            **dice.maybe(0.4, weight=dice.pick(0.5, 2.0)),
        },
    }
    if dice.chance(0.65):
        group |= _supply(dice, tx_power_w * min(load_slots, 1), slot_s)
    return group


def _cost(dice, slot_s):
    flat, per_bit = {"drop": 10 * slot_s}, {"drop_per_bit": 4e-6}
    payers = dice.pick(["device"], ["device", "small"], ["small", "macro"], ["macro"])
    return {
        **dice.pick(flat, per_bit, flat | per_bit),
        **dice.maybe(0.6, energy=dice.pick(0.0, 0.2, 0.5, 2.0)),
        **dice.maybe(0.6, delay=dice.pick(0.0, 0.5, 0.8, 2.0)),
        **dice.maybe(0.7, grid=dice.pick(0.2, 1.5)),
        **dice.maybe(0.45, energy_of=payers),
    }


def generate_actions(spec, seed):
    """Return actions by [slot][device]. Routes are valid; amounts may be zero or out of range."""
    dice = Dice(seed, 1)
    devices, _ = build_nodes(spec)
    mode_odds = dice.pick(
        (0.08, 0.03, 0.34, 0.55), (0.02, 0.01, 0.12, 0.85), (0.2, 0.05, 0.3, 0.45)
    )
    actions = []
    for _ in range(spec["slots"]):
        # One request from everybody makes remainders tie, which tests the order of grants.
        common = dice.pick(0.25, 0.4, 0.5, 1.0) if dice.chance(0.35) else None
        actions.append([_action(dice, device, mode_odds, common) for device in devices])
    return actions


def _action(dice, device, mode_odds, common):
    def fraction():
        if common is not None:
            return common
        if dice.chance(0.08):
            return dice.pick(0.0, -0.5, 1.5, 40.0)
        return dice.pick(0.25, 0.5, 1.0, 1.0) if dice.chance(0.4) else dice.between(0.1, 1)

    link = 0 if dice.chance(0.65) else dice.whole(0, len(device.links) - 1)
    station = device.links[link]
    relayed = station.links and dice.chance(0.55)
    return {
        "mode": MODES[dice.rng.choice(len(MODES), p=mode_odds)],
        "link": link,
        "uplink": dice.whole(0, len(station.links) - 1) if relayed else None,
        "cpu_hz": device.cpu_hz * fraction(),
        "tx_power_w": device.tx_power_w * fraction(),
        "band_share": fraction(),
        "backhaul_share": fraction(),
        "server_share": fraction(),
        "relay_power_w": station.tx_power_w * fraction(),
        "store_share": 1.0 if dice.chance(0.7) else dice.pick(0.0, -1.0, 2.0, 0.5, 0.8),
    }
