format: 1
title: Cost, drops and delay against the arrival rate
scenario: eh-mec
agents: [local, edge, greedy, lyapunov, q-learning, a3c]
baseline: a3c
runs: 8
training: {slots: 100000, per_point: false}
axes:
  devices.phone.tasks.probability:
    label: Arrival probability per slot
    values: [0.2, 0.4, 0.6, 0.8, 1]
metrics: [cost_per_task, drop_ratio, mean_delay_s]
