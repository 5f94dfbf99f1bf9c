"""A training folder: JSON for what was done, and safetensors for weights. Never pickle."""

import importlib
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from mecnet.control.learner import Weights
from mecnet.errors import AgentError, require_extra
from mecnet.portable import absolute_path, relative_path
from mecnet.scenario.plugins import map_paths
from mecnet.storing import RecordFile, write_atomically

FORMAT = 1
MOST_UNFINISHED = 0.5  # of the arrivals, for an agent to have done its work
RECORD, BEST, LAST = "training.json", "best.safetensors", "last.safetensors"
CURVE_METRICS = ("cost_per_task", "cost_per_slot", "completion_ratio", "drop_ratio", "mean_delay_s")
RECORD_FILE = RecordFile(
    RECORD, "training", FORMAT, "is not a folder that `mecnet train` wrote", AgentError
)


def _safetensors() -> ModuleType:
    with require_extra("learn"):
        return importlib.import_module("safetensors.numpy")


def read_record(folder: Path) -> dict[str, Any]:
    record = RECORD_FILE.read(folder)
    if missing := {"agent", "seed", "budget", "spent", "curve"} - record.keys():
        raise AgentError(f"{folder / RECORD} lacks {', '.join(sorted(missing))}")
    if not isinstance(record["agent"], dict) or not isinstance(record["agent"].get("use"), str):
        raise AgentError(f"{folder / RECORD} names no learner")
    return _with_learners_path(record, lambda path: absolute_path(path, folder))


def write_record(folder: Path, record: dict[str, Any]) -> None:
    RECORD_FILE.write(folder, _with_learners_path(record, lambda path: relative_path(path, folder)))


def _with_learners_path(record: dict[str, Any], change: Callable[[str], str]) -> dict[str, Any]:
    return record | {"agent": record["agent"] | {"use": map_paths(record["agent"]["use"], change)}}


def validation_cost(point: dict[str, Any]) -> tuple[bool, float]:
    """Per slot, which is defined even if nothing arrives. Not finishing is no way to save."""
    completed = point.get("completion_ratio")
    undone = completed is not None and completed + point["drop_ratio"] < 1 - MOST_UNFINISHED
    return undone, point["cost_per_slot"]


def kept_point(curve: list[dict[str, Any]]) -> dict[str, Any]:
    """The evaluation whose weights are the best ones."""
    return min(curve, key=validation_cost)


def write_weights(path: Path, weights: Weights) -> None:
    arrays = {name: np.array(array, order="C") for name, array in weights.items()}
    write_atomically(path, _safetensors().save(arrays, {"mecnet_format": str(FORMAT)}))


def read_weights(path: Path) -> Weights:
    load = _safetensors().load
    try:
        return {name: array.copy() for name, array in load(path.read_bytes()).items()}
    except Exception as error:  # safetensors has one error type, from its native module
        raise AgentError(f"cannot read {path}: {error}") from None
