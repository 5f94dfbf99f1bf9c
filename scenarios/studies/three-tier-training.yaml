format: 1
title: Convergence of the natural actor-critic and of DQN
scenario: three-tier
agents: [random, greedy, lyapunov, dqn, nac]
baseline: nac
runs: 16
training: {slots: 100000}
