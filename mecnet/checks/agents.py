"""Trying an agent, and saying what to fix."""

from collections.abc import Iterator

import numpy as np

from mecnet.checks.scenarios import Finding
from mecnet.control.registry import AgentLike
from mecnet.engine import run
from mecnet.results import Result
from mecnet.scenario import ScenarioLike, load

TRIAL_SLOTS = 100


def check_agent(scenario: ScenarioLike, agent: AgentLike) -> list[Finding]:
    """Run `agent` briefly, three times. An invalid decision raises `AgentError`."""
    scenario = load(scenario)
    scenario = scenario.replace(slots=min(scenario.slots, TRIAL_SLOTS), warmup=0)
    batch, again = (run(scenario, agent, runs=2) for _ in range(2))
    alone = run(scenario, agent, seed=scenario.seed + 1, runs=1)
    messages = [*_repeatability(batch, again, alone), *_outcomes(batch)]
    return [Finding("agent", f"agent {batch.summary['agent']}", message) for message in messages]


def _repeatability(batch: Result, again: Result, alone: Result) -> Iterator[str]:
    first, second, single = (result.per_run["cost_per_slot"] for result in (batch, again, alone))
    if not np.array_equal(first, second):
        yield (
            "the same seed gave two results; draw from self.rng (self.rngs[run] in an Agent), not "
            "from random or numpy.random, and set up what changes in reset()"
        )
    elif not np.isclose(first[1], single[0], rtol=1e-9, atol=0):
        yield (
            "a run gave another result alone than in a batch; keep runs apart: reduce over axis=1, "
            "not over whole arrays, and use self.rngs[run] for that run only"
        )


def _outcomes(result: Result) -> Iterator[str]:
    summary = result.summary
    if summary["arrived"] < 10:
        return
    advice = {
        "dropped_energy": "ran out of energy; compare an estimate's device_energy_j with battery_j",
        "dropped_deadline": "missed their deadline; check an estimate's `feasible`, and ask for "
        "more than 0 of frequency, power and every share",
        "dropped_agent": "were dropped by the agent itself",
        "in_flight": "never finished; a task waits as long as the agent asks for 0 of something",
        "dropped_queue_full": "found the queue full; tasks are started too slowly",
    }
    for key, what in advice.items():
        if (share := summary[key] / summary["arrived"]) > 0.5:
            yield f"{share:.0%} of the tasks {what}"
