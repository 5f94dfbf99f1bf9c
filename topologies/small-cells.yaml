# Four harvesting small cells that relay to two macro cells with D2D helpers.
format: 1

stations:
  small:
    tier: small
    place: {at: [[200, 250], [200, -250], [600, 250], [600, -250]]}
    access: {bandwidth: 5 MHz, subcarriers: 16}
    server: {cpu: 3 GHz, kappa: 1e-28}
    tx_power: 1 W
    static_power: 0.5 W
    power_budget: 5 W
    battery: {capacity: 2 J, initial: 0.5 J}
    harvest: {model: poisson, power: 1.5 W, packet: 5 mJ}
  macro:
    tier: macro
    place: {at: [[0, 0], [800, 0]]}
    backhaul: {bandwidth: 10 MHz, subcarriers: 32}
    server: {cpu: 3 GHz}
    helpers: {count: 3, cpu: 1.5 GHz, link: 1 Gbit/s, idle_for: 2 s, engaged_for: 1 s}
