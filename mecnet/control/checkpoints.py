"""A training folder: JSON for what was done, and safetensors for weights. Never pickle."""

import importlib
import json
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from mecnet.control.learner import Weights
from mecnet.errors import AgentError, require_extra

FORMAT = 1
RECORD, BEST, LAST = "training.json", "best.safetensors", "last.safetensors"


def _safetensors() -> ModuleType:
    with require_extra("learn"):
        return importlib.import_module("safetensors.numpy")


def read_record(folder: Path) -> dict[str, Any]:
    try:
        record = json.loads((folder / RECORD).read_bytes())
    except (OSError, ValueError) as error:
        raise AgentError(f"{folder} is not a folder that `mecnet train` wrote: {error}") from None
    version = record.get("format") if isinstance(record, dict) else None
    if version != FORMAT:
        raise AgentError(f"{folder} has training format {version!r}; this mecnet reads {FORMAT}")
    if missing := {"agent", "seed", "budget", "spent", "curve"} - record.keys():
        raise AgentError(f"{folder / RECORD} lacks {', '.join(sorted(missing))}")
    return record


def write_atomically(path: Path, data: bytes) -> None:
    """A kill at any moment leaves the old file or the new one."""
    partial = path.with_name(f".partial-{path.name}")
    partial.write_bytes(data)
    partial.replace(path)


def write_weights(path: Path, weights: Weights) -> None:
    arrays = {name: np.array(array, order="C") for name, array in weights.items()}
    write_atomically(path, _safetensors().save(arrays, {"mecnet_format": str(FORMAT)}))


def read_weights(path: Path) -> Weights:
    load = _safetensors().load
    try:
        return {name: array.copy() for name, array in load(path.read_bytes()).items()}
    except Exception as error:  # safetensors has one error type, from its native module
        raise AgentError(f"cannot read {path}: {error}") from None
