format: 1
title: Cost, drops and energy against the number of users
scenario: eh-mec
agents: [local, edge, greedy, lyapunov, q-learning, a3c]
baseline: a3c
runs: 8
training: {slots: 100000, per_point: false}
axes:
  devices.phone.count:
    label: Users
    values: [4, 10, 20, 30]
metrics: [cost_per_task, drop_ratio, energy_j]
