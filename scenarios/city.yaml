# 2 000 moving devices in a city, with 3GPP channels, bursts, task classes and outages.
format: 1
extends: city-grid
slot: 10 ms
slots: 500
warmup: 50

radio: {fading: rayleigh, noise: -167 dBm/Hz}  # thermal noise, and a noise figure of 7 dB

stations:
  small:
    outages: {up_for: 60 s, down_for: 3 s}

devices:
  phone:
    count: 1600
    place: {area: [2 km, 2 km]}
    mobility: {model: waypoint, speed: {uniform: [0.5 m/s, 2 m/s]}, pause: {uniform: [0, 30 s]}}
    cpu: 1.5 GHz
    kappa: 2e-28
    tx_power: 23 dBm
    standby_power: 2 mW
    battery: {capacity: 0.5 J, initial: 0.1 J}
    harvest: {model: poisson, power: 30 mW, packet: 0.1 mJ}
    tasks:
      arrivals: {model: bursty, rate: 2 Hz, burst_rate: 15 Hz, calm_for: 5 s, burst_for: 0.5 s}
      cycles_per_bit: 500
      classes:
        gesture: {share: 3, size: {uniform: [20 kbit, 60 kbit]}, deadline: 50 ms, weight: 2}
        photo: {share: 1, size: {uniform: [200 kbit, 600 kbit]}, deadline: 500 ms, weight: 0.5}
  car:
    count: 400
    place: {area: [2 km, 2 km]}
    mobility: {model: waypoint, speed: {uniform: [20 km/h, 60 km/h]}}
    cpu: 2 GHz
    kappa: 2e-28
    tx_power: 23 dBm
    tasks:
      arrivals: {model: poisson, rate: 5 Hz}
      size: {uniform: [50 kbit, 150 kbit]}
      cycles_per_bit: 800
      deadline: 100 ms

cost: {energy: 1, delay: 1, drop: 0.5, energy_of: [device]}
agent: lyapunov
