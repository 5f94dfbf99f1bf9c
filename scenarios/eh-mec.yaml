# Ten energy-harvesting devices under four macro cells: local, offload or drop.
format: 1
extends: four-macros
slot: 4 ms
slots: 1000

radio:
  path_loss: {model: power_law, exponent: 4, gain_at_1m: -30 dB}
  fading: rayleigh
  noise: -174 dBm/Hz

devices:
  phone:
    count: 10
    # Device i lies around station i modulo 4, at a random bearing.
    place: {around: macro, distance: {uniform: [10 m, 400 m]}}
    cpu: 1.5 GHz
    kappa: 1e-27
    tx_power: 2 W
    standby_power: 2 mW
    battery: {capacity: 20 mJ, initial: 4 mJ}
    harvest: {model: poisson, power: 100 mW, packet: 50 uJ}
    tasks:
      probability: 0.6
      size: {uniform: [1024 bit, 10240 bit]}
      cycles_per_bit: 737.5
      deadline: 4 ms

cost: {energy: 0.5, delay: 0.5, drop_per_bit: 4e-6}
agent: lyapunov
