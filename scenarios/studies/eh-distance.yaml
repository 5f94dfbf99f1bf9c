format: 1
title: Cost and drops against the distance to the station
scenario: eh-mec
agents: [local, edge, greedy, lyapunov, q-learning, a3c]
baseline: a3c
runs: 8
training: {slots: 100000, per_point: false}
axes:
  devices.phone.place.distance:
    label: Distance to the station
    values: [10 m, 100 m, 200 m, 300 m, 400 m]
metrics: [cost_per_task, drop_ratio]
