format: 1
slot: 0.004
slots: 40
warmup: 0
seed: 0
runs: 1
radio:
  path_loss: {model: power_law, exponent: 4.0, gain_at_1m: 0.001}
  fading: rayleigh
  per_subcarrier: false
  noise: 3.981071705535e-21
  interference: true
  propagation: true
  relay_reach: 2
stations:
  macro:
    place:
      at:
      - [0.0, 0.0]
      - [500.0, 0.0]
      - [0.0, 500.0]
      - [500.0, 500.0]
    tx_power: 0.0
    tier: macro
    access: {bandwidth: 7000000.0, subcarriers: 64}
    server: {cpu: 10000000000.0, kappa: 0.0, busy_power: 4.0}
    static_power: 0.0
devices:
  phone:
    count: 10
    place:
      around: macro
      distance:
        uniform: [10.0, 400.0]
    tx_power: 2.0
    battery: {capacity: 0.02, initial: 0.004}
    harvest: {model: poisson, power: 0.1, packet: 5.0e-05}
    cpu: 1500000000.0
    kappa: 1.0e-27
    standby_power: 0.002
    tasks:
      probability: 0.6
      size:
        uniform: [1024.0, 10240.0]
      cycles_per_bit: 737.5
      deadline: 0.004
      weight: 1.0
      queue: 64
cost:
  energy: 0.5
  grid: 0.0
  delay: 0.5
  drop_per_bit: 4.0e-06
  energy_of: [device, small, macro]
metrics: []
processes: []
agent: lyapunov
agents: {}
