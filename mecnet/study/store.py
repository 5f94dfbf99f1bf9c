"""Finished work on disk, by key. Each piece appears whole or not at all."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from mecnet.control import checkpoints
from mecnet.errors import UserError
from mecnet.results.study import FORMAT
from mecnet.scenario import Scenario
from mecnet.scenario.writer import SCENARIO, write_scenario
from mecnet.storing import write_atomically, writing

_OUTDATED = "outdated"


class Trained(NamedTuple):
    record: dict[str, Any]
    weights: bytes
    folder: Path


class Store:
    """`cells/KEY.json`, and `trainings/KEY/` as `train` writes it. Damaged work is redone."""

    def __init__(self, folder: Path) -> None:
        self._cells, self._trainings = folder / "cells", folder / "trainings"
        with writing(self._cells):
            self._cells.mkdir(parents=True, exist_ok=True)

    def forget(self, key: str) -> None:
        """Lest old work pass for the new if that is interrupted. Weights stay until replaced."""
        (self._cells / f"{key}.json").unlink(missing_ok=True)
        if (self._trainings / key).is_dir():
            write_atomically(self._trainings / key / _OUTDATED, b"")

    def cell(self, key: str) -> dict[str, Any] | None:
        try:
            saved = json.loads((self._cells / f"{key}.json").read_bytes())
            return saved["result"] if saved["format"] == FORMAT else None
        except OSError, ValueError, LookupError, TypeError:
            return None

    def save_cell(self, key: str, result: dict[str, Any]) -> None:
        text = json.dumps({"format": FORMAT, "result": result})
        write_atomically(self._cells / f"{key}.json", text.encode())

    def training(self, key: str) -> Trained | None:
        folder = self._trainings / key
        if (folder / _OUTDATED).exists():
            return None
        try:
            record = checkpoints.read_record(folder)
            checkpoints.read_weights(folder / checkpoints.BEST)
        except UserError:
            return None
        return Trained(record, (folder / checkpoints.BEST).read_bytes(), folder)

    def save_training(self, key: str, files: dict[str, bytes], scenario: Scenario) -> Trained:
        folder, record = self._trainings / key, json.loads(files[checkpoints.RECORD])
        with writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
        for name in files.keys() - {checkpoints.RECORD}:
            write_atomically(folder / Path(name).name, files[name])
        write_scenario(scenario, folder / SCENARIO)
        checkpoints.write_record(folder, record)
        (folder / _OUTDATED).unlink(missing_ok=True)
        return Trained(record, files[checkpoints.BEST], folder)
