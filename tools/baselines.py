"""Measure how good the built-in agents are: `python tools/baselines.py [SECTION]...`."""

import itertools
import sys
from typing import Any

import numpy as np

import mecnet
from mecnet.cli.terminal import print_table
from mecnet.results.summary import mean_and_interval

RUNS = {"eh-mec": 256, "three-tier": 32, "lodco": 8}
VARIANTS = {
    "mpc, horizon 1": {"use": "mpc", "horizon": 1},
    "mpc, paper": {"use": "mpc", "preset": "paper"},
}
AGENTS = ("random", "local", "edge", "apc", "greedy", "lyapunov", "mpc", *VARIANTS)


def costs(scenario: mecnet.Scenario, agent: str, runs: int) -> np.ndarray:
    return mecnet.run(scenario, agent, runs=runs).per_run["cost_per_task"]


def shown(values: np.ndarray, digits: int) -> str:
    mean, half_width = mean_and_interval(values)
    return f"{mean:.{digits}f} ± {half_width:.{digits}f}"


def results() -> None:
    """Cost per task × 1000 on the same seeds, and paired differences."""
    for name, runs in RUNS.items():
        scenario = mecnet.load(name, {"agents": VARIANTS})
        measured = {agent: costs(scenario, agent, runs) for agent in AGENTS}
        measured["bound"] = mecnet.bound(scenario, runs=runs).per_run["cost_per_task"]
        rows = [
            (
                agent,
                shown(1e3 * cost, 3),
                *(
                    shown(100 * (cost - measured[other]) / measured[other].mean(), 1)
                    for other in ("greedy", "mpc", "bound")
                ),
            )
            for agent, cost in measured.items()
        ]
        print_table(
            (f"{name}, {runs} seeds", "cost", "vs greedy %", "vs mpc %", "vs bound %"), rows
        )
        print()


def robustness() -> None:
    """`lyapunov` against `greedy`, in % of the latter's cost, over variations of `eh-mec`."""
    settings = list(itertools.product((20, 100, 500), (0.1, 0.6, 1)))
    counts = {1: 256, 2: 128, 10: 16, 100: 4, 1000: 3}
    rows = []
    for harvest_mw, probability in settings:
        row = [f"{harvest_mw} mW, {probability}"]
        for count, runs in counts.items():
            phone: dict[str, Any] = {"count": count, "tasks": {"probability": probability}}
            phone["harvest"] = {"power": f"{harvest_mw} mW"}
            scenario = mecnet.load("eh-mec", {"devices.phone": phone})
            greedy, lyapunov = (costs(scenario, agent, runs) for agent in ("greedy", "lyapunov"))
            row.append(shown(100 * (lyapunov - greedy) / greedy.mean(), 1))
        rows.append(row)
    print_table(("harvest, arrivals; devices", *map(str, counts)), rows)


def objective_gap(scenario: mecnet.Scenario, runs: int) -> float:
    """By how much `lyapunov`'s objective exceeds `optimal`'s in the same states, on average."""
    sim = mecnet.Simulation(scenario, runs=runs)
    searching: Any = mecnet.make_agent("lyapunov", scenario)
    exact: Any = mecnet.make_agent("optimal", scenario)
    for agent in (searching, exact):
        agent.attach(sim.network)
    gaps = []
    while not sim.finished:
        obs = sim.observe()
        exact.act(obs)
        sim.step(searching.act(obs))
        exact.work.slot_value[:] = searching.work.slot_value  # so both pose the same problem
        posed = exact.work.objective > 0
        gaps += list(searching.work.objective[posed] / exact.work.objective[posed] - 1)
    return float(np.mean(gaps))


def optimality() -> None:
    rows = []
    for name, group, probability in (
        ("eh-mec", "phone", 0.6),
        ("eh-mec", "phone", 1),
        ("three-tier", "sensor", 0.08),
        ("three-tier", "sensor", 0.3),
    ):
        row = [f"{name}, {probability}"]
        for count in (2, 4, 6):
            devices = {"count": count, "tasks": {"probability": probability}}
            scenario = mecnet.load(name, {f"devices.{group}": devices, "slots": 250})
            row.append(f"{100 * objective_gap(scenario, 8):.2f}")
        rows.append(row)
    print_table(("% above optimal; devices", "2", "4", "6"), rows)


if __name__ == "__main__":
    sections = {section.__name__: section for section in (results, robustness, optimality)}
    for section in sys.argv[1:] or sections:
        sections[section]()
        print()
