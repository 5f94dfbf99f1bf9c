"""Finished work on disk, by key. Each piece appears whole or not at all."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from mecnet.control import checkpoints
from mecnet.errors import UserError
from mecnet.results.study import FORMAT
from mecnet.storing import write_atomically


class Trained(NamedTuple):
    record: dict[str, Any]
    weights: bytes
    folder: Path


class Store:
    """`cells/KEY.json`, and `trainings/KEY/` as `train` writes it. Damaged work is redone."""

    def __init__(self, folder: Path) -> None:
        self._cells, self._trainings = folder / "cells", folder / "trainings"
        self._cells.mkdir(parents=True, exist_ok=True)

    def cell(self, key: str) -> dict[str, Any] | None:
        try:
            saved = json.loads((self._cells / f"{key}.json").read_bytes())
            return saved["result"] if saved["format"] == FORMAT else None
        except (OSError, ValueError, LookupError, TypeError):
            return None

    def save_cell(self, key: str, result: dict[str, Any]) -> None:
        text = json.dumps({"format": FORMAT, "result": result})
        write_atomically(self._cells / f"{key}.json", text.encode())

    def training(self, key: str) -> Trained | None:
        folder = self._trainings / key
        try:
            record = checkpoints.read_record(folder)
            checkpoints.read_weights(folder / checkpoints.BEST)
        except UserError:
            return None
        return Trained(record, (folder / checkpoints.BEST).read_bytes(), folder)

    def save_training(self, key: str, files: dict[str, bytes]) -> Trained:
        folder = self._trainings / key
        folder.mkdir(parents=True, exist_ok=True)
        for name in sorted(files, key=lambda name: name == checkpoints.RECORD):
            write_atomically(folder / Path(name).name, files[name])
        return Trained(json.loads(files[checkpoints.RECORD]), files[checkpoints.BEST], folder)
