# One device and one server, with the parameters of Mao, Zhang and Letaief (2016).
format: 1
extends: one-server
slot: 2 ms
slots: 150000
warmup: 25000

radio:
  path_loss: {model: power_law, exponent: 4, gain_at_1m: -40 dB}
  fading: rayleigh
  noise: 1e-19 W/Hz
  propagation: false

devices:
  device:
    place: {at: [[50, 0]]}
    cpu: 1.5 GHz
    kappa: 1e-28
    tx_power: 1 W
    battery: {capacity: 100 mJ, initial: 0 J}
    harvest: {model: uniform, power: 12 mW}
    tasks: {probability: 0.6, size: 1000 bit, cycles_per_bit: 737.5, deadline: 2 ms}

cost: {energy: 0, delay: 1, drop: 2e-3}

agent: lyapunov
agents:
  lyapunov: {v: 1.6e-4, min_energy: 0.02 mJ, max_energy: 2 mJ}
  greedy: {max_energy: 2 mJ}
  local: {max_energy: 2 mJ}
  edge: {max_energy: 2 mJ}
