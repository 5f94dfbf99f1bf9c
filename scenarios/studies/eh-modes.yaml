format: 1
title: Local against edge computing, by distance, arrival rate and the weight of delay
scenario: eh-mec
agents: [local, edge]
runs: 8
axes:
  devices.phone.place.distance:
    label: Distance to the station
    values: [10 m, 50 m, 100 m, 150 m, 200 m, 300 m, 400 m]
  cost.delay:
    label: Weight of delay
    values: [0.2, 0.8]
    with: {cost.energy: [0.8, 0.2]}
  devices.phone.tasks.probability:
    label: Arrival probability
    values: [0.3, 0.6]
metrics: [cost_per_slot, drop_ratio]
