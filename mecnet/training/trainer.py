"""Training a learner within a budget, keeping its best weights."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from threadpoolctl import threadpool_limits

from mecnet import units
from mecnet.control import Learner, checkpoints
from mecnet.control.registry import (
    UNRECORDED,
    AgentLike,
    check_settings,
    describe,
    learner_digest,
    make_learner,
)
from mecnet.errors import UserError
from mecnet.portable import with_relative_paths
from mecnet.results.folder import remove_report
from mecnet.scenario import Scenario, ScenarioLike, load
from mecnet.scenario.file_keys import HOW_TO_READ
from mecnet.scenario.nodes import Node
from mecnet.scenario.own_code import check_own_code, own_code_digests
from mecnet.scenario.plugins import file_of, refuse_while_loading
from mecnet.scenario.provenance import Provenance, warn_of_changes
from mecnet.scenario.strict import Strict, validate
from mecnet.scenario.writer import SCENARIO
from mecnet.storing import claimed, is_taken, remove_partial
from mecnet.streams import stream
from mecnet.training.loop import TrainingLoop

if TYPE_CHECKING:
    import pandas as pd

DEFAULT_MINUTES = 3.0


class _Budget(Strict):
    minutes: Annotated[units.Number, units.POSITIVE] | None
    slots: Annotated[units.Whole, units.POSITIVE] | None


class Training:
    """What `train` returns. Give `agent`, or `folder`, to `mecnet.run`."""

    def __init__(self, folder: Path, record: dict[str, Any], agent: Learner) -> None:
        self.folder, self.record = folder, record
        self.agent = agent  # with the weights that did best on the validation seeds

    @property
    def best(self) -> dict[str, Any]:
        return checkpoints.kept_point(self.record["curve"])

    @property
    def curve(self) -> pd.DataFrame:
        """A row per evaluation. The first is the untrained learner's."""
        import pandas as pd

        return pd.DataFrame(self.record["curve"])


def train(
    scenario: ScenarioLike,
    agent: AgentLike,
    *,
    out: str | os.PathLike[str] | None = None,
    minutes: float | None = None,
    slots: int | None = None,
    seed: int | None = None,
    device: str = "cpu",
    resume: bool = False,
    report: Callable[[float, dict[str, Any]], object] | None = None,
) -> Training:
    """Train for `minutes` of wall time or for `slots` over all runs, whichever is spent first.

    With neither, the budget is 3 minutes. With `resume`, training goes on from the last checkpoint
    in `out`, and the budget includes what was spent before. `report` is called now and then with
    the part of the budget spent and the latest evaluation. Without `out`, the folder lasts until
    Python exits.
    """
    refuse_while_loading()
    scenario = load(scenario).with_runs(seed, None).replace(provenance=None)
    check_settings(scenario)
    check_own_code(scenario)
    budget = validate(_Budget, Node.of({"minutes": minutes, "slots": slots}, ""))
    learner = make_learner(agent, scenario)
    entry = describe(learner, from_instance=not isinstance(agent, str | type))
    if UNRECORDED in entry:
        raise UserError(
            f"a checkpoint could not record the arguments {entry[UNRECORDED]} of this learner; "
            "make them Settings"
        )
    if out is None:
        if resume:
            raise UserError("resume needs `out`, the folder of the training")
        out = tempfile.mkdtemp(prefix="mecnet-")
        atexit.register(shutil.rmtree, out, ignore_errors=True)
    folder = Path(out).expanduser().absolute()
    record = {
        "format": checkpoints.FORMAT,
        **Provenance(code=own_code_digests(scenario) | learner_digest(learner)).model_dump(),
        "agent": entry,
        "seed": scenario.seed,
        "budget": dict(budget) if any(dict(budget).values()) else {"minutes": DEFAULT_MINUTES},
        "spent": {"slots": 0, "seconds": 0.0},
        "curve": [],
    }
    with claimed(folder):
        if resume and (folder / checkpoints.RECORD).exists():
            record = _resumed(folder, scenario, learner, record, keep_budget=not (minutes or slots))
        else:
            _begin(folder, scenario, learner)
        remove_partial(folder)
        remove_report(folder)
        loop = TrainingLoop(scenario, learner, folder, record, device, report)
        with threadpool_limits(1, "blas"):  # idle BLAS threads spin, on cores that workers need
            loop.run()
        best = loop.candidate
        best.restore(scenario, checkpoints.read_weights(folder / checkpoints.BEST), folder)
    best.checkpoint = folder
    return Training(folder, record, best)


def _begin(folder: Path, scenario: Scenario, learner: Learner) -> None:
    if is_taken(folder):
        resumable = ", or resume its training" if (folder / checkpoints.RECORD).exists() else ""
        raise UserError(f"{folder} is not empty; choose another folder{resumable}")
    learner.build(scenario, stream(scenario.seed, "initial weights"))


def _is_same(folder: Path, scenario: Scenario) -> bool:
    """Data files have moved into the folder, so compare what they hold."""

    def essence(each: Scenario) -> list[Any]:
        path = {"file", *HOW_TO_READ}
        paths = {"place": path, "harvest": path, "mobility": path, "tasks": {"arrivals": path}}
        groups: Any = {"__all__": paths}
        others = dict.fromkeys(("agent", "agents", "provenance"), True)
        values = each.model_dump(exclude={"stations": groups, "devices": groups, **others})
        holders = [*(group.place for group in each.groups.values()), *each.sections.values()]
        return [
            with_relative_paths(values, folder),
            [getattr(holder, "table", None) for holder in holders],
        ]

    return essence(load(folder / SCENARIO)) == essence(scenario)


def _resumed(
    folder: Path, scenario: Scenario, learner: Learner, wanted: dict[str, Any], keep_budget: bool
) -> dict[str, Any]:
    record = checkpoints.read_record(folder)
    if all(file_of(each["agent"]["use"]) for each in (record, wanted)):  # the file may have moved
        moved = file_of(wanted["agent"]["use"]), record["agent"]["use"].rpartition(":")[2]
        record["agent"]["use"] = ":".join(map(str, moved))
    for key in ("agent", "seed"):
        if record[key] != wanted[key]:
            raise UserError(
                f"cannot resume {folder}: its {key} is {record[key]}, not {wanted[key]}"
            )
    if not _is_same(folder, scenario):
        raise UserError(f"cannot resume {folder}: it was trained on another scenario")
    last = folder / checkpoints.LAST
    learner.restore(scenario, checkpoints.read_weights(last), last)
    warn_of_changes(record.get("code", {}), wanted["code"], f"the training in {folder} began")
    renewed = ("mecnet_version", "code", *(() if keep_budget else ["budget"]))
    return record | {key: wanted[key] for key in renewed}
