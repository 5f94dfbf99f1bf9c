"""Extra processes that train a learner's arrays in shared memory."""

import multiprocessing
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import resource_tracker
from typing import Any

import cloudpickle  # type: ignore[import-untyped]
import numpy as np
from threadpoolctl import threadpool_limits

import mecnet

_PROGRESS, _SLOTS = range(2)  # then each worker's own count of slots


class Workers:
    """Each calls the learner's `update` on an arena of its own, until stopped or orphaned."""

    def __init__(self, learner: Any, arena: mecnet.Arena, count: int) -> None:
        context = multiprocessing.get_context("spawn")  # forking does not mix with OpenMP
        buffers = {
            name: context.RawArray("b", array.nbytes) for name, array in learner.arrays.items()
        }
        weights = learner.arrays
        _share(learner, buffers)
        learner.load_weights(weights)
        self._board = context.RawArray("d", _SLOTS + 1 + count)
        self._counted = 0
        setup = (
            _importable(type(learner)),
            learner.settings.model_dump(),
            arena.scenario,
            arena.device,
        )
        self._processes = [
            context.Process(
                target=_work,
                args=(*setup, (arena.runs, arena.seed, *arena.names), buffers, self._board, number),
                daemon=True,
            )
            for number in range(1, count + 1)
        ]

    def start(self) -> None:
        # Ctrl-C interrupts only the main thread, so no worker is left with half of its orders.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(self._start_deaf).result()

    def _start_deaf(self) -> None:
        """They inherit a blocked SIGINT, since they import for a while before they ignore it."""
        if hasattr(signal, "pthread_sigmask"):
            resource_tracker.ensure_running()  # which would unblock it
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        for process in self._processes:
            process.start()

    def exchange(self, arena: mecnet.Arena) -> None:
        """Count the workers' slots against the budget, and tell them how far it is spent."""
        if any(process.exitcode is not None for process in self._processes):
            raise mecnet.AgentError(
                "a worker process stopped; in a script, start training under "
                '`if __name__ == "__main__":`, or set workers to 1'
            )
        played = int(sum(self._board[_SLOTS + 1 :]))
        arena.slots, self._counted = arena.slots + played - self._counted, played
        self._board[_PROGRESS], self._board[_SLOTS] = arena.progress, arena.slots

    def stop(self, learner: Any) -> None:
        for process in self._processes:
            if process.pid:
                process.kill()  # they hold no lock and no file
                process.join()
        learner.arrays = {name: array.copy() for name, array in learner.arrays.items()}


def _importable(kind: type) -> bytes | str:
    """Another process could not import a class from `file.py:Class`, or from a notebook."""
    module = sys.modules.get(kind.__module__)
    if module and module.__spec__ is None and module.__name__ != "__main__":
        return f"{module.__file__}:{kind.__name__}"
    return cloudpickle.dumps(kind)


def _share(learner: Any, buffers: dict[str, Any]) -> None:
    learner.arrays = {
        name: np.frombuffer(buffers[name], array.dtype).reshape(array.shape)
        for name, array in learner.arrays.items()
    }


def _work(
    kind: Any,
    settings: dict[str, Any],
    scenario: mecnet.Scenario,
    device: str,
    origin: tuple[Any, ...],
    buffers: dict[str, Any],
    board: Any,
    number: int,
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle
    kind = type(mecnet.make_agent(kind)) if isinstance(kind, str) else cloudpickle.loads(kind)
    learner, arena = kind(**settings), mecnet.Arena(scenario, *origin, f"worker {number}")
    learner.build(scenario, arena.rng)
    _share(learner, buffers)
    arena.device, parent = device, multiprocessing.parent_process()
    threadpool_limits(1, "blas")
    while parent and parent.is_alive():
        arena.progress = board[_PROGRESS]
        arena.slots = before = int(board[_SLOTS])
        learner.update(arena)
        board[_SLOTS + number] += arena.slots - before
