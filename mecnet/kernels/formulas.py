"""The physics and the prices, each written once."""

import math

from mecnet.kernels.compiling import inline
from mecnet.kernels.state import Record

LIGHT_M_PER_S = 299_792_458.0
LN2 = math.log(2)


@inline
def snr_per_watt(
    gain: float, share: float, bandwidth_hz: float, noise_w_per_hz: float, interference_w: float
) -> float:
    """`g / (w (N0 B + I))`: a share of a band takes in that share of noise and interference."""
    return gain / (share * (noise_w_per_hz * bandwidth_hz + interference_w))


@inline
def rate_bps(granted_hz: float, snr: float) -> float:
    """Shannon's rate, `w B log2(1 + snr)`."""
    return granted_hz * math.log(1.0 + snr) * (1 / LN2)


@inline
def link_rate_bps(
    run: Record, band: Record, share: float, received_w: float, interference_w: float
) -> float:
    """On a share of a flat band, or of a wire."""
    if band.wired:
        return share * band.size_hz
    snr = snr_per_watt(received_w, share, band.size_hz, run.noise_w_per_hz, interference_w)
    return rate_bps(share * band.size_hz, snr)


@inline
def cpu_power_w(kappa: float, cpu_hz: float) -> float:
    """`κ f³`."""
    return kappa * cpu_hz * cpu_hz * cpu_hz


@inline
def frequency_within_hz(kappa: float, most_w: float, most_hz: float) -> float:
    """The highest frequency, up to `most_hz`, that draws at most `most_w`."""
    power_w = cpu_power_w(kappa, most_hz)
    return most_hz if power_w <= max(most_w, 0.0) else most_hz * (most_w / power_w) ** (1 / 3)


@inline
def server_speed_hz(station: Record, cpu_hz: float, cycles_per_bit: float) -> float:
    """The whole server and its idle helpers, each as fast as its link can feed it."""
    helper_hz = min(station.helper_cpu_hz, station.helper_link_bps * cycles_per_bit)
    return cpu_hz + station.idle_helpers * helper_hz


@inline
def drop_cost(task: Record, bits: float) -> float:
    """At the prices of a task, of a device's oldest one, or of a run where classes have none."""
    return task.drop_price + task.drop_price_per_bit * bits


@inline
def age_s(run: Record, arrived_slot: int) -> float:
    """How long before this slot's boundary a task arrived."""
    return (run.slot - arrived_slot) * run.slot_s


@inline
def time_left_s(run: Record, task: Record, arrived_slot: int) -> float:
    """From this slot's boundary to the deadline of a task, or of a device's oldest one."""
    return task.deadline_s - age_s(run, arrived_slot)
