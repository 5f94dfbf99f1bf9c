"""The lower bound: that it holds, and that it is close."""

import math

import numpy as np
import pytest
from scipy import optimize

import mecnet
from mecnet.scenario.radio import Radio
from mecnet.study.priced_tasks import OPTION, Prices, least_offload
from tests.generated import generate_spec
from tests.support import READY_AGENTS, Scripted, one_cell, sized_for


def within_slot(spec):
    for group in spec["devices"].values():
        group["tasks"]["deadline"] = spec["slot"]
    return spec


@pytest.mark.parametrize("seed", range(300, 340))
@pytest.mark.parametrize("variant", [dict, within_slot])
def test_no_agent_is_below_the_bound_in_any_run(seed, variant):
    spec = variant(generate_spec(seed))
    whole = mecnet.load(spec, {"seed": seed, "runs": 2})
    others = [name for name in READY_AGENTS if name != "optimal"]
    cases = [(whole, [*others, Scripted(spec, seed)]), (sized_for("optimal", whole), ["optimal"])]
    for scenario, agents in cases:
        least = mecnet.bound(scenario).per_run["cost_per_slot"]
        for agent in agents:
            assert (mecnet.run(scenario, agent).per_run["cost_per_slot"] >= least).all(), agent


@pytest.mark.parametrize(("name", "runs", "gap"), [("lodco", 1, 0.05), ("eh-mec", 8, 0.25)])
def test_the_best_agent_is_close_to_the_bound(name, runs, gap):
    least = mecnet.bound(name, runs=runs).per_run["cost_per_task"]
    achieved = mecnet.run(name, "mpc", runs=runs).per_run["cost_per_task"]
    assert (least < achieved).all()
    assert achieved.mean() < (1 + gap) * least.mean()


@pytest.mark.parametrize("deadline", [0.01, None])
@pytest.mark.parametrize(
    "overrides",
    [
        {},
        {"cost__energy": 0},
        {"cost__energy": 50, "phone__standby_power": 0.01},
        {"phone__tx_power": 0},
        {"cell__server__kappa": 1e-28, "cell__static_power": 2, "phone__cpu": 1e8},
    ],
    ids=str,
)
def test_where_nothing_is_scarce_the_bound_is_the_optimum(overrides, deadline):
    scenario = one_cell(**overrides, phone__tasks__deadline=deadline)
    achieved = mecnet.run(scenario, "greedy").summary["cost_per_task"]
    assert achieved * (1 - 2e-3) < mecnet.bound(scenario).summary["cost_per_task"] <= achieved


def test_a_scarce_battery_is_spent_evenly():
    scenario = one_cell(
        phone__tx_power=0, phone__battery={"capacity": 2e-3}, phone__tasks__deadline=0.01
    )
    cpu_hz = math.sqrt(2e-3 / 20 / (1e-27 * 1e6))
    assert mecnet.bound(scenario).summary["cost_per_task"] == pytest.approx(
        1e6 / cpu_hz + 1e-4, rel=1e-3
    )


def test_a_scarce_server_is_shared_evenly():
    overrides = {
        "phone__place": {"at": [[1, 0]] * 3},
        "phone__cpu": 1,
        "cell__access__bandwidth": 1e15,
    }
    scenario = one_cell(**overrides, phone__tasks__deadline=0.01)
    assert mecnet.bound(scenario).summary["cost_per_task"] == pytest.approx(3 * 1e-4, rel=1e-3)


@pytest.mark.parametrize("seed", range(60))
def test_a_priced_tasks_bound_lies_below_what_a_general_solver_finds(seed):
    rng = np.random.default_rng(seed)
    time, energy, band, server, busy, cubic, per_w, serve_s = 10 ** rng.uniform(-1.5, 1.5, 8)
    option = np.zeros(1, OPTION)[0]
    option.nat_s, option.snr_per_w, option.most_w = 1, per_w, 10
    option.nats = option.most_nats = math.log1p(10 * per_w)
    option.serve_s, option.busy_cost, option.cubic_cost = serve_s, busy, cubic
    deadline_s = (1 / option.most_nats + serve_s) * rng.choice([1.2, 2, 1e3])

    def seconds(logs):
        power_w, w, s = np.exp(logs)
        return np.array([1 / (w * math.log1p(power_w * per_w / w)), serve_s / s])

    def cost(logs):
        power_w, w, s = np.exp(logs)
        rates = [time + energy * power_w, time + energy * 0.1 + busy]
        return seconds(logs) @ rates + cubic * s**2 + band * w + server * s

    found = optimize.minimize(
        lambda logs: math.log(cost(logs)),
        [math.log(10), 0, 0],
        bounds=[(-20, math.log(10)), (-20, 0), (-20, 0)],
        constraints={
            "type": "ineq",
            "fun": lambda logs: math.log(deadline_s / seconds(logs).sum()),
        },
        tol=1e-10,
    )
    prices = Prices(time, energy, 0.1, deadline_s, band, server)
    least = max(least_offload(option, prices).value for _ in range(3))  # each resumes the last
    assert least <= cost(found.x) * (1 + 1e-7)
    if found.x[0] < math.log(10) - 1e-3:  # the limit on power is only partly priced
        assert least > 0.99 * cost(found.x)


def test_a_run_has_the_same_bound_alone_and_in_a_batch():
    scenario = mecnet.load("three-tier", {"slots": 300})
    batch = mecnet.bound(scenario, seed=3, runs=2).per_run["cost_per_task"]
    assert mecnet.bound(scenario, seed=4).per_run["cost_per_task"] == batch[1] != batch[0]


def test_a_scenario_that_is_too_large_is_refused():
    with pytest.raises(mecnet.UserError, match="cannot bound this scenario"):
        mecnet.bound(mecnet.load("eh-mec", {"slots": 10**7}))


def test_a_key_or_a_model_that_the_proof_has_not_heard_of_is_refused():
    class Later(Radio):
        beamforming: bool = False

    scenario = one_cell()
    known = dict(scenario.radio)
    assert mecnet.bound(scenario.model_copy(update={"radio": Later(**known)})).summary[
        "cost_per_task"
    ]
    for radio, key in (
        (Later(**known, beamforming=True), "radio.beamforming"),
        (scenario.radio.model_copy(update={"fading": "nakagami"}), "radio.fading: nakagami"),
    ):
        with pytest.raises(mecnet.UserError, match=f"does not cover {key}$"):
            mecnet.bound(scenario.model_copy(update={"radio": radio}))


def test_a_comparison_says_why_it_has_no_bound(cli, tmp_path):
    arrivals = "devices.phone.tasks.arrivals={model: poisson, rate: 9}"
    command = ["compare", "eh-mec", "--agents", "fixed", "--set", arrivals, "--out", tmp_path]
    texts = cli(*command)[1], cli(*command, "--json")[2], mecnet.report(tmp_path).read_text()
    for text in texts:
        assert "No lower bound: the proof does not cover devices.phone.tasks.arrivals." in text
