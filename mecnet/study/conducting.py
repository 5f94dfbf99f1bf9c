"""Getting a plan's work done: from the store where it is there, and else from workers."""

import collections
import contextlib
import hashlib
import pickle
import queue
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from mecnet.errors import UserError
from mecnet.study import cells
from mecnet.study.plan import Cell, Plan, Work, key_of
from mecnet.study.processes import Submit
from mecnet.study.serving import Failure, Job
from mecnet.study.store import Store, Trained

_MOST_JOBS_OUT, _MOST_BYTES_OUT = 2000, 500e6


class Conductor:
    """Cells that are the same, such as an agent's along another agent's setting, run once."""

    def __init__(self, plan: Plan, store: Store, reuse: bool) -> None:
        """With `reuse`, stored work is trusted even where the user's code did it."""
        self._plan, self._store, self._reuse = plan, store, reuse
        self.trained: dict[str, Trained] = {}
        self.failures: dict[str, tuple[Work, Failure]] = {}
        self.ran = self.reused = 0
        self._results: dict[str, dict[str, Any]] = {}
        self._ready: collections.deque[Work] = collections.deque()
        self._asked: set[str] = set()
        self._repeated: set[str] = set()
        self._waiting: dict[str, list[Cell]] = collections.defaultdict(list)
        self._weights_digests: dict[str, str] = {}
        # Trainings take longest, so they go first. Then agent by agent, which saves loading.
        for cell in plan.cells:
            if cell.training:
                self._waiting[cell.training.key].append(cell)
                self._want(cell.training)
        for key in self.trained:
            self._release(key)
        order = {label: index for index, label in enumerate(plan.design.agents)}
        for cell in sorted(plan.cells, key=lambda cell: -order.get(cell.agent, len(order))):
            if not cell.training:
                self._want(cell.work)

    def result(self, cell: Cell) -> dict[str, Any] | None:
        if cell.training and cell.training.key not in self.trained:
            return None
        return self._results.get(self._final(cell).key)

    def run(
        self,
        workers: contextlib.AbstractContextManager[Submit],
        report: Callable[[int, int], object],
    ) -> None:
        """`report` hears how much work is done, and of how much."""
        if not self._ready:
            return
        finished: queue.SimpleQueue[Future[Any]] = queue.SimpleQueue()
        out: dict[Future[Any], tuple[Work, int]] = {}
        bytes_out, here = 0, str(Path.cwd())
        with workers as submit:
            while self._ready or out:
                while self._ready and len(out) < _MOST_JOBS_OUT and bytes_out < _MOST_BYTES_OUT:
                    work = self._ready.popleft()
                    job = Job(work.function, work.parcels, work.options, self._plan.software, here)
                    future = submit(request := pickle.dumps(job))
                    out[future], bytes_out = (work, len(request)), bytes_out + len(request)
                    future.add_done_callback(finished.put)
                done = self.ran + self.reused + len(self.failures)
                report(done, len(self._asked) + sum(map(len, self._waiting.values())))
                work, size = out.pop(future := finished.get())
                bytes_out -= size
                self._take(work, _reply(future))

    def _want(self, work: Work) -> None:
        if work.key in self._asked:
            return
        self._asked.add(work.key)
        if work.runs_users_code and not self._reuse:  # it may have read or imported anything
            self._store.forget(work.key)
            return self._ready.append(work)
        if work.function is cells.train_once and (trained := self._store.training(work.key)):
            self.trained[work.key] = trained
        elif result := self._store.cell(work.key):
            self._results[work.key] = result
        else:
            return self._ready.append(work)
        self.reused += 1

    def _take(self, work: Work, reply: Any) -> None:
        if isinstance(reply, Failure) and not reply.traceback and work.key not in self._repeated:
            self._repeated.add(work.key)  # its process may have been killed from outside
            return self._ready.append(work)
        if isinstance(reply, Failure):
            self.failures[work.key] = work, reply
            self._waiting.pop(work.key, None)
            return
        self.ran += 1
        if work.function is cells.train_once:
            scenario = self._plan.trained_on[work.key].with_runs(work.options["seed"], None)
            self.trained[work.key] = self._store.save_training(work.key, reply, scenario)
            self._release(work.key)
        else:
            self._store.save_cell(work.key, reply)
            self._results[work.key] = reply

    def _release(self, training: str) -> None:
        self._weights_digests[training] = hashlib.sha256(self.trained[training].weights).hexdigest()
        for cell in self._waiting.pop(training):
            self._want(self._final(cell))

    def _final(self, cell: Cell) -> Work:
        """A learner's cell goes by its weights, since not every training repeats."""
        work, training = cell.work, cell.training
        if training is None:
            return work
        return work._replace(
            key=key_of(work.key, self._weights_digests[training.key]),
            options=work.options | {"weights": self.trained[training.key].weights},
            name=f"{work.name}, training seed {training.options['seed']}",
        )


def _reply(future: Future[Any]) -> Any:
    if future.cancelled():
        raise UserError("lost the Dask scheduler; repeat the command to resume")
    if error := future.exception():  # not the job's own, such as a Dask worker without mecnet
        return Failure(f"{type(error).__name__}: {error}")
    return future.result()
