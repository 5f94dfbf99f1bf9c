"""Dividing a batch of runs among threads. Kernels release the interpreter's lock."""

import itertools
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil

from mecnet.control import Agent
from mecnet.control.registry import AgentLike, make_agent
from mecnet.engine.simulation import Simulation
from mecnet.errors import AgentError, UserError
from mecnet.results import Result
from mecnet.results.summary import summary_of
from mecnet.scenario import Scenario

_LEAST_DEVICE_SLOTS = 10_000  # for a thread to be worth starting


def usable_cores() -> int:
    """Under a job scheduler, fewer than the machine has."""
    allowed = getattr(psutil.Process(), "cpu_affinity", None)
    return len(allowed()) if allowed else os.cpu_count() or 1


def divide(scenario: Scenario, agent: AgentLike, workers: int | None) -> list[range]:
    """The runs of each thread. An instance sees the whole batch, and so does a user's code."""
    if workers is not None and (not isinstance(workers, int | np.integer) or workers < 1):
        raise UserError(f"workers: expected a whole number of at least 1, got {workers!r}")
    devices = scenario.runs * scenario.device_count
    parts = min(scenario.runs, devices * scenario.slots // _LEAST_DEVICE_SLOTS)
    if parts > 1 and workers != 1 and isinstance(agent, str | type) and not scenario.own_code:
        least = _devices_per_thread(type(make_agent(agent, scenario)))
        parts = max(min(parts, devices // least, workers or usable_cores()), 1) if least else 1
    else:
        parts = 1
    ends = [scenario.runs * part // parts for part in range(parts + 1)]
    return [range(*pair) for pair in itertools.pairwise(ends)]


def _devices_per_thread(kind: type[Agent]) -> int | None:
    """What a class allows says nothing of a subclass with code of its own in each slot."""
    for each in kind.__mro__:
        if "devices_per_thread" in vars(each):
            return kind.devices_per_thread
        if {"act", "observe"} & vars(each).keys():
            break
    return None


def run_together(simulations: Sequence[Simulation], agent: AgentLike) -> Result:
    """The first runs in this thread, which is the one that Ctrl-C reaches."""
    if len(simulations) == 1:
        return simulations[0].run(agent)

    def run_or_stop_all(simulation: Simulation) -> Result | None:
        try:
            return None if simulation.finished else simulation.run(agent)
        except BaseException as error:
            stop_all()
            if isinstance(error, AgentError) and simulation is not simulations[0]:
                error.args = (f"{error} (runs are counted from seed {simulation.scenario.seed})",)
            raise

    def stop_all() -> None:
        for simulation in simulations:
            simulation._controller.stop()

    with ThreadPoolExecutor(len(simulations) - 1) as pool:
        try:
            others = [pool.submit(run_or_stop_all, each) for each in simulations[1:]]
            results = [run_or_stop_all(simulations[0]), *(other.result() for other in others)]
        finally:
            stop_all()
    return _merged([result for result in results if result])


def _merged(parts: Sequence[Result]) -> Result:
    first = parts[0]
    keys = dict.fromkeys(key for part in parts for key in part.per_run)
    per_run = {
        key: np.concatenate([p.per_run.get(key, np.full(p.summary["runs"], np.nan)) for p in parts])
        for key in keys
    }
    per_run["run"] = np.arange(len(per_run["run"]))
    scenario = first.scenario.with_runs(None, len(per_run["run"]))
    elapsed_s = max(part.summary["elapsed_s"] for part in parts)
    summary = summary_of(first.summary["agent"], scenario, scenario.slots, per_run, elapsed_s)
    return Result(summary, per_run, scenario, first.folder, first._temporary)
