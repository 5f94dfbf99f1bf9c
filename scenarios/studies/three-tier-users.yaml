format: 1
title: Total cost against the number of users
scenario: three-tier
agents: [random, greedy, lyapunov, dqn, nac]
baseline: nac
runs: 8
training: {slots: 100000, per_point: false}
axes:
  devices.sensor.count:
    label: Users
    values: [1, 3, 5, 7, 14]
metrics: [cost_per_slot, cost_per_task]
