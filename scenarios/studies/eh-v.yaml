format: 1
title: The trade-off in V between cost and battery charge
scenario: eh-mec
set:
  devices.phone.harvest.power: 20 mW  # scarce, so that the price of energy matters
  slots: 4000
  warmup: 1000
  agents.lyapunov.theta: 20 mJ
agents: [lyapunov]
runs: 8
axes:
  agents.lyapunov.v:
    label: V (J² per unit of cost)
    values: [1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 1e-2, 3e-2]
metrics: [cost_per_task, mean_battery_j, drop_ratio]
