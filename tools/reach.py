"""How much interference `radio.reach` leaves out: `python tools/reach.py SITES.csv USERS.csv`.

Each reach is compared, on the same seeds, with one that takes in every station. The
routes stay the same.
"""

import sys
from typing import Any

import numpy as np

import mecnet
from mecnet.cli.terminal import print_table

ROUTES, REACHES = 8, (8, 16, 32, 48, 64)
RUNS, SLOTS = 4, 150
LAWS: dict[str, dict[str, Any]] = {
    "exponent 4": {},
    "UMi": {"radio.path_loss": {"model": "umi", "frequency": "3.5 GHz"}},
}


class Listening(mecnet.Agent):
    """Records the interference under another agent."""

    def __init__(self, name: str) -> None:
        self.name = name

    def reset(self) -> None:
        self.inner = mecnet.make_agent(self.name, self.scenario)
        self.inner.attach(self.network)

    def act(self, obs: mecnet.Observation) -> mecnet.Action:
        self.record("interference_w", np.median(obs.state.stations["interference_w"], axis=1))
        return self.inner.act(obs)


def measure(scenario: mecnet.Scenario, agent: str, reach: int) -> tuple[float, float]:
    scenario = mecnet.load(scenario, {"radio.reach": reach, "radio.route_reach": ROUTES})
    summary = mecnet.run(scenario, Listening(agent)).summary
    return summary["cost_per_task"], summary["recorded"]["interference_w"]


def main(sites: str, users: str) -> None:
    places = {"stations.macro.place": {"file": sites}, "devices.phone.place": {"file": users}}
    base = places | {"devices.phone.count": None, "runs": RUNS, "slots": SLOTS}
    rows = []
    for law, overrides in LAWS.items():
        scenario = mecnet.load("eh-mec", base | overrides)
        for agent in ("greedy", "lyapunov"):
            cost, interference_w = measure(scenario, agent, scenario.stations["macro"].size)
            found = (measure(scenario, agent, reach) for reach in REACHES)
            cells = (f"{c / cost - 1:+.1%} / {i / interference_w - 1:+.0%}" for c, i in found)
            rows.append((f"{law}, {agent}", *cells))
    print_table(("cost / median interference, at reach", *map(str, REACHES)), rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
