"""The built-in agents' time per decision."""

import statistics
import time

import mecnet
from benchmarks.timing import grid_scenario, tiered_scenario
from mecnet.cli.terminal import print_table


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
