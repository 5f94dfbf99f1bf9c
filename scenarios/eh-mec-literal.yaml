# The energy-harvesting paper's table to the letter; `mecnet check` says why it is senseless.
format: 1
extends: eh-mec
slot: 1 ms

devices:
  phone:
    tasks:
      cycles_per_bit: 5900
      # The table says 2 s, but the paper's model requires a deadline within the slot.
      deadline: 1 ms

# Equation (12) with ψ = 1e-4 and τ = 1 ms, and every weight 1, since the paper gives none.
cost: {energy: 1, delay: 1, drop_per_bit: 1e-7}
