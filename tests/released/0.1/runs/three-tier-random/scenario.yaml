format: 1
slot: 0.01
slots: 120
warmup: 20
seed: 7
runs: 2
radio:
  path_loss: {model: power_law, exponent: 3.5, gain_at_1m: 0.001}
  fading: rayleigh
  per_subcarrier: false
  noise: 3.981071705535e-21
  interference: false
  propagation: true
  relay_reach: 2
stations:
  small:
    place:
      at:
      - [200.0, 250.0]
      - [200.0, -250.0]
      - [600.0, 250.0]
      - [600.0, -250.0]
    tx_power: 1.0
    power_budget: 5.0
    battery: {capacity: 2.0, initial: 0.5}
    harvest: {model: poisson, power: 1.5, packet: 0.005}
    tier: small
    access: {bandwidth: 5000000.0, subcarriers: 16}
    server: {cpu: 3000000000.0, kappa: 1.0e-28, busy_power: 0.0}
    static_power: 0.5
  macro:
    place:
      at:
      - [0.0, 0.0]
      - [800.0, 0.0]
    tx_power: 0.0
    tier: macro
    backhaul: {bandwidth: 10000000.0, subcarriers: 32}
    server: {cpu: 3000000000.0, kappa: 0.0, busy_power: 0.0}
    helpers: {count: 3, cpu: 1500000000.0, link: 1000000000.0, idle_for: 2.0, engaged_for: 1.0}
    static_power: 0.0
devices:
  sensor:
    count: 14
    place:
      around: small
      distance:
        uniform: [20.0, 150.0]
    tx_power: 0.19952623149689
    power_budget: 0.25
    battery: {capacity: 0.2, initial: 0.05}
    harvest: {model: poisson, power: 0.05, packet: 0.0001}
    cpu: 1500000000.0
    kappa: 3.0e-29
    standby_power: 0.002
    tasks:
      probability: 0.12
      size:
        uniform: [100000.0, 300000.0]
      cycles_per_bit: 500.0
      deadline: 0.3
      weight: 1.0
      queue: 64
cost:
  energy: 0.2
  grid: 0.2
  delay: 0.8
  drop: 0.5
  energy_of: [device, small]
metrics: []
processes: []
agent: random
agents:
  random: {use: random}
