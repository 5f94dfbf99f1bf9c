"""The engine, task by task, against the process-per-task oracle."""

import heapq

import numpy as np
import pandas as pd
import pytest

import mecnet
from mecnet.engine.draws import Draws
from mecnet.engine.groups import device_sources, station_sources
from mecnet.streams import stream
from mecnet.topology.network import reaches
from tests.generated import generate_spec
from tests.oracle import simulate
from tests.support import Scripted, spy_on

SEEDS = range(120)
LABELS = ["outcome", "reason", "site"]


def draw_all(scenario, seed, kind, make_sources, reach):
    """Each source's draws for all slots, in one block per slot so that block sizes differ."""
    by_group = []
    for name, group in getattr(scenario, kind).items():
        draws = Draws(make_sources(scenario, group, reach), [seed], (kind, name), slots=1)
        slots = []
        for _ in range(scenario.slots):
            draws.refill()
            slots.append([block[0, 0].tolist() for block in draws.blocks])
        by_group.append(slots)
    return [
        [[node for slots in by_group for node in slots[slot][i]] for slot in range(scenario.slots)]
        for i in range(len(by_group[0][0]))
    ]


def helper_histories(scenario, seed):
    histories = []
    for name, group in scenario.stations.items():
        helpers = group.helpers
        own = [[(0.0, helpers.count)] if helpers else [] for _ in range(group.size)]
        histories += own
        if not helpers or not helpers.idle_for:
            continue
        rng, switches = stream(seed, "helpers", "stations", name), []
        for station in np.repeat(range(group.size), helpers.count):
            idle = rng.random() < helpers.availability
            own[station][0] = (0.0, own[station][0][1] - (not idle))
            mean_s = helpers.idle_for if idle else helpers.engaged_for
            heapq.heappush(switches, (rng.exponential(mean_s), station, not idle))
        while switches and switches[0][0] < scenario.slots * scenario.slot:
            time_s, station, idle = heapq.heappop(switches)
            own[station].append((time_s, own[station][-1][1] + (1 if idle else -1)))
            mean_s = helpers.idle_for if idle else helpers.engaged_for
            heapq.heappush(switches, (time_s + rng.exponential(mean_s), station, not idle))
    return histories


def world_of(scenario, seed):
    reach, relay_reach = reaches(scenario)
    chance, bits, harvest_j, fading = draw_all(scenario, seed, "devices", device_sources, reach)
    station_j, backhaul = draw_all(scenario, seed, "stations", station_sources, relay_reach)
    groups = scenario.devices.values()
    probability = [group.tasks.probability for group in groups for _ in range(group.size)]
    return {
        "bits": np.where(np.array(chance) < probability, bits, 0).tolist(),
        "device_harvest_j": harvest_j,
        "station_harvest_j": station_j,
        "fading": fading,
        "backhaul_fading": backhaul,
        "idle_helpers": helper_histories(scenario, seed),
    }


def compare(spec, seed, agent):
    scenario = mecnet.load(spec)
    expected = simulate(spec, world_of(scenario, seed), agent.script)
    spy = spy_on(scenario, agent, seed=seed, tasks=True, slots=True)
    ours = spy.result.tasks
    assert len(ours) == len(expected["tasks"])
    if len(ours):
        theirs = pd.DataFrame(expected["tasks"]).sort_values(["arrived_s", "device"])
        for column in LABELS:
            labels = [frame[column].astype(object).fillna("").tolist() for frame in (ours, theirs)]
            assert labels[0] == labels[1], column
        for column in theirs.columns.difference(LABELS):
            values = theirs[column].to_numpy(float, na_value=np.nan)
            # The oracle's clock is absolute, so its short stages carry about 1e-16 s of error.
            np.testing.assert_allclose(ours[column], values, rtol=1e-9, atol=1e-14, err_msg=column)
    for column in ("cost", "energy_j", "grid_j"):
        values = expected[f"slot_{column}"][scenario.warmup :]
        np.testing.assert_allclose(spy.result.slots[column], values, rtol=1e-9, atol=1e-14)
    batteries_j = [np.inf if level is None else level for level in expected["device_battery_j"]]
    np.testing.assert_allclose(spy.outcomes[-1].battery_j[0], batteries_j, rtol=1e-9, atol=1e-14)
    return ours


@pytest.fixture(scope="module")
def logs():
    return {}


def agreed_log(logs, seed):
    if seed not in logs:
        spec = generate_spec(seed)
        logs[seed] = compare(spec, seed, Scripted(spec, seed))
    return logs[seed]


@pytest.mark.parametrize("seed", SEEDS)
def test_every_task_agrees(logs, seed):
    agreed_log(logs, seed)


def test_the_generated_scenarios_cover_the_model(logs):
    tasks = pd.concat([agreed_log(logs, seed) for seed in SEEDS])
    done = tasks[tasks.outcome == "completed"]
    assert done.site.value_counts().min() > 500
    assert done.relay.notna().sum() > 500
    assert tasks.reason.value_counts().drop("outage").min() > 500
    ran_dry = tasks[(tasks.reason == "energy") & tasks.started_s.notna()]
    assert all((ran_dry[f"{stage}_s"] > 0).any() for stage in ("local", "upload", "relay", "serve"))
    assert (done.started_s > done.arrived_s).sum() > 500
