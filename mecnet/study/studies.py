"""`compare` and `sweep`."""

import contextlib
import os
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from mecnet.control.registry import AgentLike
from mecnet.engine import Simulation
from mecnet.engine.progress import stderr_options
from mecnet.errors import AgentError, UserError, printable, suggest
from mecnet.results.captions import NAMES
from mecnet.results.summary import RECORDED, RUN_LABELS
from mecnet.scenario import Scenario, ScenarioLike
from mecnet.scenario.nodes import Node
from mecnet.scenario.plugins import refuse_while_loading
from mecnet.study.cluster import cluster_workers
from mecnet.study.conducting import Conductor
from mecnet.study.design import Design, StudyLike, read_design
from mecnet.study.findings import Findings
from mecnet.study.folder import study_folder, would_lose_runs, write_study
from mecnet.study.plan import Plan
from mecnet.study.processes import default_workers, local_workers
from mecnet.study.question import question_of
from mecnet.study.store import Store

Folder = str | os.PathLike[str]


class CellsFailed(UserWarning):
    """Some cells failed. The others' results are there, and `failures` says what went wrong."""


def compare(
    scenario: ScenarioLike,
    agents: Iterable[AgentLike] | Mapping[str, Any],
    *,
    out: Folder | None = None,
    workers: int | None = None,
    cluster: Any = None,
    overwrite: bool = False,
    cache: Folder | None = None,
    reuse: bool = False,
    progress: bool = True,
    **keys: Any,
) -> Findings:
    """Run `agents` on the same seeds, training the learners among them first.

    `agents` are names, classes or instances, or a dict of them by label. `keys` are those of a
    study file, such as `runs=32`, `baseline="edge"`, `bound=False` or `training={"slots": 50_000}`.
    The other arguments are as for `sweep`.
    """
    if isinstance(agents, Iterable) and not isinstance(agents, str | Mapping):
        agents = list(agents)
    name = Path(scenario).stem if isinstance(scenario, str | os.PathLike) else "comparison"
    if isinstance(scenario, Scenario):
        name = scenario.name or name
    written = Node.of({"scenario": scenario, "agents": agents, "bound": True} | _given(keys), "")
    design = Design(written, "sweep" if keys.get("axes") else "comparison", name, Path())
    return conduct(design, out, workers, cluster, overwrite, cache, reuse, progress)


def sweep(
    study: StudyLike | None = None,
    *,
    out: Folder | None = None,
    workers: int | None = None,
    cluster: Any = None,
    overwrite: bool = False,
    cache: Folder | None = None,
    reuse: bool = False,
    progress: bool = True,
    **keys: Any,
) -> Findings:
    """Run a study: a file, a bundled name or a dict, with `keys` in place of its own.

    `out` gets the tables and figures. Finished cells are kept there, or in `cache`, which studies
    may share. Those that run none of your code are not run again while nothing in them changes;
    with `reuse`, nor are the others. The work is done by `workers` local processes, by default one
    per core, or on a Dask `cluster`: an address, a cluster object or a `Client`. `overwrite` allows
    an `out` that holds another study.
    """
    design = read_design({} if study is None else study, Node.of(_given(keys), "").value)
    return conduct(design, out, workers, cluster, overwrite, cache, reuse, progress)


def conduct(
    design: Design,
    out: Folder | None,
    workers: int | None,
    cluster: Any,
    overwrite: bool,
    cache: Folder | None,
    reuse: bool,
    progress: bool,
) -> Findings:
    from mecnet.study.tabulating import record_of, tables_of

    refuse_while_loading()
    if workers is not None and (cluster is not None or type(workers) is not int or workers < 1):
        raise UserError("workers: expected a whole number from 1, and none with a cluster")
    _check_metrics(design)
    plan = Plan(design)
    folder = None if out is None else Path(out).expanduser().absolute()
    question = question_of(plan, folder or Path())
    with contextlib.ExitStack() as stack:
        if folder:
            stack.enter_context(study_folder(folder, question, overwrite))
        kept = cache or folder or stack.enter_context(tempfile.TemporaryDirectory(prefix="mecnet-"))
        conductor = Conductor(plan, Store(Path(kept).expanduser().absolute()), reuse)
        pool = (
            local_workers(workers or default_workers())
            if cluster is None
            else cluster_workers(cluster)
        )
        with _progress_bar(progress) as report:
            conductor.run(pool, report)
        record, tables = record_of(plan, question, conductor), tables_of(plan, conductor)
        if tables["timings"].empty:
            failures = failures_in_words(record["failures"])
            raise AgentError(f"no agent got through a cell\n{failures}")
        findings = Findings(record, tables, folder)
        findings.ran, findings.reused = conductor.ran, conductor.reused
        if folder and findings.failures and not overwrite and would_lose_runs(findings, folder):
            failures = failures_in_words(findings.failures)
            raise AgentError(f"cells failed that ran before; {folder} keeps its tables\n{failures}")
        if folder:
            signed = design.base.replace(provenance={"code": plan.code})
            write_study(findings, signed.with_runs(design.seed, design.runs), folder)
    if findings.failures:
        warnings.warn(failures_in_words(findings.failures), CellsFailed, stacklevel=3)
    return findings


@contextlib.contextmanager
def _progress_bar(shown: bool) -> Iterator[Callable[[int, int], object]]:
    from rich.progress import MofNCompleteColumn, Progress

    options = stderr_options()
    options["disable"] |= not shown
    with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), **options) as bar:
        task = bar.add_task("Cells", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def failures_in_words(failures: list[dict[str, str]], most: int = 10) -> str:
    """A line for each different message, with the first cell that gave it."""
    cells: dict[str, list[str]] = {}
    for failure in failures:
        cells.setdefault(failure["message"], []).append(failure["cell"])
    lines = [
        printable(f"{first}{f' (and {len(more)} more)' if more else ''}: {message}")
        for message, (first, *more) in cells.items()
    ]
    return "\n".join(
        lines[:most] + [f"and {len(lines) - most} more failures"] * (len(lines) > most)
    )


def _given(keys: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if value is not None}


def _check_metrics(design: Design) -> None:
    """What an agent will record cannot be known yet."""
    common = NAMES.keys() - {"decision_s"}
    rare = [m for m in design.keys.metrics if m not in common and not m.startswith(RECORDED)]
    if rare:
        measured = Simulation(design.base, runs=1).result().per_run.keys() - set(RUN_LABELS)
        known = sorted({*common, *measured, "apc_hz", "rpc_hz"})
        for metric in rare:
            if metric not in known:
                raise design.error(["metrics"], f"no metric {metric!r}; {suggest(metric, known)}")
