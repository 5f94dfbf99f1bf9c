"""Telling a person what is going on, on standard error."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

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
    """Says so, once, if numba has to compile within the block."""
    return numba.core.event.install_listener("numba:compile", _CompileNotice())


def stderr_options() -> dict[str, Any]:
    """For a rich `Progress` that shows only to a person, and leaves standard output alone."""
    from rich.console import Console

    console = Console(stderr=True)
    hidden = not (console.is_terminal or console.is_jupyter)
    return {"console": console, "transient": True, "disable": hidden, "redirect_stdout": False}


@contextlib.contextmanager
def progress_bar(simulation: Simulation) -> Iterator[None]:
    from rich.progress import MofNCompleteColumn, Progress

    with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), **stderr_options()) as bar:
        task = bar.add_task("Slots", total=simulation.scenario.slots)
        simulation.process(_tick(simulation, lambda slot: bar.update(task, completed=slot)))
        yield


def _tick(simulation: Simulation, show: Callable[[int], None]) -> Process:
    runs, devices, _ = simulation.network.device_position_m.shape
    stride = max(_DEVICE_SLOTS_PER_UPDATE // (runs * devices + 100), 1)
    while True:
        yield simulation.env.timeout(stride)
        show(simulation.slot)
