"""What the default `radio.reach` leaves out of the cost: `python tools/reach.py`.

Each network runs with a reach of 48, with the default, and with one that takes in every station.
There is no fading, so that all three meet the same world. The routes stay the same.
"""

from typing import Any

import mecnet
from mecnet.cli.terminal import print_table

NETWORK = {"slots": 100, "runs": 4, "radio.fading": "none", "devices.phone.count": 1000}
UMI = {"model": "umi", "frequency": "3.5 GHz", "shadowing": "6 dB"}


def grid(spacing_m: float, law: dict[str, Any]) -> dict[str, Any]:
    place = {"grid": [20, 20], "spacing": spacing_m}
    return {"stations.macro.place": place, "radio.path_loss": law}


CASES = {
    **{f"Exponent {n}, 300 m": grid(300, {"exponent": n}) for n in (2, 3, 3.5, 4)},
    "Exponent 4, 800 m": grid(800, {"exponent": 4}),
    "UMi, 300 m": grid(300, UMI),
}


def cost(scenario: mecnet.Scenario, agent: str, reach: int) -> float:
    scenario = mecnet.load(scenario, {"radio.reach": reach, "radio.route_reach": 8})
    return mecnet.run(scenario, agent).summary["cost_per_task"]


def main() -> None:
    rows = []
    for name, overrides in CASES.items():
        scenario = mecnet.load("eh-mec", NETWORK | overrides)
        reaches = 48, mecnet.Simulation(scenario, runs=1).network.heard.station.shape[2], 400
        costs = [
            {r: cost(scenario, agent, r) for r in set(reaches)} for agent in ("greedy", "lyapunov")
        ]
        errors = (", ".join(f"{own[r] / own[400] - 1:+.1%}" for own in costs) for r in reaches[:2])
        rows.append((name, reaches[1], *errors))
    print_table(("greedy, lyapunov", "default reach", "error at 48", "at the default"), rows)


if __name__ == "__main__":
    main()
