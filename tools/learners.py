"""Train the built-in learners, and score them on unseen seeds beside their untrained selves."""

import argparse

import numpy as np

import mecnet

LEARNERS = ("q-learning", "dqn", "a3c", "nac")


def cost(scenario: mecnet.Scenario, agent: str | mecnet.Agent, runs: int) -> str:
    return f"{1e3 * mecnet.run(scenario, agent, runs=runs).summary['cost_per_task']:.2f}"


def untrained(scenario: mecnet.Scenario, name: str, seed: int) -> mecnet.Learner:
    learner = mecnet.make_agent(name, scenario)
    assert isinstance(learner, mecnet.Learner)
    learner.build(scenario, np.random.default_rng(seed))
    learner.ready = True
    return learner


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenarios", nargs="+", default=["eh-mec", "three-tier"])
    parser.add_argument("--learners", nargs="+", default=LEARNERS)
    parser.add_argument("--preset", default="default")
    parser.add_argument("--seconds", type=float, default=20, help="of training, per seed")
    parser.add_argument("--seeds", type=int, default=3, help="to train from")
    parser.add_argument("--runs", type=int, default=256, help="to score on")
    options = parser.parse_args()
    for name in options.scenarios:
        presets = {f"agents.{learner}.preset": options.preset for learner in options.learners}
        scenario, runs = mecnet.load(name, presets), options.runs
        print(f"{name}, cost per task × 1000; greedy: {cost(scenario, 'greedy', runs)}")
        for learner in options.learners:
            trainings = [
                mecnet.train(scenario, learner, minutes=options.seconds / 60, seed=seed)
                for seed in range(options.seeds)
            ]
            trained = ", ".join(cost(scenario, training.agent, runs) for training in trainings)
            before = cost(scenario, untrained(scenario, learner, 0), runs)
            # Validation cost at the end over that of the best checkpoint.
            drift = max(
                t.record["curve"][-1]["cost_per_slot"] / t.best["cost_per_slot"] for t in trainings
            )
            print(
                f"  {learner}: untrained {before}; trained {trained}; last/best {drift:.3f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
