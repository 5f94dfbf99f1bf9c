"""The frequency and the transmit power that best trade time against energy.

Both minimize `time_price × seconds + energy_price × joules`. With a price on energy of zero or
less, faster is always better.
"""

import math

from mecnet.kernels.compiling import inline, kernel
from mecnet.kernels.formulas import LN2, cpu_power_w

# With no price on time the optimum is never to finish, so an optimum stays above this share.
_SLOWEST = 1e-3
_NEWTON_STEPS = 60


@inline
def best_frequency_hz(
    kappa: float, time_price: float, energy_price: float, most_hz: float
) -> float:
    """Work W costs `W (time_price / f + energy_price κ f²)`: least at `2 a κ f³ = time_price`."""
    slope = 2 * energy_price * cpu_power_w(kappa, most_hz)
    if slope <= time_price:
        return most_hz
    return most_hz * max((time_price / slope) ** (1 / 3), _SLOWEST)


@inline
def best_snr(gain: float, energy_price: float, harm: float, most: float) -> float:
    """The root of `energy_price ((1 + s) l - s) + harm (1 + s) l² = gain`, up to `most`.

    Here `l = ln(1 + s)`, `gain` is the price of time times the SNR per watt, and `harm` is what a
    watt costs others, over the seconds that the transfer would take at `l = 1`.
    """
    energy_price = max(energy_price, 0.0)
    if energy_price + harm <= 0:
        return most
    target = gain / (energy_price + 2 * harm)
    if target < _SLOWEST**2:
        return min(_SLOWEST, most)
    snr = min(math.sqrt(2 * target) + (0.2 if harm == 0 else 0.05) * target, most)
    for _ in range(_NEWTON_STEPS):
        previous, nats = snr, math.log(1.0 + snr)
        excess = energy_price * ((1 + snr) * nats - snr) + harm * (1 + snr) * nats * nats - gain
        snr = min(snr - excess / (nats * (energy_price + harm * (nats + 2))), most)
        # Newton's error squares at each step, and the cost is flat at its minimum.
        if abs(snr - previous) <= 0.05 * snr:
            break
    return snr


@inline
def snr_for_time(bits: float, granted_hz: float, seconds: float) -> float:
    """The SNR that sends `bits` in exactly `seconds`."""
    return math.expm1(min(LN2 * bits / (granted_hz * seconds), 700.0))


@kernel
def snr_for_energy(
    bits: float, granted_hz: float, per_watt: float, joules: float, above: float
) -> float:
    """The SNR below `above` that sends `bits` with exactly `joules`; 0 if none is that frugal."""
    ratio = joules * per_watt * granted_hz / (LN2 * bits)  # = s / ln(1 + s)
    if ratio <= 1 + _SLOWEST / 2:
        return 0.0
    snr = above
    for _ in range(_NEWTON_STEPS):
        step = (snr - ratio * math.log(1.0 + snr)) / (1.0 - ratio / (1.0 + snr))
        snr -= step
        if step <= 1e-7 * snr:
            break
    return snr
