"""Workers of a Dask cluster. Each of their threads hands its jobs to a process of its own."""

import contextlib
import sys
import uuid
from collections.abc import Iterator
from typing import Any

from mecnet.errors import UserError, require_extra
from mecnet.study.processes import Pool, Submit

_CONNECT_S = 10
_IDLE_S = 60  # then processes end by themselves, in case the study's sender was killed


@contextlib.contextmanager
def cluster_workers(cluster: Any) -> Iterator[Submit]:
    """`cluster` is a scheduler's address, a cluster object or a `Client`."""
    with require_extra("cluster"):
        from distributed import Client
    with contextlib.ExitStack() as stack:
        client = cluster
        if not isinstance(cluster, Client):
            try:
                client = stack.enter_context(
                    Client(cluster, timeout=_CONNECT_S, set_as_default=False)
                )
            except (OSError, ValueError, TypeError) as error:
                raise UserError(f"cannot reach a Dask scheduler at {cluster}: {error}") from None
        if not client.nthreads():
            print("The cluster has no workers yet; waiting for one.", file=sys.stderr)
        study = uuid.uuid4().hex
        executor = client.get_executor(pure=False)
        try:
            yield lambda job: executor.submit(_run, study, job)
        finally:
            if client.status == "running":
                with contextlib.suppress(OSError):
                    executor.shutdown(wait=False)
                    client.run(_close, study, on_error="ignore")


def _pools(worker: Any) -> dict[str, Pool]:
    return vars(worker).setdefault("mecnet_pools", {})


def _run(study: str, job: bytes) -> Any:
    from distributed import get_worker

    pool = _pools(get_worker()).setdefault(study, Pool())
    try:
        return pool.run(job)
    finally:
        pool.stop_idle_after(_IDLE_S)


def _close(study: str, dask_worker: Any) -> None:
    _pools(dask_worker).setdefault(study, Pool()).close()
