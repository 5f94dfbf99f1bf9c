# A square of 2 km: 16 macro cells on a grid, wired to 100 small cells at random places.
format: 1

stations:
  small:
    tier: small
    count: 100
    place: {area: [2 km, 2 km]}
    access:
      bandwidth: 20 MHz
      subcarriers: 50
      path_loss: {model: umi, frequency: 3.5 GHz, shadowing: 6 dB}
    server: {cpu: 6 GHz, kappa: 1e-28}
  macro:
    tier: macro
    place: {grid: [4, 4], spacing: 500 m, corner: [250 m, 250 m]}
    access:
      bandwidth: 20 MHz
      subcarriers: 100
      path_loss: {model: uma, frequency: 2 GHz, shadowing: 6 dB}
    backhaul: {rate: 1 Gbit/s}
    server: {cpu: 30 GHz}
    helpers: {count: 4, cpu: 3 GHz, link: 1 Gbit/s, idle_for: 20 s, engaged_for: 10 s}
