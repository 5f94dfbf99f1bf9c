"""From finished cells to a study's record and tables."""

import collections
from typing import Any

import numpy as np
import pandas as pd

from mecnet.results.intervals import BOUND
from mecnet.results.study import FORMAT
from mecnet.scenario.provenance import Provenance
from mecnet.study.conducting import Conductor
from mecnet.study.plan import Cell, Plan


def record_of(plan: Plan, question: dict[str, Any], conductor: Conductor) -> dict[str, Any]:
    design = plan.design
    digests = {label: each.digest for label, each in plan.entrants.items() if each.digest}
    failures = sorted((work.name, *failure) for work, failure in conductor.failures.values())
    return {
        "format": FORMAT,
        "finished": True,
        **Provenance(code=plan.code | digests).model_dump(),
        "libraries": {name: each for name, each in plan.software.items() if name != "mecnet"},
        **question,
        "title": design.keys.title or design.name,
        "agents": list(design.agents),
        "learners": [label for label in design.agents if label in plan.learners],
        "paths": sorted(plan.paths),
        "baseline": design.baseline,
        "no_bound": list(plan.no_bound),
        "axes": [axis._asdict() for axis in design.axes],
        "metrics": list(dict.fromkeys(design.keys.metrics)),
        "failures": [dict(zip(("cell", "message", "traceback"), f, strict=True)) for f in failures],
    }


def tables_of(plan: Plan, conductor: Conductor) -> dict[str, pd.DataFrame]:
    keys = [axis.key for axis in plan.design.axes]
    results = ((cell, conductor.result(cell)) for cell in plan.cells)
    done = [(cell, result) for cell, result in results if result]
    return {
        "runs": _runs(keys, done, plan.design.keys.metrics),
        "curves": _curves(keys, plan, conductor),
        "timings": _timings(keys, done, conductor),
    }


def _runs(
    keys: list[str], done: list[tuple[Cell, dict[str, Any]]], wanted: tuple[str, ...]
) -> pd.DataFrame:
    labels = [
        (*cell.point.values, cell.agent, cell.training and cell.training.options["seed"], seed)
        for cell, _ in done
        for seed in range(
            cell.work.options["seed"], cell.work.options["seed"] + cell.work.options["runs"]
        )
    ]
    table = pd.DataFrame(labels, columns=[*keys, "agent", "training_seed", "seed"])
    names = dict.fromkeys([*(name for _, result in done for name in result["metrics"]), *wanted])
    metrics = {
        name: [
            value
            for cell, result in done
            for value in result["metrics"].get(name) or [np.nan] * cell.work.options["runs"]
        ]
        for name in names
    }
    return pd.concat([table.astype({"training_seed": "Int64"}), pd.DataFrame(metrics)], axis=1)


def _curves(keys: list[str], plan: Plan, conductor: Conductor) -> pd.DataFrame:
    served = collections.defaultdict(list)
    for cell in plan.cells:
        if cell.training and cell.training.key in conductor.trained:
            served[cell.agent, cell.training.key].append(cell.point.values)
    rows = []
    for (agent, key), points in served.items():
        record = conductor.trained[key].record
        place = [
            values[0] if len(set(values)) == 1 else None for values in zip(*points, strict=True)
        ]
        head = dict(zip(keys, place, strict=True)) | {
            "agent": agent,
            "training_seed": record["seed"],
        }
        for evaluation in record["curve"]:
            metrics = {k: v for k, v in evaluation.items() if k not in ("slots", "seconds")}
            rows.append(head | {"trained_slots": evaluation["slots"]} | metrics)
    columns = [*keys, "agent", "training_seed", "trained_slots", "cost_per_task"]
    return pd.DataFrame(rows, columns=None if rows else columns)


def _timings(
    keys: list[str], done: list[tuple[Cell, dict[str, Any]]], conductor: Conductor
) -> pd.DataFrame:
    groups = collections.defaultdict(list)
    for cell, result in done:
        if cell.agent != BOUND:
            groups[*cell.point.values, cell.agent].append((cell, result))
    rows = []
    for place, own in groups.items():
        decisions = sum(cell.work.options["runs"] * cell.point.scenario.slots for cell, _ in own)
        deciding_s, elapsed_s = (sum(r[key] for _, r in own) for key in ("deciding_s", "elapsed_s"))
        trainings = {cell.training.key for cell, _ in own if cell.training}
        training_s = sum(conductor.trained[key].record["spent"]["seconds"] for key in trainings)
        rows.append((*place, deciding_s / decisions, elapsed_s, training_s or np.nan))
    return pd.DataFrame(rows, columns=[*keys, "agent", "decision_s", "elapsed_s", "training_s"])
