"""A progress bar on standard error."""

import contextlib
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from mecnet.engine.world import Process

if TYPE_CHECKING:
    from mecnet.engine.simulation import Simulation

_DEVICE_SLOTS_PER_UPDATE = 20_000


def stderr_options() -> dict[str, Any]:
    """For a rich `Progress` that shows only to a person, and leaves standard output alone."""
    from rich.console import Console

    console = Console(stderr=True)
    hidden = not (console.is_terminal or console.is_jupyter)
    return {"console": console, "transient": True, "disable": hidden, "redirect_stdout": False}


@contextlib.contextmanager
def progress_bar(simulation: "Simulation") -> Iterator[None]:
    from rich.progress import MofNCompleteColumn, Progress

    with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), **stderr_options()) as bar:
        task = bar.add_task("Slots", total=simulation.scenario.slots)
        simulation.process(_tick(simulation, lambda slot: bar.update(task, completed=slot)))
        yield


def _tick(simulation: "Simulation", show: Callable[[int], None]) -> Process:
    runs, devices, _ = simulation.network.device_position_m.shape
    stride = max(_DEVICE_SLOTS_PER_UPDATE // (runs * devices + 100), 1)
    while True:
        yield simulation.env.timeout(stride)
        show(simulation.slot)
