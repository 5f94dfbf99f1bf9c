"""Small scenarios and agents that several test files use."""

import copy
from pathlib import Path

import numpy as np

import mecnet
from mecnet.control.registry import registered
from tests.generated import generate_actions

LEARNERS = ["q-learning", "dqn", "a3c", "nac"]
READY_AGENTS = [name for name in registered() if name not in LEARNERS]

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"

# One mains-powered device under one macro station. A task takes 1 ms locally at full speed.
ONE_CELL = {
    "slot": 0.01,
    "slots": 20,
    "radio": {"path_loss": {"exponent": 3.5, "gain_at_1m": 1e-3}, "propagation": False},
    "stations": {
        "cell": {
            "tier": "macro",
            "place": {"at": [[0, 0]]},
            "access": {"bandwidth": 1e6},
            "server": {"cpu": 1e10},
        }
    },
    "devices": {
        "phone": {
            "place": {"at": [[100, 0]]},
            "cpu": 1e9,
            "kappa": 1e-27,
            "tx_power": 0.2,
            "tasks": {"probability": 1, "size": 1e4, "cycles_per_bit": 100},
        }
    },
    "cost": {"drop": 1},
}


def one_cell(**overrides):
    """`ONE_CELL`, with `phone__cpu=1` for `devices.phone.cpu` and `cell__` likewise."""
    prefixes = {"phone": "devices.", "cell": "stations."}
    dotted = {
        prefixes.get(key.split("__")[0], "") + key.replace("__", "."): value
        for key, value in overrides.items()
    }
    return mecnet.load(copy.deepcopy(ONE_CELL), dotted)


class Always(mecnet.Agent):
    """Repeats one action."""

    def __init__(self, mode, **fields):
        self.action = mecnet.Action(mode, **fields)

    def act(self, obs):
        return self.action


class Scripted(mecnet.Agent):
    """Plays the generated actions of a generated scenario."""

    def __init__(self, spec, seed):
        self.script = generate_actions(spec, seed)

    def act(self, obs):
        wishes = self.script[obs.slot]
        hops = 1 + obs.state.uplinks.shape[2]
        fields = {
            name: [wish[name] for wish in wishes]
            for name in wishes[0].keys() - {"mode", "link", "uplink"}
        }
        direct = np.array([wish["link"] * hops for wish in wishes])
        routes = direct + [0 if wish["uplink"] is None else 1 + wish["uplink"] for wish in wishes]
        # After a move, or with no power for a radio backhaul, the uplink may not be there.
        routes = np.where(obs.route_valid[:, range(len(wishes)), routes], routes, direct)
        modes = [mecnet.Mode[wish["mode"].upper()] for wish in wishes]
        return mecnet.Action(modes, route=routes, **fields)


class Spy(mecnet.Agent):
    """Wraps an agent, and keeps a copy of all that passes."""

    def __init__(self, agent):
        self.inner = agent

    def reset(self):
        self.inner = mecnet.make_agent(self.inner, self.scenario)
        self.inner.attach(self.network)
        self.seen, self.actions, self.outcomes = [], [], []

    def act(self, obs):
        self.seen.append(obs.copy())
        action = self.inner.act(obs)
        self.actions.append(copy.deepcopy(action))
        return action

    def observe(self, outcome):
        self.outcomes.append(outcome)
        self.inner.observe(outcome)

    def series(self, field):
        return np.array([getattr(obs, field) for obs in self.seen])

    def outcome_series(self, field):
        return np.array([getattr(outcome, field) for outcome in self.outcomes])


def spy_on(scenario, agent, **options):
    spy = Spy(agent)
    spy.result = mecnet.run(scenario, spy, **options)
    return spy


def sized_for(agent, scenario):
    """`scenario`, with few enough devices and routes if the agent tries every choice."""
    if agent != "optimal":
        return scenario
    around = {"around": next(iter(scenario.stations)), "distance": {"uniform": [20, 200]}}
    fewer = {f"devices.{name}": {"count": 2, "place": around} for name in scenario.devices}
    return mecnet.load(scenario, fewer)


def identity(tasks):
    """The columns that tell a table's tasks apart."""
    return [column for column in ("run", "arrived_s", "device", "sequence") if column in tasks]


def in_order(tasks):
    return tasks.sort_values(identity(tasks), ignore_index=True)


def metrics(result):
    """The summary without what depends on the machine, or on the agent's name."""
    return {k: v for k, v in result.summary.items() if k not in ("elapsed_s", "agent")}
