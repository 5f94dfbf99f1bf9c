"""Warnings about scenarios that are valid but senseless."""

import re

import numpy as np
import pytest

import mecnet
from tests.support import one_cell


@pytest.mark.parametrize("name", ["eh-mec", "three-tier", "lodco"])
def test_the_bundled_scenarios_make_sense(name):
    assert mecnet.check(name) == []


def test_the_literal_table_is_explained():
    findings = {finding.kind: finding.message for finding in mecnet.check("eh-mec-literal")}
    assert findings.keys() == {"deadline", "drop", "load"}
    assert "needs 4.03 ms" in findings["deadline"]  # 1024 × 5900 cycles at 1.5 GHz


@pytest.mark.parametrize(
    ("overrides", "kind", "message"),
    [
        ({"phone__tasks__deadline": 1e-4}, "deadline", "no task can meet its deadline of 0.1 ms:"),
        ({"cost__drop": 1e-4}, "drop", "dropping every task of phone is cheapest"),
        ({"phone__tasks__size": 2e6, "cost__drop": 99}, "load", "20 GHz of work.* 11 GHz"),
        ({"phone__tx_power": 0}, "route", "its tx_power is 0"),
        ({"cell__access": None}, "route", "no station has an access band"),
        ({"phone__battery": {"capacity": 1, "initial": 0}}, "energy", "never charged"),
    ],
)
def test_each_kind_of_nonsense(overrides, kind, message):
    assert mecnet.check(one_cell()) == []
    (finding,) = mecnet.check(one_cell(**overrides))
    assert finding.kind == kind
    assert re.search(message, finding.message)


def test_a_macro_that_nobody_can_relay_to():
    findings = mecnet.check(mecnet.load("three-tier", {"stations.small.tx_power": 0}))
    assert [(finding.kind, finding.key) for finding in findings] == [("route", "stations.macro")]


@pytest.mark.parametrize(
    ("power_w", "message"),
    [
        (lambda obs: np.random.default_rng().uniform(0.01, 0.02), "same seed gave two results"),
        (lambda obs: obs.battery_j.mean(), "alone than in a batch"),
        (lambda obs: 0, "missed their deadline"),
        (lambda obs: 2, "ran out of energy"),
    ],
)
def test_a_broken_agent_is_told_what_to_fix(power_w, message):
    class Broken(mecnet.Agent):
        def act(self, obs):
            return mecnet.Action(mecnet.Mode.OFFLOAD, tx_power_w=power_w(obs))

    scenario = mecnet.load("eh-mec", {"devices.phone.harvest.power": "30 mW"})
    assert any(message in finding.message for finding in mecnet.check_agent(scenario, Broken))
    assert mecnet.check_agent(scenario, "greedy") == []
