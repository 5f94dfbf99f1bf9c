"""Worker processes on this machine.

Each is a fresh Python that does one job at a time. So a crash fails just that job, a script needs
no `__main__` guard, and a learner may start processes of its own, even under a Dask worker.
"""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import psutil

from mecnet.engine.splitting import usable_cores
from mecnet.study.serving import Failure

Submit = Callable[[bytes], Future[Any]]  # takes a pickled `Job`

_BYTES_PER_WORKER = 700e6  # with torch
_START = (
    "import signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); "  # Ctrl-C is the parent's
    "from mecnet.study.serving import serve; serve(sys.argv[1], sys.argv[2] == 'True')"
)
_THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


class _Worker:
    def __init__(self, announce: bool) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="mecnet-", ignore_cleanup_errors=True)
        path = os.pathsep.join(entry or os.curdir for entry in sys.path)
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, self._scratch.name, str(announce)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=dict.fromkeys(_THREAD_COUNTS, "1") | os.environ | {"PYTHONPATH": path},
        )

    def ask(self, job: bytes) -> Any:
        assert self.process.stdin and self.process.stdout
        pickle.dump(job, self.process.stdin)
        self.process.stdin.flush()
        return pickle.load(self.process.stdout)

    def stop(self) -> int:
        self.process.kill()
        status = self.process.wait()
        for pipe in filter(None, (self.process.stdin, self.process.stdout)):
            with contextlib.suppress(OSError):
                pipe.close()
        self._scratch.cleanup()
        return status


class Pool:
    """Starts a worker whenever a thread calls `run` and none is idle."""

    def __init__(self) -> None:
        self._idle: list[_Worker] = []
        self._all: list[_Worker] = []
        self._closed = False
        self._timer: threading.Timer | None = None
        self._lock = threading.Lock()

    def run(self, job: bytes) -> Any:
        """The job's result, or a `Failure`."""
        with self._lock:
            if self._closed:
                return Failure("the study was stopped")
            if not self._idle:
                self._all.append(_Worker(announce=not self._all))
                self._idle.append(self._all[-1])
            worker = self._idle.pop()
        try:
            reply = worker.ask(job)
        except EOFError, OSError, ValueError, pickle.UnpicklingError:
            with contextlib.suppress(subprocess.TimeoutExpired):
                worker.process.wait(5)
            return Failure(f"the worker process died: {_cause(worker.stop())}")
        with self._lock:
            self._idle.append(worker)
        return reply

    def stop_idle_after(self, seconds: float) -> None:
        """Counted anew from each call."""
        with self._lock:
            if self._timer:
                self._timer.cancel()
            self._timer = threading.Timer(seconds, self._stop_idle)
            self._timer.daemon = True
            self._timer.start()

    def _stop_idle(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().stop()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for worker in self._all:
                worker.stop()


def _cause(status: int) -> str:
    if status >= 0:
        return f"exit status {status}"
    return f"{signal.strsignal(-status)}{', perhaps for lack of memory' * (status == -9)}"


def _block_ctrl_c() -> None:
    """Workers inherit this from the thread that starts them, before they can ignore it."""
    if hasattr(signal, "pthread_sigmask"):
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])


def default_workers() -> int:
    """One for each core that this process may use, as far as memory goes."""
    return max(min(usable_cores(), int(psutil.virtual_memory().available / _BYTES_PER_WORKER)), 1)


@contextlib.contextmanager
def local_workers(count: int) -> Iterator[Submit]:
    pool = Pool()
    with ThreadPoolExecutor(count, initializer=_block_ctrl_c) as threads, contextlib.closing(pool):
        yield lambda job: threads.submit(pool.run, job)
