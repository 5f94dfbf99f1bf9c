"""One call from a scenario to a result."""

import contextlib
import os
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from mecnet.control.registry import AgentLike
from mecnet.engine.building import require_memory
from mecnet.engine.progress import progress_bar
from mecnet.engine.simulation import Simulation
from mecnet.engine.splitting import divide, run_together
from mecnet.engine.world import Process, World
from mecnet.results import Result
from mecnet.results.folder import staged, write_result
from mecnet.results.frames import Frames
from mecnet.results.streaming import StreamedTables
from mecnet.scenario import ScenarioLike, load
from mecnet.scenario.plugins import refuse_while_loading

_JUST_AFTER = 2.0**-14  # of a slot; a sum with any slot's number is exact


def run(
    scenario: ScenarioLike,
    agent: AgentLike | None = None,
    *,
    seed: int | None = None,
    runs: int | None = None,
    tasks: bool | None = None,
    slots: bool | None = None,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    processes: Iterable[Callable[[Simulation], Process]] = (),
    progress: bool = False,
    workers: int | None = None,
) -> Result:
    """Run `agent` on the seeds `seed` to `seed + runs - 1`; all three default to the scenario's.

    `tasks` and `slots` keep those tables; with `out`, the result folder, they default to true.
    Each of `processes` is called with the `Simulation`, and returns a SimPy generator.
    A batch with a compiled agent is divided among up to `workers` threads: by default, all cores.
    """
    refuse_while_loading()
    scenario = load(scenario).with_runs(seed, runs)
    require_memory(scenario)
    agent = scenario.agent if agent is None else agent
    processes = [processes] if callable(processes) else list(processes)
    target = None if out is None else Path(out).expanduser().absolute()
    with contextlib.ExitStack() as stack:
        stage = stack.enter_context(staged(target, overwrite)) if target else None
        wanted = (bool(target) if each is None else each for each in (tasks, slots))
        with contextlib.closing(StreamedTables(stage, *wanted)) as tables:
            parts = [
                Simulation(
                    scenario, seed=scenario.seed + part[0], runs=len(part), _part=(tables, part[0])
                )
                for part in divide(scenario, agent, 1 if processes else workers)
            ]
            first = parts[0]
            for process in processes:
                first.process(process(first))
            if progress:
                stack.enter_context(progress_bar(first))
            if stage:
                frames = Frames(first.network)
                first.process(_film(first._world, frames))
            result = run_together(parts, agent)
        if stage:
            networks = [part.network for part in parts]
            delay_counts = np.sum([part._world.state.delay_counts.sum(axis=0) for part in parts], 0)
            write_result(stage, result, networks, delay_counts, frames)
            result.folder = target
    return result


def _film(world: World, frames: Frames) -> Process:
    """Look after a boundary's grants, since a task may be over before the next boundary."""
    env = world.clock.env
    for frame, slot in enumerate(frames.slots):
        yield env.timeout(slot + _JUST_AFTER - env.now)
        frames.take_start(frame, world.state)
        yield env.timeout(1 - _JUST_AFTER)
        frames.take_end(frame, world.state)
