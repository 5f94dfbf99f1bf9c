# One station whose server takes practically no time.
format: 1

stations:
  server:
    tier: macro
    place: {at: [[0, 0]]}
    access: {bandwidth: 1 MHz}
    server: {cpu: 1e6 GHz}
