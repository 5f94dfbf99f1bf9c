format: 1
title: Training curves, and the learners against model predictive control
scenario: eh-mec
agents:
  mpc, paper: {use: mpc, preset: paper}
  mpc: {}
  greedy: {}
  lyapunov: {}
  q-learning: {}
  a3c: {}
runs: 32
training: {slots: 100000}
bound: true
