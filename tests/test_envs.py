"""The Gymnasium and PettingZoo adapters."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import parallel_api_test, parallel_seed_test

import mecnet
from tests.generated import generate_spec

NAME = "mecnet:MecNet-v0"
SHORT = mecnet.load(
    "three-tier", {"slots": 60, "warmup": 10, "devices.sensor.tasks.probability": 0.3}
)
both_forms = pytest.mark.parametrize("actions", ["discrete", "continuous"])


def cheapest(rows, mask):
    """A policy on the adapters' observations, shaped (..., devices, width)."""
    names = mecnet.Features.CHOICE
    choices = rows[..., len(mecnet.Features.DEVICE) :].reshape(*mask.shape, len(names))
    return np.where(mask, choices[..., names.index("extra_cost")], np.inf).argmin(axis=-1)


class Cheapest(mecnet.Agent):
    def act(self, obs):
        price = mecnet.VirtualQueue.of(self.scenario).price(obs)
        seen = mecnet.features(obs, price)
        return mecnet.allocate(obs, cheapest(seen.flat(), seen.mask), price)


@both_forms
@pytest.mark.parametrize("reward", ["plain", "lyapunov"])
def test_gymnasiums_checks_pass(actions, reward):
    check_env(gymnasium.make(NAME, scenario=SHORT, actions=actions, reward=reward).unwrapped)


@both_forms
def test_pettingzoos_checks_pass(actions):
    parallel_api_test(mecnet.parallel_env(SHORT, actions=actions), num_cycles=100)
    parallel_seed_test(lambda: mecnet.parallel_env(SHORT, actions=actions))


def test_a_policy_scores_the_same_through_every_adapter():
    expected = mecnet.run(SHORT, Cheapest, seed=5, runs=3).per_run
    assert expected["completed"].min() > 50

    env, total = gymnasium.make(NAME, scenario=SHORT), 0.0
    rows, info = env.reset(seed=6)
    for slot in range(60):
        rows, reward, terminated, truncated, info = env.step(
            cheapest(rows.reshape(14, -1), info["action_mask"])
        )
        total += reward * (slot >= 10)
        assert (terminated, truncated) == (False, slot == 59)
    assert info["cost_per_task"] == expected["cost_per_task"][1]
    assert -total / 50 == pytest.approx(expected["cost_per_slot"][1])

    envs = gymnasium.make_vec(NAME, 3, scenario=SHORT)
    rows, info = envs.reset(seed=5)
    for _ in range(60):
        rows, *_, info = envs.step(cheapest(rows.reshape(3, 14, -1), info["action_mask"]))
    np.testing.assert_array_equal(info["cost_per_task"], expected["cost_per_task"])

    zoo = mecnet.parallel_env(SHORT)
    seen, _ = zoo.reset(seed=7)
    while zoo.agents:
        np.testing.assert_array_equal(
            zoo.state(), np.ravel([own["observation"] for own in seen.values()])
        )
        seen, *_, infos = zoo.step({name: cheapest(*own.values()) for name, own in seen.items()})
    assert infos["device_0"]["cost_per_task"] == expected["cost_per_task"][2]


def test_the_continuous_form_asks_for_fractions_of_the_most():
    settings = {"target": "macro", "power_share": 0.5, "band_share": 0.25}
    scenario = mecnet.load("eh-mec", {"slots": 30, "agents.fixed": settings})
    env = gymnasium.make(NAME, scenario=scenario, actions="continuous")
    env.reset(seed=0)
    action = np.tile(np.r_[0, 0, 0, 1, 0, 0, 0, 2 * np.array([1, 0.5, 0.25, 1, 1, 1, 1]) - 1], 10)
    infos = [env.step(action)[-1] for _ in range(30)]
    assert infos[-1]["cost_per_task"] == mecnet.run(scenario, "fixed").summary["cost_per_task"]


def test_unseeded_resets_differ_but_follow_from_the_last_seed():
    env = gymnasium.make(NAME, scenario="eh-mec")
    firsts = [env.reset(seed=seed)[0] for seed in (1, None, None, 1, None)]
    assert len({first.tobytes() for first in firsts}) == 3
    np.testing.assert_array_equal(firsts[1], firsts[4])


def test_the_vector_environment_restarts_in_the_step_after_the_end():
    envs = gymnasium.make_vec(NAME, 2, scenario="eh-mec", overrides={"slots": 2})
    envs.reset(seed=0)
    steps = [envs.step(envs.action_space.sample()) for _ in range(5)]
    assert [step[3].all() for step in steps] == [False, True, False, False, True]
    assert steps[2][1].tolist() == [0, 0]


@both_forms
@pytest.mark.parametrize("seed", range(12))
def test_observations_stay_in_their_space_and_rewards_finite(seed, actions):
    envs = gymnasium.make_vec(
        NAME, 2, scenario=generate_spec(seed), actions=actions, reward="lyapunov"
    )
    envs.action_space.seed(seed)
    envs.reset(seed=seed)
    for _ in range(50):
        rows, reward, *_ = envs.step(envs.action_space.sample())
        assert rows in envs.observation_space
        assert np.isfinite(reward).all()


def test_the_lyapunov_reward_and_a_reward_of_ones_own():
    def drift_plus_penalty(obs, outcome):
        v, theta_j = mecnet.VirtualQueue.of(SHORT)
        return -outcome.cost - (
            (obs.battery_j - theta_j) * (outcome.stored_j - outcome.drawn_j) / v
        ).sum(1)

    rewards = []
    for reward in ("lyapunov", drift_plus_penalty, "plain"):
        env = gymnasium.make(NAME, scenario=SHORT, reward=reward)
        env.reset(seed=0)
        rewards.append([env.step(np.full(14, 2))[1] for _ in range(20)])
    assert rewards[0] == pytest.approx(rewards[1])
    assert rewards[0] != pytest.approx(rewards[2])


def test_each_device_can_have_its_own_reward():
    zoo = mecnet.parallel_env("eh-mec", reward=lambda obs, outcome: -outcome.device_cost)
    zoo.reset(seed=0)
    _, rewards, *_, infos = zoo.step(dict.fromkeys(zoo.agents, 1))
    assert rewards == {name: -info["device_cost"] for name, info in infos.items()}
    assert len(set(rewards.values())) > 2


@pytest.mark.parametrize("action", [np.zeros(3, int), np.full(10, 7), np.full(10, 0.5)])
def test_invalid_actions_are_refused(action):
    env = gymnasium.make(NAME).unwrapped
    env.reset(seed=0)
    with pytest.raises(mecnet.AgentError, match="expected"):
        env.step(action)


@both_forms
def test_stable_baselines_ppo_trains_unmodified(actions):
    from stable_baselines3 import PPO

    env = gymnasium.make(NAME, scenario="eh-mec", overrides={"slots": 50}, actions=actions)
    model = PPO("MlpPolicy", env, n_steps=64, batch_size=32, n_epochs=2, seed=0)
    before = model.policy.parameters_to_vector()
    after = model.learn(128).policy.parameters_to_vector()
    assert np.isfinite(after).all()
    assert (after != before).any()
    assert [episode["l"] for episode in model.ep_info_buffer] == [50, 50]


def test_a_harvest_trace_that_just_lasts_the_run_is_enough(tmp_path):
    (tmp_path / "power.csv").write_text("time,power\n0,0.1\n0.019,0.2\n")
    harvest = {"model": "trace", "file": tmp_path / "power.csv"}
    scenario = mecnet.load("eh-mec", {"slots": 10, "devices.phone.harvest": harvest})
    expected = mecnet.run(scenario, seed=0).summary["harvested_j"]
    env = gymnasium.make("mecnet:MecNet-v0", scenario=scenario)
    env.reset(seed=0)
    *_, over, info = [env.step(np.zeros(10, int)) for _ in range(10)][-1]
    assert over
    assert info["harvested_j"] == expected == pytest.approx(10 * 0.019 * 0.3)
