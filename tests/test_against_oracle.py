"""The engine, task by task, against the process-per-task oracle."""

import numpy as np
import pandas as pd
import pytest

import mecnet
from tests.generated import generate_spec
from tests.oracle import simulate
from tests.oracle_world import world_of
from tests.support import Scripted, in_order, spy_on

SEEDS = range(120)
LABELS = ["outcome", "reason", "site", "task_class"]


def compare(spec, seed, agent):
    scenario = mecnet.load(spec)
    expected = simulate(spec, world_of(scenario, seed), agent.script)
    spy = spy_on(scenario, agent, seed=seed, tasks=True, slots=True)
    ours = in_order(spy.result.tasks)
    assert len(ours) == len(expected["tasks"])
    if len(ours):
        theirs = in_order(pd.DataFrame(expected["tasks"]))
        # The engine leaves out what the workloads do not leave open.
        theirs = theirs.drop(columns=list({"sequence", "task_class"} - set(ours.columns)))
        for column in theirs.columns.intersection(LABELS):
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
    summary, missed = spy.result.summary, expected["rate_missed"]
    assert summary.get("station_uptime_ratio", 1) == pytest.approx(expected["uptime_ratio"], 1e-9)
    assert summary.get("min_rate_missed", 0) == sum(missed)
    assert summary.get("min_rate_missed_ratio") == (np.mean(missed) if missed else None)
    return ours, expected


@pytest.fixture(scope="module")
def logs():
    return {}


def agreed_log(logs, seed):
    if seed not in logs:
        spec = generate_spec(seed)
        logs[seed] = compare(spec, seed, Scripted(spec, seed))[0]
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
