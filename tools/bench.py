"""Measure speed and memory: `python tools/bench.py [SECTION]...`.

Rates are completed tasks per CPU-second of a whole call, set-up included, and the best of three.
Only ratios from one run of this script are comparable.
"""

import functools
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bare_simpy import run_bare

import mecnet
from mecnet.cli.terminal import print_table

REPEATS = 3
# Devices, runs, our slots and the bare model's.
SIZES = ((10, 1, 40_000, 5000), (1000, 1, 4000, 50), (100_000, 1, 200, 4), (10, 256, 2000, 5000))
OFFLOADING = {"target": "macro", "power_share": 0.1}


def grid_scenario(devices: int, stations: int, slots: int, runs: int = 1) -> mecnet.Scenario:
    """`eh-mec` on a grid of stations, with enough harvest for `fixed` to complete most tasks."""
    rows = max(n for n in range(1, math.isqrt(stations) + 1) if stations % n == 0)
    overrides = {
        "slots": slots,
        "runs": runs,
        "radio.reach": 4,
        "stations.macro.place": {"grid": [stations // rows, rows], "spacing": 500},
        "devices.phone.count": devices,
        "devices.phone.harvest.power": "400 mW",
        "agents.fixed": OFFLOADING,
    }
    return mecnet.load("eh-mec", overrides)


def best_rate(work: Callable[[], float]) -> float:
    """`work` returns how much it did."""
    rates = []
    for _ in range(REPEATS):
        start_s = time.process_time()
        done = work()
        rates.append(done / (time.process_time() - start_s))
    return max(rates)


def our_rate(scenario: mecnet.Scenario, agent: Any, **options: Any) -> tuple[float, float]:
    """Completed tasks per CPU-second, and the share of tasks that complete."""
    summary: dict[str, Any] = {}

    def work() -> float:
        summary.update(mecnet.run(scenario, agent, **options).summary)
        return summary["completed"] * scenario.runs

    mecnet.run(scenario.replace(slots=2, warmup=0), agent, **options)  # compile or load
    return best_rate(work), summary["completed"] / summary["arrived"]


def bare_rate(devices: int, slots: int) -> float:
    return best_rate(functools.partial(run_bare, devices, devices * 4 // 10, slots))


def engine() -> None:
    rows = []
    for devices, runs, slots, bare_slots in SIZES:
        scenario = grid_scenario(devices, devices * 4 // 10, slots, runs)
        bare = bare_rate(devices, bare_slots)
        fixed, completing = our_rate(scenario, "fixed")
        greedy, _ = our_rate(scenario, "greedy")
        rates = (f"{rate:,.0f}" for rate in (bare, fixed, greedy))
        ratios = (f"{fixed / bare:.1f}", f"{greedy / fixed:.2f}", f"{completing:.0%}")
        rows.append((f"{devices:,} × {runs}", *rates, *ratios))
    ratio_titles = ("fixed/bare", "greedy/fixed", "fixed completes")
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


class Nearest(mecnet.Agent):
    def act(self, obs: mecnet.Observation) -> mecnet.Action:
        mode = (obs.battery_j >= 1e-4) * (mecnet.Mode.OFFLOAD - mecnet.Mode.DROP) + mecnet.Mode.DROP
        return mecnet.Action(mode, tx_power_w=0.2)


def features() -> None:
    """CPU time of a whole run with `fixed`, over that of the plain scenario measured beside it."""
    from bench_features import feature_overrides, write_traces

    def run_s(scenario: mecnet.Scenario) -> float:
        return 1 / best_rate(lambda: bool(mecnet.run(scenario, "fixed")))

    def times_plain(plain: mecnet.Scenario, overrides: dict[str, Any]) -> str:
        scenario = mecnet.load(plain, overrides)
        mecnet.run(scenario.replace(slots=2, warmup=0), "fixed")
        return f"{run_s(scenario) / run_s(plain):.2f}"

    rows: dict[str, list[str]] = {}
    for devices, slots in ((10, 20_000), (10_000, 200)):
        plain = grid_scenario(devices, devices * 4 // 10, slots)
        with tempfile.TemporaryDirectory() as folder:
            write_traces(plain, Path(folder))
            for name, overrides in feature_overrides(Path(folder)).items():
                rows.setdefault(name, []).append(times_plain(plain, overrides))
        tiers = {"agents.fixed.target": "macro"}
        relayed = mecnet.load(tiered_scenario(devices, slots), tiers)
        wired = times_plain(relayed, {"stations.macro.backhaul.rate": "1 Gbit/s"})
        rows.setdefault("wired backhaul (three-tier)", []).append(wired)
    header = ("× the plain scenario's time", "10 devices", "10,000")
    print_table(header, ([name, *ratios] for name, ratios in rows.items()))


def traces() -> None:
    from bench_features import write_long_traces

    with tempfile.TemporaryDirectory() as folder:
        rows = []
        for key, overrides in write_long_traces(Path(folder), 1_000_000).items():
            start_s = time.perf_counter()
            mecnet.load("eh-mec", overrides)
            rows.append((key, f"{time.perf_counter() - start_s:.2f}"))
    print_table(("a million rows, with dates", "seconds to load"), rows)


def interfaces() -> None:
    rows = []
    for devices in (10, 100, 10_000):
        slots = max(200_000 // devices, 100)
        scenario = grid_scenario(devices, devices * 4 // 10, slots)
        bare = bare_rate(devices, max(50_000 // devices, 5))
        rates = [our_rate(scenario, agent)[0] for agent in ("fixed", Nearest, Frugal)]
        rates.append(our_rate(scenario, "fixed", tasks=True)[0])
        rows.append((f"{devices:,}", *(f"{rate / bare:.1f}" for rate in rates)))
    print_table(("× bare SimPy, at devices", "fixed", "Agent", "DeviceAgent", "task log"), rows)


class Timed(mecnet.Agent):
    """Times another agent's decisions, after its first."""

    def __init__(self, name: str) -> None:
        self.name = name

    def reset(self) -> None:
        self.inner = mecnet.make_agent(self.name, self.scenario)
        self.inner.attach(self.network)
        self.seconds: list[float] = []

    def act(self, obs: mecnet.Observation) -> mecnet.Action:
        start_s = time.perf_counter()
        action = self.inner.act(obs)
        self.seconds.append(time.perf_counter() - start_s)
        return action


def decision_ms(scenario: mecnet.Scenario, name: str) -> float:
    """The mean over slots and over five seeds."""
    timed, means_s = Timed(name), []
    for seed in range(5):
        mecnet.run(scenario, timed, seed=seed)
        means_s.append(statistics.mean(timed.seconds[1:]))
    return 1e3 * statistics.mean(means_s)


def tiered_scenario(devices: int, slots: int) -> mecnet.Scenario:
    """`three-tier`, with its stations repeated to keep the devices per station."""
    copies = max(round(devices / 14), 1)
    overrides = {
        "slots": slots,
        "warmup": 0,
        "devices.sensor.count": devices,
        "stations.small.place": {"grid": [2 * copies, 2], "spacing": 450, "corner": [0, -225]},
        "stations.macro.place": {"grid": [2 * copies, 1], "spacing": 450},
    }
    return mecnet.load("three-tier", overrides)


def decisions() -> None:
    agents, rows = ("greedy", "apc", "lyapunov", "mpc"), []
    for family in ("eh-mec", "three-tier"):
        for devices, slots in ((10, 1000), (100, 300), (1000, 100)):
            if family == "eh-mec":
                scenario = grid_scenario(devices, devices * 4 // 10, slots)
                scenario = mecnet.load(scenario, {"devices.phone.harvest.power": "100 mW"})
            else:
                scenario = tiered_scenario(devices, slots)
            times = (f"{decision_ms(scenario, agent):.3f}" for agent in agents)
            rows.append((f"{family}, {devices:,} devices", *times))
    print_table(("ms per decision", *agents), rows)


def steps_per_second(env: Any, steps: int) -> float:
    """With random actions, drawn beforehand, and with the resets that fall due."""
    actions, count = [env.action_space.sample() for _ in range(50)], getattr(env, "num_envs", 0)

    def work() -> float:
        env.reset(seed=0)
        for step in range(steps):
            _, _, terminated, truncated, _ = env.step(actions[step % 50])
            if not count and (terminated or truncated):
                env.reset()
        return steps * max(count, 1)

    return best_rate(work)


def environments() -> None:
    import gymnasium
    from mobile_env.core.base import MComCore
    from mobile_env.core.entities import BaseStation, UserEquipment

    config = MComCore.default_config()
    corners = [(50, 50), (150, 50), (50, 150), (150, 150)]
    stations = [BaseStation(index, at, **config["bs"]) for index, at in enumerate(corners)]
    users = [UserEquipment(index, **config["ue"]) for index in range(10)]
    name = "mecnet:MecNet-v0"
    rates = {
        "mobile-env, 10 users and 4 stations": steps_per_second(MComCore(stations, users), 300),
        "Env, discrete": steps_per_second(gymnasium.make(name), 3000),
        "Env, continuous": steps_per_second(gymnasium.make(name, actions="continuous"), 3000),
        "VectorEnv of 256, discrete": steps_per_second(gymnasium.make_vec(name, 256), 300),
    }
    peer = next(iter(rates.values()))
    rows = ((title, f"{rate:,.0f}", f"{rate / peer:.0f}") for title, rate in rates.items())
    print_table(("eh-mec", "steps per second", "× mobile-env"), rows)


def learning() -> None:
    """Wall time until the cost on unseen seeds is below `greedy`'s, evaluation left out."""
    import gymnasium
    import stable_baselines3 as sb3
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.vec_env import VecNormalize

    runs, most_s = 16, 45
    goal = mecnet.run("eh-mec", "greedy", runs=runs).summary["cost_per_task"]
    mecnet.train("eh-mec", "a3c", slots=200)  # compile or load
    rows = []
    for seconds in (0.25, 0.5, 1, 2, 4, 8, 16):
        training = mecnet.train("eh-mec", "a3c", minutes=seconds / 60)
        if (
            cost := mecnet.run("eh-mec", training.agent, runs=runs).summary["cost_per_task"]
        ) < goal:
            break
    rows.append(("a3c", training.record["curve"][-1]["seconds"], cost))
    judge = gymnasium.make_vec("mecnet:MecNet-v0", runs)
    for algorithm in (sb3.A2C, sb3.PPO):
        envs = make_vec_env(lambda: gymnasium.make("mecnet:MecNet-v0"), 8)
        model = algorithm("MlpPolicy", VecNormalize(envs, norm_obs=False), gamma=0.85, seed=0)
        spent_s, cost = 0.0, math.inf
        while spent_s < most_s and cost >= goal:
            start_s = time.perf_counter()
            model.learn(1000, reset_num_timesteps=False)  # or one rollout, if that is longer
            spent_s += time.perf_counter() - start_s
            observation, info = judge.reset(seed=0)
            while "cost_per_task" not in info:
                observation, *_, info = judge.step(
                    model.predict(observation, deterministic=True)[0]
                )
            cost = info["cost_per_task"].mean()
        rows.append((f"Stable-Baselines3 {algorithm.__name__}", spent_s, cost))
    cells = (
        (name, f"{s:.1f}", f"{1e3 * c:.2f}", "yes" if c < goal else "no") for name, s, c in rows
    )
    print_table((f"greedy costs {1e3 * goal:.2f}", "seconds", "cost × 1000", "reached"), cells)


def command(*arguments: str, **environment: str) -> tuple[float, float]:
    """Wall seconds and peak megabytes of a `mecnet` command."""
    start_s = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "mecnet", *arguments],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=os.environ | environment,
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"mecnet {' '.join(arguments)} failed")
    return time.perf_counter() - start_s, usage.ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e3
    )


def commands() -> None:
    city = ["run", "eh-mec", "--agent", "greedy", "--set", "devices.phone.count=100000"]
    city += ["--set", "stations.macro.place={grid: [100, 100], spacing: 500}", "--set", "slots=50"]
    with tempfile.TemporaryDirectory() as folder:
        cache = {"NUMBA_CACHE_DIR": f"{folder}/cache"}
        logged = ["run", "eh-mec", "--agent", "greedy", "--out", f"{folder}/out", "--overwrite"]
        measured = {
            "first `run eh-mec`": command("run", "eh-mec", **cache),
            "warm `run eh-mec`": min(command("run", "eh-mec", **cache) for _ in range(REPEATS)),
            "`--help`": min(command("--help") for _ in range(REPEATS)),
            "100 000 devices, 10 000 stations": min(command(*city, **cache) for _ in range(2)),
            "--out, 100 000 slots": command(*logged, "--set", "slots=100000", **cache),
            "--out, 1 000 000 slots": command(*logged, "--set", "slots=1000000", **cache),
        }
    rows = ((name, f"{seconds:.2f}", f"{peak:.0f}") for name, (seconds, peak) in measured.items())
    print_table(("command", "seconds", "peak MB"), rows)


if __name__ == "__main__":
    # Commands come first: a child's peak memory is at least its parent's at the time.
    parts = (
        commands,
        engine,
        three_tier,
        features,
        traces,
        interfaces,
        decisions,
        environments,
        learning,
    )
    sections = {section.__name__: section for section in parts}
    for name in sys.argv[1:] or sections:
        sections[name]()
        print()
