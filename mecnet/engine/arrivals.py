"""Arrivals as lists of tasks: for tasks that differ in more than size, or come several at once."""

import functools
import math
from collections.abc import Callable, Iterator

import numpy as np

from mecnet.engine.draws import Draws, SlotTimes, Source, block_slots, own_sampler, poisson, uniform
from mecnet.engine.world import Process, World
from mecnet.kernels import specialize
from mecnet.kernels.opening import ARRIVAL, TASK_CLASS, receive_tasks
from mecnet.kernels.sampling import switch_bursts
from mecnet.scenario import DeviceGroup, Scenario
from mecnet.scenario.tasks import Arrivals
from mecnet.streams import stream
from mecnet.topology import Network

# The number of tasks by run and slot, and their ARRIVAL rows in that order.
Block = tuple[np.ndarray, np.ndarray]
_Unsized = tuple[np.ndarray, np.ndarray, np.ndarray | None]  # with the rows of a replay


def is_listed(group: DeviceGroup) -> bool:
    return bool(group.tasks.arrivals or group.tasks.classes or group.tasks.varying_keys)


def arrivals(world: World, name: str) -> Process:
    workload = world.scenario.workload(name)
    classes = np.zeros(len(workload.names), TASK_CLASS)
    classes["price_per_weight"], classes["drop_price"] = (
        world.scenario.cost.delay,
        workload.drop_price,
    )
    classes["drop_price_per_bit"] = workload.drop_price_per_bit
    example = np.zeros((1, 1), int), np.zeros(1, ARRIVAL), classes
    receive = specialize(receive_tasks, world.state, 0, *example)
    most = world.scenario.devices[name].size  # for which the log has room
    for counts, rows in arrival_blocks(world.network, name):
        ends = np.cumsum(counts).reshape(counts.shape)
        bounds = np.c_[ends[:, 0] - counts[:, 0], ends]
        if (more := counts.max() - most) > 0:
            most += more
            world.state.runs["most_arrivals"] += more
            world.make_room()
        for at in range(counts.shape[1]):
            yield world.clock.opening
            receive(world.state, at, bounds, rows, classes)


def arrival_blocks(network: Network, name: str) -> Iterator[Block]:
    scenario, workload = network.scenario, network.scenario.workload(name)
    width = scenario.devices[name].size * max(workload.per_slot, 1)
    slots = block_slots(len(network.seeds), width, scenario.slots)

    @functools.cache
    def rngs(key: str) -> list[np.random.Generator]:
        return [stream(seed, f"{key}s", "devices", name) for seed in network.seeds]

    def chance_for(totals: np.ndarray, key: str) -> np.ndarray:
        return np.concatenate([rng.random(n) for rng, n in zip(rngs(key), totals, strict=True)])

    for counts, rows, traced in (_replayed if workload.replay else _drawn)(network, name, slots):
        sample = workload.draw(functools.partial(chance_for, counts.sum(axis=1)), traced)
        for field, values in sample._asdict().items():
            rows[field] = values
        yield counts, rows


def _replayed(network: Network, name: str, slots: int) -> Iterator[_Unsized]:
    scenario, replay, runs = (
        network.scenario,
        network.scenario.workload(name).replay,
        len(network.seeds),
    )
    assert replay
    for first in range(0, scenario.slots, slots):
        bounds = np.searchsorted(replay.slot, np.arange(first, first + slots + 1))
        traced = np.tile(np.arange(bounds[0], bounds[-1]), runs)
        rows = np.empty(len(traced), ARRIVAL)
        rows["device"], rows["chance"] = (
            replay.device[traced] + network.device_groups[name].start,
            -1.0,
        )
        yield np.tile(np.diff(bounds), (runs, 1)), rows, traced


def _drawn(network: Network, name: str, slots: int) -> Iterator[_Unsized]:
    scenario, group = network.scenario, network.scenario.devices[name]
    draws = Draws([_source(scenario, group)], network.seeds, ("devices", name), slots)
    (block,), first = draws.blocks, network.device_groups[name].start
    devices = np.broadcast_to(np.arange(first, first + group.size), block.shape).ravel()
    for _ in range(0, scenario.slots, draws.slots):
        draws.refill()
        # With a probability, each device has a task that may not come, since the load can be set.
        counts = block.astype(int) if group.tasks.arrivals else np.ones(block.shape, int)
        rows = np.empty(counts.sum(), ARRIVAL)
        rows["device"] = np.repeat(devices, counts.ravel())
        rows["chance"] = -1.0 if group.tasks.arrivals else block.ravel()
        yield counts.sum(axis=2), rows, None


def _source(scenario: Scenario, group: DeviceGroup) -> Source:
    """Of counts, or under a probability of uniform numbers."""
    model, source = group.tasks.arrivals, Source("arrivals", (group.size,), sampler=uniform)
    if model is None:
        return source
    if model.model == "poisson":
        return source._replace(transform=poisson((model.rate or 0.0) * scenario.slot))
    if model.is_own:
        return source._replace(sampler=own_sampler(scenario, model, group.size, model.own_counts))
    start = _periodic if model.model == "periodic" else _bursty
    return source._replace(sampler=lambda rng: start(scenario, model, group.size, rng))


def _periodic(
    scenario: Scenario, model: Arrivals, count: int, rng: np.random.Generator
) -> Callable[[np.ndarray], None]:
    """Each task arrives at the first boundary that is not before it."""
    times, so_far, rate_hz = SlotTimes(scenario), np.zeros(count), max(model.rates_hz.values())
    phase_s = model.phase.quantile(rng.random(count)) if model.phase else np.zeros(count)

    def fill(out: np.ndarray) -> None:
        since_s = times.take(len(out))[:, None] + 1e-6 * scenario.slot - phase_s
        totals = np.maximum(np.ceil(since_s * rate_hz), 0)
        out[: len(totals)] = np.diff(totals, axis=0, prepend=so_far[None])
        so_far[:] = totals[-1]

    return fill


def _bursty(
    scenario: Scenario, model: Arrivals, count: int, rng: np.random.Generator
) -> Callable[[np.ndarray], None]:
    """Each device's state is that of a two-state Markov process, looked at on each boundary."""
    assert model.calm_for and model.burst_for
    renewed = -math.expm1(-scenario.slot * (1 / model.calm_for + 1 / model.burst_for))
    begin, stay = renewed * model.burst_share, 1 - renewed * (1 - model.burst_share)
    calm, burst = (poisson((hz or 0.0) * scenario.slot) for hz in (model.rate, model.burst_rate))
    bursting = rng.random(count) < model.burst_share

    def fill(out: np.ndarray) -> None:
        state, chance = rng.random((len(out), 2, count)).swapaxes(0, 1).copy()
        switch_bursts(state, bursting, stay, begin)
        out[:] = chance
        calm(out)
        burst(chance)
        np.copyto(out, chance, where=state > 0)

    return fill
