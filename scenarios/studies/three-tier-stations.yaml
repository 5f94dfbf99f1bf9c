format: 1
title: Total cost against the number of small stations
scenario: three-tier
set:
  # Both at random in one area, so that users stay where they are as stations are added.
  stations.small: {count: 4, place: {area: [800 m, 600 m], corner: [0 m, -300 m]}}
  devices.sensor.place: {area: [800 m, 600 m], corner: [0 m, -300 m]}
agents: [random, greedy, lyapunov, dqn, nac]
baseline: nac
runs: 8
training: {slots: 100000, per_point: false}
axes:
  stations.small.count:
    label: Small stations
    values: [2, 4, 6, 8]
metrics: [cost_per_slot, mean_delay_s]
