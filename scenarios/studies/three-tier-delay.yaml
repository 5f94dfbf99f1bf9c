format: 1
title: Delay against the number of users, for local, edge and learned policies
scenario: three-tier
agents: [local, edge, nac]
baseline: nac
runs: 8
training: {slots: 100000, per_point: false}
axes:
  devices.sensor.count:
    label: Users
    values: [2, 8, 14, 20]
metrics: [mean_delay_s, drop_ratio]
