"""A worker process: it reads jobs from standard input, and answers on standard output."""

import contextlib
import os
import pickle
import queue
import random
import shutil
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from mecnet.control.checkpoints import RECORD
from mecnet.engine.progress import compile_notice
from mecnet.errors import UserError
from mecnet.origins import blamed
from mecnet.sources import installed_software
from mecnet.study.parcels import Desk, Parcel


class Job(NamedTuple):
    """A call of `work` with what the parcels hold, and then the `options`."""

    work: Callable[..., Any]
    parcels: tuple[Parcel, ...]
    options: dict[str, Any]
    software: dict[str, str]  # the sender's
    working_folder: str


class Failure(NamedTuple):
    message: str
    traceback: str = ""  # none if the job did not get to raise an error


def serve(scratch: str, announce: bool) -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # An agent's own print() and input() must not touch the conversation.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    tempfile.tempdir = scratch
    jobs: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, jobs, scratch), daemon=True).start()
    desk, software = Desk(Path(scratch)), installed_software()
    with compile_notice() if announce else contextlib.nullcontext():
        while True:
            pickle.dump(_answer(jobs.get(), desk, software), replies)
            replies.flush()


def _listen(requests: IO[bytes], jobs: queue.SimpleQueue[bytes], scratch: str) -> None:
    """Input ends when the sender closes it or is killed. Then nobody waits for the job at hand."""
    try:
        while True:
            jobs.put(pickle.load(requests))
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(0)


def _answer(request: bytes, desk: Desk, software: dict[str, str]) -> Any:
    try:
        job = pickle.loads(request)
        if others := [name for name, own in software.items() if job.software.get(name, own) != own]:
            raise UserError(
                f"this worker's {', '.join(others)} differs from the one that began the study; "
                "install the same everywhere, and start again"
            )
        # So that even an agent which draws from the global generators repeats.
        random.seed(job.options["seed"])
        np.random.seed(job.options["seed"] % 2**32)  # noqa: NPY002
        result = job.work(*desk.open(job.parcels, job.working_folder), **job.options)
        if RECORD in result:  # a training names its learner's file
            result[RECORD] = desk.original(result[RECORD].decode()).encode()
        return result
    except (Exception, SystemExit) as error:
        return Failure(desk.original(blamed(error)), desk.original(traceback.format_exc()))
