"""The RL adapters and the learners."""

import math
import time
from typing import Any

import mecnet
from benchmarks.timing import best_rate, grid_scenario
from mecnet.cli.terminal import print_table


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


def team_steps_per_second(scenario: mecnet.Scenario, steps: int) -> float:
    env = mecnet.parallel_env(scenario)
    actions = {name: env.action_space(name).sample() for name in env.possible_agents}

    def work() -> float:
        env.reset(seed=0)
        for _ in range(steps):
            env.step(actions)
        return steps

    return best_rate(work)


def adapters() -> None:
    import gymnasium

    rows, name = [], "mecnet:MecNet-v0"
    for devices in (10, 100, 1000):
        scenario, steps = grid_scenario(devices, devices * 4 // 10, 10_000), 30_000 // devices
        rates = (
            steps_per_second(gymnasium.make(name, scenario=scenario), steps),
            steps_per_second(gymnasium.make_vec(name, 32, scenario=scenario), max(steps // 10, 10)),
            team_steps_per_second(scenario, steps),
        )
        start_s = time.process_time()
        training = mecnet.train(scenario, "dqn", slots=1_000_000 // devices)
        learning = training.record["spent"]["slots"] / (time.process_time() - start_s)
        rows.append(
            (f"{devices:,}", *(f"{1e6 / rate / devices:.1f}" for rate in (*rates, learning)))
        )
    kinds = ("Env", "VectorEnv of 32", "ParallelEnv", "training dqn")
    print_table(("µs per device and slot, at devices", *kinds), rows)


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
