format: 1
title: Total cost against the helpers of each macro station
scenario: three-tier
agents: [random, greedy, lyapunov, dqn, nac]
baseline: nac
runs: 8
training: {slots: 100000, per_point: false}
axes:
  stations.macro.helpers.count:
    label: Helpers per macro station
    values: [0, 2, 4, 8]
metrics: [cost_per_slot, completed_macro]
