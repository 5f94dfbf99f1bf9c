"""The engine, task by task, against the process-per-task oracle."""

import functools
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import mecnet
from tests.generated import generate_spec
from tests.generated_rich import FEATURES, generate_rich_spec
from tests.oracle import simulate
from tests.oracle_world import world_of
from tests.support import Scripted, in_order, spy_on

SEEDS = range(120)
# The last meets its stations' least rates often, which is rare.
RICH_SEEDS = [*range(len(FEATURES) + 36), 70]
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
    assert tasks.reason.value_counts().drop(["outage", "coverage"]).min() > 500
    ran_dry = tasks[(tasks.reason == "energy") & tasks.started_s.notna()]
    assert all((ran_dry[f"{stage}_s"] > 0).any() for stage in ("local", "upload", "relay", "serve"))
    assert (done.started_s > done.arrived_s).sum() > 500


@pytest.fixture(scope="module")
def agreed_rich(tmp_path_factory):
    """Gives the spec, the engine's tasks and the oracle's record of a seed."""
    folder = tmp_path_factory.mktemp("rich")

    @functools.cache
    def agreed(seed):
        spec = generate_rich_spec(seed, folder)
        return spec, *compare(spec, seed, Scripted(spec, seed))

    return agreed


@pytest.mark.parametrize("seed", RICH_SEEDS)
def test_every_task_of_a_rich_scenario_agrees(agreed_rich, seed):
    agreed_rich(seed)


def test_the_rich_scenarios_meet_the_corner_cases(agreed_rich):
    _, logs, records = zip(*map(agreed_rich, RICH_SEEDS), strict=True)
    met = sum((record["met"] for record in records), Counter())
    cases = [
        *(
            f"outage {when} in {stage}"
            for when in ("on a boundary", "within a slot")
            for stage in ("upload", "relay", "serve")
        ),
        *(
            f"{stage} {event}"
            for stage in ("upload", "relay")
            for event in ("keeps its subcarriers", "leaves a subcarrier dry")
        ),
        "left behind running",
        "left behind waiting",
        "outages overlap",
        "upload loses its station",
        "upload's link changes places",
        "deadline inside a queue",
    ]
    assert [case for case in cases if met[case] < 3] == []
    missed = Counter(missed for record in records for missed in record["rate_missed"])
    assert min(missed[True], missed[False]) > 100
    tasks = pd.concat(logs)
    assert tasks.reason.value_counts().drop("coverage").min() > 100
    assert ((tasks.sequence > 0) & (tasks.reason == "queue_full")).sum() > 100
    assert ((tasks.sequence > 0) & (tasks.outcome == "completed")).sum() > 100
    by_wire = [set(log.relay_power_w[log.relay_s > 0] == 0) for log in logs]
    assert by_wire.count({True, False}) >= 3


def test_the_rich_scenarios_use_every_model_and_the_ends_of_a_run(agreed_rich):
    scenarios = [mecnet.load(agreed_rich(seed)[0]) for seed in RICH_SEEDS]
    models = {(key[-1], own.model) for each in scenarios for key, own in each.sections.items()}
    assert models >= {
        *(("path_loss", model) for model in ("power_law", "uma", "umi")),
        *(("harvest", model) for model in ("rf", "trace")),
        *(("arrivals", model) for model in ("poisson", "bursty", "periodic", "trace")),
        *(("mobility", model) for model in ("waypoint", "trace")),
    }
    starts = [
        (outage.start / each.slot, each)
        for each in scenarios
        for group in each.stations.values()
        for outage in (group.outages.schedule if group.outages else ())
    ]
    assert any(start == 0 for start, _ in starts)
    assert any(start == pytest.approx(each.slots) for start, each in starts)
    assert any(0 < start < each.warmup for start, each in starts)
