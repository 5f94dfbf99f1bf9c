"""The built-in learners."""

import math

import numpy as np
import pytest
import torch
from mecnet_agents.learning import tensors
from mecnet_agents.learning.a3c import n_step_returns
from mecnet_agents.learning.experience import Transitions
from mecnet_agents.learning.networks import Perceptron
from scipy import stats

import mecnet
from mecnet.training import loop
from tests.generated import generate_spec
from tests.support import LEARNERS, one_cell

ONE_WORKER = {"agents.a3c.workers": 1}
every_learner = pytest.mark.parametrize("learner", LEARNERS)


@pytest.fixture(autouse=True)
def fewer_evaluations(monkeypatch):
    monkeypatch.setattr(loop, "_EVALUATIONS", 2)


def forced_choices():
    """The deadline leaves no freedom: computing takes 3 mJ of charge, and offloading 1 mJ."""
    noise_hz = 1e7  # so that 2 W give an SNR of 3, and 1e4 bits take 0.5 ms
    return one_cell(
        slots=2000,
        warmup=100,
        radio={"noise": 2 * 1e-3 * 100**-3.5 / 3 / noise_hz * (1 - 1e-8)},
        cell__access__bandwidth=noise_hz,
        cell__server={"cpu": 2e9, "busy_power": 4},
        phone={"kappa": 3e-27, "tx_power": 2},
        phone__tasks={"probability": 0.8, "deadline": 1e-3},
        phone__battery={"capacity": 10.01e-3},
        phone__harvest={"model": "poisson", "power": 0.13, "packet": 1e-3},
        cost={"drop": 1e-2, "energy_of": ["macro"]},
    )


def least_cost_per_slot():
    """Relative value iteration over the 11 levels of charge in `forced_choices`."""
    levels, packets = np.arange(11), np.arange(30)
    value = np.zeros(11)
    for _ in range(2000):
        harvested = value[np.minimum(levels[:, None] + packets, 10)] @ stats.poisson(1.3).pmf(
            packets
        )
        choices = [
            np.where(levels >= spend, cost + harvested[np.maximum(levels - spend, 0)], math.inf)
            for spend, cost in ((0, 1e-2), (1, 3e-3), (3, 1e-3))
        ]
        updated = 0.8 * np.min(choices, axis=0) + 0.2 * harvested
        gain, value = updated[0], updated - updated[0]
    return gain


@every_learner
@pytest.mark.learning
def test_a_learner_comes_within_five_percent_of_value_iteration(learner):
    scenario, optimum = mecnet.load(forced_choices(), ONE_WORKER), least_cost_per_slot()
    assert mecnet.run(scenario, "greedy", runs=64).summary["cost_per_slot"] > 1.1 * optimum
    trained = mecnet.train(scenario, learner, slots=60_000).agent
    assert (
        0.99 * optimum
        < mecnet.run(scenario, trained, runs=128).summary["cost_per_slot"]
        < 1.05 * optimum
    )


@every_learner
@pytest.mark.learning
def test_a_policy_trained_on_10_devices_beats_greedy_there_and_on_1000(learner):
    training = mecnet.train(
        mecnet.load("eh-mec", ONE_WORKER | {"slots": 300}), learner, slots=20_000
    )
    large = {
        "devices.phone.count": 1000,
        "stations.macro.place": {"grid": [20, 20], "spacing": 500},
    }
    for overrides in ({"runs": 16}, large | {"slots": 100}):
        scenario = mecnet.load("eh-mec", overrides)
        costs = [
            mecnet.run(scenario, agent).summary["cost_per_task"]
            for agent in (training.folder, "greedy")
        ]
        assert costs[0] < costs[1]


@every_learner
@pytest.mark.parametrize("preset", ["default", "paper"])
def test_training_on_a_budget_of_slots_repeats_exactly(learner, preset):
    scenario = mecnet.load(generate_spec(3), ONE_WORKER | {f"agents.{learner}.preset": preset})
    trainings = [mecnet.train(scenario, learner, slots=700, seed=seed) for seed in (1, 1, 2)]
    first, again, other = ((t.folder / "last.safetensors").read_bytes() for t in trainings)
    assert first == again != other
    assert np.isfinite(trainings[0].curve.cost_per_slot).all()


@every_learner
def test_a_learner_copes_with_no_station_and_with_no_task(learner):
    for overrides in ({"stations": None}, {"phone__tasks__probability": 0}):
        training = mecnet.train(mecnet.load(one_cell(**overrides), ONE_WORKER), learner, slots=500)
        assert np.isfinite(
            mecnet.run(one_cell(**overrides), training.agent).summary["cost_per_slot"]
        )


@pytest.mark.parametrize("name", ["a3c", "{}/mine.py:Mine"])
def test_a3c_workers_are_processes_that_update_the_shared_network(name, tmp_path):
    source = "from mecnet_agents.learning.a3c import A3c\nclass Mine(A3c): pass\n"
    (tmp_path / "mine.py").write_text(source)
    scenario = mecnet.load("eh-mec")
    learner, arena = (
        mecnet.make_agent(name.format(tmp_path), scenario),
        mecnet.Arena(scenario, 4, 0),
    )
    learner.build(scenario, arena.rng)
    try:
        learner.learn(arena)
        own_slots, before = (
            arena.slots,
            {name: array.copy() for name, array in learner.weights().items()},
        )
        while arena.slots == own_slots:  # only the other process plays from here on
            learner._workers.exchange(arena)
        assert all((learner.weights()[name] != array).any() for name, array in before.items())
    finally:
        learner.close()


def test_n_step_returns_follow_each_owner():
    states = np.array([[0], [10], [1], [2], [50]]), np.array([[1], [11], [2], [3], [51]])
    played = Transitions(
        np.array([7, 8, 7, 7, 7]), states[0], None, None, None,
        np.array([1.0, 2, 3, 4, 5]), np.full(5, 0.5), states[1], None,
    )  # fmt: skip
    returns = n_step_returns(played, np.array([100.0, 200, 300, 400, 500]), steps=2)
    assert returns.tolist() == [1 + 3 / 2 + 300 / 4, 102, 3 + 4 / 2 + 400 / 4, 204, 255]


def test_the_natural_gradient_is_the_inverse_fisher_matrix_times_the_gradient():
    rng, net = np.random.default_rng(0), Perceptron(3, 4, 5)
    weights = torch.tensor(rng.normal(size=len(net.initial(rng))), requires_grad=True)
    inputs, gradient = (
        torch.tensor(rng.normal(size=(20, 3))),
        torch.tensor(rng.normal(size=len(weights))),
    )
    mask = torch.tensor(rng.random((20, 1, 5)) < 0.7) | (torch.arange(5) == 0)

    def log_chances_of(flat):
        return tensors.log_policy(net(flat, inputs)[:, None], mask)

    slopes = torch.autograd.functional.jacobian(log_chances_of, weights).reshape(100, -1)
    fisher = slopes.T @ (log_chances_of(weights).exp().reshape(100, 1) * slopes) / 20
    expected = torch.linalg.solve(fisher + 1e-3 * torch.eye(len(weights)), gradient)
    found = tensors.natural_gradient(log_chances_of, weights, gradient, 1e-3, steps=300)
    np.testing.assert_allclose(found, expected.detach(), rtol=1e-5)
