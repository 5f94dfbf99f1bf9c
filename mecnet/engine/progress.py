"""A progress bar on standard error, and a word when numba has to compile."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numba.core.event

from mecnet.engine.world import Process

if TYPE_CHECKING:
    from mecnet.engine.simulation import Simulation

_DEVICE_SLOTS_PER_UPDATE = 20_000


class _CompileNotice(numba.core.event.Listener):
    def __init__(self) -> None:
        self._said = False

    def on_start(self, event: object) -> None:
        if not self._said:
            self._said = True
            print("Compiling for this machine. Later runs start at once.", file=sys.stderr)

    def on_end(self, event: object) -> None:
        pass


def compile_notice() -> contextlib.AbstractContextManager[object]:
    return numba.core.event.install_listener("numba:compile", _CompileNotice())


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
