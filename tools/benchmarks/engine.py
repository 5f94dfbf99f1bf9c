"""The engine beside a bare SimPy model, in completed tasks per CPU-second of a whole call."""

import functools
from typing import Any

import numpy as np

import mecnet
from benchmarks.bare_simpy import run_bare
from benchmarks.timing import (
    OFFLOADING,
    best_rate,
    grid_scenario,
    least_wall_s,
)
from mecnet.cli.terminal import print_table

# Devices, runs, our slots and the bare model's.
SIZES = (
    (10, 1, 40_000, 5000),
    (1000, 1, 4000, 50),
    (100_000, 1, 200, 4),
    (1_000_000, 1, 40, 2),
    (10, 256, 2000, 5000),
)


def our_rate(scenario: mecnet.Scenario, agent: Any) -> tuple[float, float]:
    """Completed tasks per CPU-second, and the share of tasks that complete."""
    summary: dict[str, Any] = {}

    def work() -> float:
        summary.update(mecnet.run(scenario, agent, workers=1).summary)
        return summary["completed"] * scenario.runs

    mecnet.run(scenario.replace(slots=2, warmup=0), agent)  # compile or load
    return best_rate(work), summary["completed"] / summary["arrived"]


def bare_rate(devices: int, slots: int) -> float:
    return best_rate(functools.partial(run_bare, devices, devices * 4 // 10, slots))


def draws_rate(scenario: mecnet.Scenario, completing: float) -> float:
    """Of doing nothing but draw: per device and slot, 3 uniform and 4 exponential numbers."""
    rng, block = np.random.default_rng(0), np.empty(1 << 14)

    def work() -> float:
        for _ in range(100):
            for fill in [rng.random] * 3 + [rng.standard_exponential] * 4:
                fill(out=block)
        return 100 * len(block) * scenario.workload("phone").per_slot * completing

    return best_rate(work)


def engine() -> None:
    rows = []
    for devices, runs, slots, bare_slots in SIZES:
        scenario = grid_scenario(devices, devices * 4 // 10, slots, runs)
        bare = bare_rate(devices, bare_slots)
        fixed, completing = our_rate(scenario, "fixed")
        greedy, _ = our_rate(scenario, "greedy")
        rates = (f"{rate:,.0f}" for rate in (bare, fixed, greedy))
        limit = draws_rate(scenario, completing)
        ratios = (
            f"{fixed / bare:.1f}",
            f"{greedy / fixed:.2f}",
            f"{limit / fixed:.1f}",
            f"{completing:.0%}",
        )
        rows.append((f"{devices:,} × {runs}", *rates, *ratios))
    ratio_titles = ("fixed/bare", "greedy/fixed", "draws alone/fixed", "fixed completes")
    print_table(("devices × runs", "bare SimPy", "fixed", "greedy", *ratio_titles), rows)


def three_tier() -> None:
    bare, rows = bare_rate(10, 5000), []
    for runs, slots in ((1, 20_000), (256, 2000)):
        rate, _ = our_rate(mecnet.load("three-tier", {"runs": runs, "slots": slots}), "greedy")
        rows.append((f"three-tier × {runs}", f"{rate:,.0f}", f"{rate / bare:.1f}"))
    print_table(("scenario × runs", "greedy", "greedy/bare"), rows)


class Frugal(mecnet.DeviceAgent):
    def decide(self, device: mecnet.Device) -> Any:
        if device.battery_j < 1e-4:
            return mecnet.Drop()
        return mecnet.Offload(device.routes[0], tx_power_w=0.2)


class Asking(mecnet.DeviceAgent):
    def decide(self, device: mecnet.Device) -> Any:
        options = [mecnet.Offload(route, 0.2) for route in device.routes]
        return min(options, key=lambda option: device.estimate(option).cost)


class Nearest(mecnet.Agent):
    def act(self, obs: mecnet.Observation) -> mecnet.Action:
        mode = (obs.battery_j >= 1e-4) * (mecnet.Mode.OFFLOAD - mecnet.Mode.DROP) + mecnet.Mode.DROP
        return mecnet.Action(mode, tx_power_w=0.2)


def interfaces() -> None:
    rows = []
    for devices in (10, 100, 10_000):
        slots = max(200_000 // devices, 100)
        scenario = grid_scenario(devices, devices * 4 // 10, slots)
        bare = bare_rate(devices, max(50_000 // devices, 5))
        rates = [our_rate(scenario, agent)[0] for agent in ("fixed", Nearest, Frugal)]
        rates.append(our_rate(scenario.replace(slots=slots // 10), Asking)[0])
        rows.append((f"{devices:,}", *(f"{rate / bare:.2f}" for rate in rates)))
    agents = ("fixed", "Agent", "DeviceAgent", "with 4 estimates")
    print_table(("× bare SimPy, at devices", *agents), rows)


def task_log() -> None:
    rows = []
    for devices in (10, 100, 1000, 10_000):
        scenario = grid_scenario(devices, devices * 4 // 10, min(5_000_000 // devices, 100_000))
        runs = [
            functools.partial(mecnet.run, scenario, "fixed", tasks=kept) for kept in (False, True)
        ]
        plain_s, logged_s = least_wall_s(*runs)
        plain, logged = (best_rate(lambda run=run: bool(run())) for run in runs)  # type: ignore[misc]
        rows.append(
            (f"{devices:,}", f"{logged_s / plain_s - 1:+.0%}", f"{plain / logged - 1:+.0%}")
        )
    print_table(("the task log, at devices", "wall time", "CPU time"), rows)


def cores() -> None:
    cases = [
        ("eh-mec", "fixed", 256, 4000),
        ("eh-mec", "greedy", 256, 2000),
        ("eh-mec", "lyapunov", 32, 1000),
        ("three-tier", "greedy", 256, 2000),
        ("three-tier", "mpc", 8, 1000),
        ("city", "lyapunov", 2, 100),
    ]
    rows = []
    for name, agent, runs, slots in cases:
        scenario = mecnet.load(name, {"runs": runs, "slots": slots, "agents.fixed": OFFLOADING})
        one_s, two_s = least_wall_s(
            *(functools.partial(mecnet.run, scenario, agent, workers=count) for count in (1, 2))
        )
        rows.append((f"{agent} on {name} × {runs}", f"{one_s:.2f}", f"{one_s / two_s:.2f}"))
    print_table(("a batch", "seconds on one core", "× on two"), rows)
