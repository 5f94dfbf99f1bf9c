# Four macro cells with 10 GHz servers, on the corners of a 500 m square.
format: 1

stations:
  macro:
    tier: macro
    place: {at: [[0, 0], [500, 0], [0, 500], [500, 500]]}
    access: {bandwidth: 7 MHz, subcarriers: 64}
    server: {cpu: 10 GHz, busy_power: 4 W}
