# yaml-language-server: $schema=mecnet.schema.json
# Every key is in docs/keys.md. `mecnet check FILE` explains mistakes; `mecnet show FILE` draws it.
format: 1
slot: 10 ms  # between decisions
slots: 1000
warmup: 100

radio:
  path_loss: {model: power_law, exponent: 3.5, gain_at_1m: -30 dB}
  fading: rayleigh

stations:
  cell:
    tier: macro
    place: {grid: [2, 2], spacing: 300 m, corner: [150 m, 150 m]}  # or {file: sites.csv}
    access: {bandwidth: 10 MHz, subcarriers: 32}
    server: {cpu: 8 GHz, busy_power: 0.5 W}
    # outages: {up_for: 10 s, down_for: 1 s}

devices:
  phone:
    count: 20
    place: {area: [600 m, 600 m]}
    # mobility: {model: waypoint, speed: 1.4 m/s}
    cpu: 1.5 GHz
    kappa: 1e-28  # computing at f Hz draws kappa f³ watts
    tx_power: 23 dBm
    battery: {capacity: 200 mJ, initial: 50 mJ}  # without one, it is on mains power
    harvest: {model: poisson, power: 40 mW, packet: 0.1 mJ}
    tasks:
      probability: 0.2  # per slot
      size: {uniform: [20 kbit, 100 kbit]}
      cycles_per_bit: 500
      deadline: 60 ms

# Per joule, per second of a task's delay, and per dropped task.
cost: {energy: 1, delay: 1, drop: 0.2}
agent: lyapunov
