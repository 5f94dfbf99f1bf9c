format: 1
title: Cost and drops against the harvested power
scenario: eh-mec
agents: [local, edge, greedy, lyapunov, q-learning, a3c]
baseline: a3c
runs: 8
training: {slots: 100000, per_point: false}
axes:
  devices.phone.harvest.power:
    label: Harvested power
    values: [5 mW, 10 mW, 20 mW, 50 mW, 100 mW, 200 mW]
metrics: [cost_per_task, drop_ratio]
