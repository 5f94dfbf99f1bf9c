format: 1
title: Total cost against the weight of latency
scenario: three-tier
agents: [random, greedy, lyapunov, dqn, nac]
baseline: nac
runs: 8
training: {slots: 100000, per_point: false}
axes:
  cost.delay:
    label: Weight of latency
    values: [0.2, 0.4, 0.6, 0.8]
    with:
      cost.energy: [0.8, 0.6, 0.4, 0.2]
      cost.grid: [0.8, 0.6, 0.4, 0.2]
metrics: [cost_per_slot, mean_delay_s, energy_j]
