"""A progress bar on standard error."""

import contextlib
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from mecnet.engine.world import Process

if TYPE_CHECKING:
    from mecnet.engine.simulation import Simulation

_DEVICE_SLOTS_PER_UPDATE = 20_000


@contextlib.contextmanager
def progress_bar(simulation: "Simulation") -> Iterator[None]:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    hidden = not (console.is_terminal or console.is_jupyter)
    with Progress(
        *columns, console=console, transient=True, disable=hidden, redirect_stdout=False
    ) as bar:
        task = bar.add_task("Slots", total=simulation.scenario.slots)
        simulation.process(_tick(simulation, lambda slot: bar.update(task, completed=slot)))
        yield


def _tick(simulation: "Simulation", show: Callable[[int], None]) -> Process:
    runs, devices, _ = simulation.network.device_position_m.shape
    stride = max(_DEVICE_SLOTS_PER_UPDATE // (runs * devices + 100), 1)
    while True:
        yield simulation.env.timeout(stride)
        show(simulation.slot)
