"""Gains, interference and rates."""

import math

import numpy as np
from scipy.special import j0

THERMAL_NOISE_W_PER_HZ = 10 ** (-174 / 10) / 1000


def sight_probability(model, ground_m, terminal_m):
    """3GPP TR 38.901, table 7.4.2-1."""
    if ground_m <= 18:
        return 1.0
    if model == "umi":
        return 18 / ground_m + math.exp(-ground_m / 36) * (1 - 18 / ground_m)
    low = 18 / ground_m + math.exp(-ground_m / 63) * (1 - 18 / ground_m)
    height = 0.0 if terminal_m <= 13 else ((terminal_m - 13) / 10) ** 1.5
    return low * (1 + height * 5 / 4 * (ground_m / 100) ** 3 * math.exp(-ground_m / 150))


def urban_loss_db(law, ground_m, uniform):
    """3GPP TR 38.901, table 7.4.1-1."""
    log, macro, f = math.log10, law["model"] == "uma", law["frequency"] / 1e9
    station_m = law.get("station_height", 25 if macro else 10)
    terminal_m = law.get("terminal_height", 1.5)
    d = max(math.hypot(ground_m, station_m - terminal_m), 1.0)
    b = 4 * (station_m - 1) * (terminal_m - 1) * f / 0.3
    q = b**2 + (station_m - terminal_m) ** 2
    if macro:
        near, far = 28 + 22 * log(d), 28 + 40 * log(d) - 9 * log(q)
        hidden = 13.54 + 39.08 * log(d) + 20 * log(f) - 0.6 * (terminal_m - 1.5)
    else:
        near, far = 32.4 + 21 * log(d), 32.4 + 40 * log(d) - 9.5 * log(q)
        hidden = 22.4 + 35.3 * log(d) + 21.3 * log(f) - 0.3 * (terminal_m - 1.5)
    seen = (near if ground_m <= b else far) + 20 * log(f)
    chance = sight_probability(law["model"], ground_m, terminal_m)
    chance = {"los": 1.0, "nlos": 0.0}.get(law.get("sight"), chance)
    return seen if uniform < chance else max(seen, hidden)


def fade(scatter, k_factor, memory):
    """Fading by [slot], from complex normal numbers of which the first come before slot 0."""
    h, fading = scatter[0], []
    for fresh in scatter[1:]:
        h = memory * h + math.sqrt(1 - memory**2) * fresh
        fading.append(abs(math.sqrt(k_factor / (k_factor + 1)) + h / math.sqrt(k_factor + 1)) ** 2)
    return np.array(fading)


def water_fill(power_w, floors_w):
    """The powers on subcarriers with these noise floors, which come in rising order."""
    for used in range(len(floors_w), 0, -1):
        wet = floors_w[:used]
        # Differences first, since the floors of a weak link dwarf the power.
        if (least_w := (power_w - sum(wet[-1] - floor for floor in wet)) / used) > 0:
            return [least_w + (wet[-1] - floor) for floor in wet]
    return []


class Radio:
    def __init__(self, spec, world, met):
        self.keys, self.world, self.met = spec["radio"], world, met
        self.noise_w_per_hz = self.keys.get("noise", THERMAL_NOISE_W_PER_HZ)
        self.per_subcarrier = self.keys.get("per_subcarrier", False)
        self.slot = 0
        doppler_hz = self.keys.get("doppler")
        memory = 0.0 if doppler_hz is None else j0(2 * math.pi * doppler_hz * spec["slot"])
        self.fading = world.get("fading", {}) | {
            key: fade(scatter, self.keys.get("k_factor", 0.0), memory)
            for key, scatter in world.get("scatter", {}).items()
        }

    def mean_gain(self, sender, station):
        band = station.access if sender.tier == "device" else station.backhaul
        law = band.path_loss or self.keys["path_loss"]
        ground_m = math.dist(sender.at_m, station.at_m)

        def chance(name):
            return self.world[name][sender.key[0]][sender.index][station.index]

        if law["model"] == "power_law":
            gain = law["gain_at_1m"] * max(ground_m, 1.0) ** -law["exponent"]
        else:
            gain = 10 ** (-urban_loss_db(law, ground_m, chance("sight")) / 10)
        if "shadowing" in law:
            gain *= 10 ** (-law["shadowing"] * chance("shadowing") / 10)
        return gain

    def gain(self, sender, station):
        """One number, or one for each subcarrier."""
        if self.keys.get("fading", "none") == "none":
            return self.mean_gain(sender, station)
        heard_by = getattr(sender, "hearers", sender.links)
        fading = self.fading[sender.key][self.slot][sender.member][heard_by.index(station)]
        return self.mean_gain(sender, station) * fading

    def gain_of(self, task, stage):
        return self.gain(*task.hop(stage)[:2])

    def measure_interference(self, devices, stations):
        for station in stations:
            station.interference_w = 0.0
        if not self.keys.get("interference", True):
            return
        gain = self.mean_gain if self.per_subcarrier else self.gain
        for device in devices:
            task = device.task_in("upload")
            for station in device.hearers if task else ():
                if station is not task.entry and station.band == task.entry.band:
                    station.interference_w += task.tx_power_w * gain(device, station)

    def rate_bps(self, task, stage):
        _, receiver, band, share, power_w = task.hop(stage)
        if band.wire_bps:
            return share * band.wire_bps
        gain, noise_w = self.gain_of(task, stage), self.noise_w_per_hz * band.bandwidth_hz
        if stage == "upload":
            noise_w += receiver.interference_w
        if not self.per_subcarrier:
            nats = share * math.log1p(power_w * gain / (share * noise_w))
        else:
            floors_w = sorted(noise_w / band.subcarriers / gain[n] for n in task.carriers[stage])
            powers_w = water_fill(power_w, floors_w)
            ratios = [power / floor for power, floor in zip(powers_w, floors_w, strict=False)]
            nats = sum(map(math.log1p, ratios)) / band.subcarriers
            self.met[f"{stage} leaves a subcarrier dry"] += len(powers_w) < len(floors_w)
            self.met[f"{stage} keeps its subcarriers"] += task.spent_s[stage] > 0 and share < 1
        return band.bandwidth_hz * nats / math.log(2)
