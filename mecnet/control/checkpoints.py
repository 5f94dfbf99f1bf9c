"""A training folder: JSON for what was done, and safetensors for weights. Never pickle."""

import importlib
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from mecnet.control.learner import Weights
from mecnet.errors import AgentError, require_extra
from mecnet.storing import RecordFile, write_atomically

FORMAT = 1
RECORD, BEST, LAST = "training.json", "best.safetensors", "last.safetensors"
CURVE_METRICS = ("cost_per_task", "cost_per_slot", "drop_ratio", "mean_delay_s")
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
    return record


def validation_cost(point: dict[str, Any]) -> float:
    """Per slot, which is defined even if nothing arrives."""
    return point["cost_per_slot"]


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
