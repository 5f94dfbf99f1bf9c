format: 1
slot: 0.01
slots: 30
warmup: 5
seed: 7
runs: 2
radio: {fading: rayleigh, per_subcarrier: false, noise: 1.9952623149689e-20, interference: true,
  propagation: true, relay_reach: 2}
stations:
  small:
    count: 50
    place:
      area: [2000.0, 2000.0]
    tx_power: 0.0
    tier: small
    access:
      bandwidth: 20000000.0
      subcarriers: 50
      path_loss: {model: umi, frequency: 3500000000.0, shadowing: 6.0}
    server: {cpu: 6000000000.0, kappa: 1.0e-28, busy_power: 0.0}
    static_power: 0.0
    outages:
      up_for: 1.0
      down_for: 0.1
      schedule: []
  macro:
    place:
      grid: [4, 4]
      spacing: 500.0
      corner: [250.0, 250.0]
    tx_power: 0.0
    tier: macro
    access:
      bandwidth: 20000000.0
      subcarriers: 100
      path_loss: {model: uma, frequency: 2000000000.0, shadowing: 6.0}
    backhaul: {rate: 1000000000.0}
    server: {cpu: 30000000000.0, kappa: 0.0, busy_power: 0.0}
    helpers: {count: 4, cpu: 3000000000.0, link: 1000000000.0, idle_for: 20.0, engaged_for: 10.0}
    static_power: 0.0
devices:
  phone:
    count: 24
    place:
      area: [2000.0, 2000.0]
    tx_power: 0.19952623149689
    battery: {capacity: 0.5, initial: 0.1}
    harvest: {model: poisson, power: 0.03, packet: 0.0001}
    cpu: 1500000000.0
    kappa: 2.0e-28
    standby_power: 0.002
    tasks:
      arrivals: {model: bursty, rate: 15.0, burst_rate: 15.0, calm_for: 5.0, burst_for: 0.5}
      cycles_per_bit: 500.0
      weight: 1.0
      classes:
        gesture:
          share: 3.0
          size:
            uniform: [20000.0, 60000.0]
          deadline: 0.05
          weight: 2.0
        photo:
          share: 1.0
          size:
            uniform: [200000.0, 600000.0]
          deadline: 0.5
          weight: 0.5
      queue: 64
    mobility:
      model: waypoint
      speed:
        uniform: [0.5, 2.0]
      pause:
        uniform: [0.0, 30.0]
  car:
    count: 8
    place:
      area: [2000.0, 2000.0]
    tx_power: 0.19952623149689
    cpu: 2000000000.0
    kappa: 2.0e-28
    standby_power: 0.0
    tasks:
      arrivals: {model: poisson, rate: 10.0}
      size:
        uniform: [50000.0, 150000.0]
      cycles_per_bit: 800.0
      deadline: 0.1
      weight: 1.0
      queue: 64
    mobility:
      model: waypoint
      speed:
        uniform: [5.5555555555556, 16.666666666667]
cost:
  energy: 1.0
  grid: 0.0
  delay: 1.0
  drop: 0.5
  energy_of: [device]
metrics: []
processes: []
agent: fixed
agents:
  fixed: {use: fixed, target: small, cpu_share: 1.0, power_share: 1.0, band_share: 0.5,
    backhaul_share: 1.0, server_share: 0.5}
