"""What a seed fixes."""

import numpy as np
import pandas as pd
import pytest

import mecnet
from mecnet.engine import draws
from tests.support import READY_AGENTS, metrics, sized_for, spy_on

SHORT = {"slots": 120, "warmup": 0}
FLICKERING = {"stations.macro.helpers": {"idle_for": "50 ms", "engaged_for": "30 ms"}}
SCENARIOS = {
    "eh-mec": mecnet.load("eh-mec", SHORT),
    "three-tier": mecnet.load("three-tier", SHORT | FLICKERING),
}
every_scenario = pytest.mark.parametrize("scenario", SCENARIOS.values(), ids=SCENARIOS)
every_agent = pytest.mark.parametrize("agent", READY_AGENTS)
WORLD = (
    "route_gain",
    "route_backhaul_gain",
    "harvest_j",
    "station_harvest_j",
    "station_idle_helpers",
)


@every_scenario
@every_agent
def test_every_agent_meets_the_same_world(scenario, agent):
    scenario = sized_for(agent, scenario)
    one, other = (spy_on(scenario, name, seed=3, tasks=True) for name in ("fixed", agent))
    for field in WORLD:
        np.testing.assert_array_equal(one.series(field), other.series(field))
    arrivals = ["device", "arrived_s", "bits"]
    pd.testing.assert_frame_equal(one.result.tasks[arrivals], other.result.tasks[arrivals])


@every_scenario
@every_agent
def test_a_run_is_the_same_alone_and_in_a_batch(scenario, agent):
    scenario = sized_for(agent, scenario)
    batch = mecnet.run(scenario, agent, seed=5, runs=3, tasks=True).tasks
    alone = mecnet.run(scenario, agent, seed=7, tasks=True).tasks
    in_batch = batch[batch.run == 2].reset_index(drop=True)
    pd.testing.assert_frame_equal(
        in_batch.drop(columns="run"), alone.drop(columns="run"), check_exact=True
    )
    assert batch[batch.run == 0].bits.iloc[0] != alone.bits.iloc[0]


@every_scenario
def test_the_size_of_a_block_of_draws_changes_nothing(scenario, monkeypatch):
    expected = metrics(mecnet.run(scenario, "greedy"))
    monkeypatch.setattr(draws, "_NODE_SLOTS_PER_CALL", 30)
    assert metrics(mecnet.run(scenario, "greedy")) == expected


@every_scenario
@every_agent
def test_changing_future_draws_changes_no_present_decision(scenario, agent, monkeypatch):
    scenario = sized_for(agent, scenario)
    plain, refill = spy_on(scenario, agent), draws.Draws.refill

    def refill_with_another_future(self):
        refill(self)
        assert self.slots == scenario.slots
        for block in self.blocks:
            block[:, 60:] *= 0.5

    monkeypatch.setattr(draws.Draws, "refill", refill_with_another_future)
    altered = spy_on(scenario, agent)
    assert list(map(repr, plain.actions[:60])) == list(map(repr, altered.actions[:60]))
    np.testing.assert_array_equal(
        plain.outcome_series("cost")[:60], altered.outcome_series("cost")[:60]
    )
    assert metrics(plain.result) != metrics(altered.result)


def test_adding_a_group_leaves_the_others_alone():
    base = SCENARIOS["eh-mec"]
    phones = base.devices["phone"].model_dump(exclude_none=True)
    more = mecnet.load(
        base, {"devices.phone": None, "devices.first": phones, "devices": {"phone": phones}}
    )
    before, after = (spy_on(scenario, "greedy", tasks=True) for scenario in (base, more))
    np.testing.assert_array_equal(before.series("harvest_j"), after.series("harvest_j")[..., 10:])
    np.testing.assert_array_equal(
        before.series("route_gain"), after.series("route_gain")[:, :, 10:]
    )
    tasks = after.result.tasks
    assert before.result.tasks.bits.tolist() == tasks.bits[tasks.device >= 10].tolist()
    assert tasks.bits[tasks.device < 10].iloc[0] != tasks.bits[tasks.device >= 10].iloc[0]


def test_placement_seed_holds_positions_but_not_arrivals():
    for placement_seed, same in ((None, False), (4, True)):
        scenario = mecnet.load(SCENARIOS["eh-mec"], {"placement_seed": placement_seed})
        simulation = mecnet.Simulation(scenario, runs=2)
        assert np.array_equal(*simulation.network.device_position_m) == same
        assert len(set(simulation.run("fixed").per_run["cost_per_slot"])) == 2
