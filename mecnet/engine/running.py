"""One call from a scenario to a result."""

import contextlib
import os
from collections.abc import Callable, Iterable
from pathlib import Path

from mecnet.control.registry import AgentLike, refuse_while_loading
from mecnet.engine.progress import progress_bar
from mecnet.engine.simulation import Simulation
from mecnet.engine.world import Process, World
from mecnet.results import Result
from mecnet.results.folder import staged, write_result
from mecnet.results.frames import Frames
from mecnet.scenario import ScenarioLike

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
) -> Result:
    """Run `agent` on the seeds `seed` to `seed + runs - 1`; all three default to the scenario's.

    `tasks` and `slots` keep those tables; with `out`, the result folder, they default to true.
    Each of `processes` is called with the `Simulation`, and returns a SimPy generator.
    """
    refuse_while_loading()
    target = None if out is None else Path(out).expanduser().absolute()
    with contextlib.ExitStack() as stack:
        stage = stack.enter_context(staged(target, overwrite)) if target else None
        simulation = Simulation(
            scenario,
            seed=seed,
            runs=runs,
            tasks=bool(target) if tasks is None else tasks,
            slots=bool(target) if slots is None else slots,
            _stage=stage,
        )
        for process in [processes] if callable(processes) else processes:
            simulation.process(process(simulation))
        if progress:
            stack.enter_context(progress_bar(simulation))
        if stage is None:
            return simulation.run(agent)
        world, frames = simulation._world, Frames(simulation.network)
        simulation.process(_film(world, frames))
        result = simulation.run(agent)
        write_result(stage, result, world.network, world.state, frames)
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
