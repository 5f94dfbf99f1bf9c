"""A lower bound on what one task costs when energy, bands and servers have prices.

Nothing here relies on a search having converged. A search only proposes multipliers, and for any
multipliers the value returned is the exact minimum of a relaxed problem. `docs/bound.md` has the
argument.
"""

import math
from typing import NamedTuple

from mecnet.kernels import Record, inline, kernel, record

_LEAST_NATS, MOST_NATS = 1e-4, 200.0
_STEPS = 10

# A task on one route, without interference and with the best channels and helpers that it can meet.
OPTION = record(
    first="i8",
    last="i8",
    nat_s="f8",  # the upload's seconds on the whole band at one nat per second and hertz
    snr_per_w="f8",  # on the whole band
    most_w="f8",
    most_nats="f8",
    relay_s="f8",
    between_s="f8",  # relay and return, at their shortest
    between_cost="f8",  # of their time, and of the relay's energy
    serve_s="f8",  # on the whole server
    busy_cost="f8",  # of the server's busy power, per second
    cubic_cost="f8",  # of its κ f³ over the whole task, on the whole server
    nats="f8",  # where the last search ended
)


class Prices(NamedTuple):
    time: float
    energy: float  # the device's, with its battery's price
    standby_w: float
    deadline_s: float
    band: float  # per share
    server: float


class Usage(NamedTuple):
    """`value` is the bound; the rest is what the relaxed solution uses, which steers the prices."""

    value: float
    joules: float
    band: float
    server: float
    seconds: float


@inline
def least_local(device: Record, cycles: float, energy_price: float, most_j: float) -> Usage:
    """`W (b / f + a κ f²)` is convex in f, so its least is at the stationary point or a limit."""
    most_hz = min(device.cpu_hz, (device.power_budget_w / device.kappa) ** (1 / 3))
    most_hz = min(most_hz, math.sqrt(most_j / (device.kappa * cycles)))
    least_hz = cycles / device.deadline_s
    if least_hz > most_hz * (1 + 1e-6):
        return Usage(math.inf, 0.0, 0.0, 0.0, 0.0)
    per_hz2 = energy_price * device.kappa
    cpu_hz = (device.delay_price / (2 * per_hz2)) ** (1 / 3) if per_hz2 > 0 else most_hz
    cpu_hz = min(max(cpu_hz, least_hz), most_hz)
    joules = device.kappa * cycles * cpu_hz**2
    delay_cost = device.delay_price * cycles / cpu_hz if cpu_hz > 0 else 0.0
    return Usage(delay_cost + energy_price * joules, joules, 0.0, 0.0, 0.0)


@inline
def _least_serving(option: Record, time_price: float, share_price: float) -> tuple[float, float]:
    """The least of `A / s + C s² + μ s` on (0, 1], from the tangent at a good s; and that s."""
    linear, cubic = (time_price + option.busy_cost) * option.serve_s, option.cubic_cost
    if linear <= 0:
        return 0.0, 1e-9
    share = min(math.sqrt(linear / share_price), 1.0)
    if cubic > 0:
        share = min(share, (linear / (2 * cubic)) ** (1 / 3))
        for _ in range(3):
            excess = (2 * cubic * share + share_price) * share**2 - linear
            share = min(share - excess / ((6 * cubic * share + 2 * share_price) * share), 1.0)
    slope = 2 * cubic * share + share_price - linear / share**2
    value = linear / share + (cubic * share + share_price) * share
    return value + min(-slope * share, slope * (1 - share)), share


@inline
def _relaxed(option: Record, prices: Prices, nats: float, extra: float) -> tuple[Usage, float]:
    """The bound for the multipliers that make `nats` the best efficiency; and their time price.

    `extra` is the multiplier of `energy ≤ most_w × time`, which is the limit on power.
    """
    snr, energy_price = math.expm1(nats), prices.energy + extra
    marginal = energy_price * (nats * (1 + snr) - snr) / option.snr_per_w
    share = min(marginal * option.nat_s / (prices.band * nats), 1.0) if prices.band > 0 else 1.0
    upload_s, joules = option.nat_s / (share * nats), option.nat_s * snr / (option.snr_per_w * nats)
    upload = marginal * option.nat_s / nats + energy_price * joules + prices.band * share
    implied = marginal * share + extra * option.most_w
    hurry = max(implied - prices.time, 0.0)  # the deadline's multiplier
    waiting = hurry + prices.energy * prices.standby_w
    serving, server = _least_serving(option, prices.time + waiting, prices.server)
    value = upload + option.between_cost + waiting * option.between_s + serving
    if hurry > 0:
        value -= hurry * prices.deadline_s
    after_s = option.between_s + option.serve_s / server
    usage = Usage(value, joules + prices.standby_w * after_s, share, server, upload_s + after_s)
    return usage, implied


@inline
def at_a_glance(option: Record, prices: Prices) -> Usage:
    """A weaker bound that takes no search: the fastest upload, and the least energy for any."""
    upload_s, joules = option.nat_s / option.most_nats, option.nat_s / option.snr_per_w
    serving, server = _least_serving(option, prices.time, prices.server)
    value = prices.time * upload_s + prices.energy * joules + option.between_cost + serving
    return Usage(value, option.most_w * upload_s, 1.0, server, 0.0)


@kernel
def least_offload(option: Record, prices: Prices) -> Usage:
    """The best bound met while seeking the efficiency at which the multipliers are right."""
    best = at_a_glance(option, prices)
    if prices.energy > 0:
        best = _search(option, prices, best)
    if prices.energy == 0 or option.nats > option.most_nats:
        # The multiplier that is right if the upload takes the whole band at full power.
        snr = math.expm1(option.most_nats)
        per_price = (option.most_nats * (1 + snr) - snr) / option.snr_per_w
        extra = (prices.time * (1 - 1e-9) - prices.energy * per_price) / (per_price + option.most_w)
        if extra > 0:
            usage = _relaxed(option, prices, option.most_nats, extra)[0]
            best = usage if usage.value > best.value else best
    return best


@inline
def _search(option: Record, prices: Prices, best: Usage) -> Usage:
    """Secant steps toward the least efficiency that is worth its price and meets the deadline."""
    nats, step, previous = option.nats, 0.0, 0.0
    for _ in range(_STEPS):
        usage, implied = _relaxed(option, prices, nats, 0.0)
        if usage.value > best.value:
            best = usage
        # Just short of the scenario's own price, since a task with no deadline has no multiplier.
        worth = implied / prices.time * (1 + 1e-3) if prices.time > 0 else math.inf
        error = math.log(min(worth, prices.deadline_s / usage.seconds, 1e30))
        if abs(error) < 1e-3:
            break
        slope = (error - previous) / step if step else 2 + nats
        step = min(max(-error / max(slope, 0.05), -1.0), 1.0)
        nats, previous = min(max(nats * math.exp(step), _LEAST_NATS), MOST_NATS), error
    option.nats = nats
    return best
