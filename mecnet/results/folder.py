"""The result folder, which appears whole or not at all."""

import contextlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from mecnet.errors import UserError
from mecnet.results.result import SUMMARY, TABLES, Result
from mecnet.results.tables import position_columns, write_table
from mecnet.scenario.writer import PLACE_FILE, write_scenario
from mecnet.topology import Network

_PARTIAL = ".partial-"
_TABLE_FILES = [f"{name}.parquet" for name in TABLES]
_LITTER = (_PARTIAL, ".DS_Store")


@contextlib.contextmanager
def staged(out: Path, overwrite: bool) -> Iterator[Path]:
    """A hidden folder whose files move to `out` if the block ends well, the summary last."""
    created = not os.path.lexists(out)
    try:
        out.mkdir(parents=True, exist_ok=True)
        if not overwrite and is_taken(out):
            raise UserError(f"{out} is not empty; choose another folder, or ask to overwrite")
        if (out / "scenario.yaml").exists() and not (out / "runs.parquet").exists():
            raise UserError(f"{out} holds a scenario.yaml that no run wrote; choose another folder")
        stage = Path(tempfile.mkdtemp(prefix=_PARTIAL, dir=out))
    except OSError as error:
        raise UserError(f"cannot use {out} as a result folder: {error.strerror}") from None
    try:
        yield stage
    except BaseException:
        shutil.rmtree(stage)
        if created:
            with contextlib.suppress(OSError):
                out.rmdir()
        raise
    if not overwrite and is_taken(out):
        raise UserError(f"something else wrote to {out} meanwhile; this result is in {stage}")
    (out / SUMMARY).unlink(missing_ok=True)
    for old in list(out.iterdir()):  # none of an earlier result may pass for the new one's
        if old.name in _TABLE_FILES or PLACE_FILE.fullmatch(old.name):
            old.unlink()
    for file in sorted(stage.iterdir(), key=lambda file: file.name == SUMMARY):
        file.replace(out / file.name)
    stage.rmdir()


def is_taken(out: Path) -> bool:
    return any(not path.name.startswith(_LITTER) for path in out.iterdir())


def write_result(folder: Path, result: Result, network: Network) -> None:
    """Write all but the streamed tables."""
    write_scenario(result.scenario, folder / "scenario.yaml")
    write_table(folder / "positions.parquet", position_columns(network))
    write_table(folder / "runs.parquet", result.per_run)
    text = json.dumps(result.summary, indent=2, allow_nan=False)
    (folder / SUMMARY).write_text(text + "\n", encoding="utf-8")
