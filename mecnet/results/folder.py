"""The result folder, which appears whole or not at all."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from mecnet.errors import UserError
from mecnet.results.frames import Frames
from mecnet.results.result import SUMMARY, SUMMARY_FILE, TABLES, Result
from mecnet.results.streaming import write_table
from mecnet.results.summary import bin_delay_s
from mecnet.results.tables import Columns, position_columns
from mecnet.scenario.writer import DATA_COPY, write_scenario
from mecnet.storing import PARTIAL
from mecnet.topology import Network

REPORT = "report.html"
REPORT_MARK = '<meta name="generator" content="mecnet">'
_TABLE_FILES = [f"{name}.parquet" for name in TABLES]
_LITTER = (PARTIAL, ".DS_Store")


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
        stage = Path(tempfile.mkdtemp(prefix=PARTIAL, dir=out))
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
    remove_report(out)
    for old in list(out.iterdir()):  # none of an earlier result may pass for the new one's
        if old.name in _TABLE_FILES or DATA_COPY.fullmatch(old.name):
            old.unlink()
    for file in sorted(stage.iterdir(), key=lambda file: file.name == SUMMARY):
        file.replace(out / file.name)
    stage.rmdir()


def is_taken(out: Path) -> bool:
    return any(not path.name.startswith(_LITTER) for path in out.iterdir())


def is_own_report(path: Path) -> bool:
    """Whether this is a folder's report as mecnet wrote it, which can always be made again."""
    if path.name != REPORT or not path.is_file():
        return False
    with path.open("rb") as file:
        return REPORT_MARK.encode() in file.read(200)


def remove_report(folder: Path) -> None:
    """Before new results go in, for which an old report must not pass."""
    if is_own_report(folder / REPORT):
        (folder / REPORT).unlink()


def write_result(
    folder: Path,
    result: Result,
    networks: Sequence[Network],
    delay_counts: np.ndarray,
    frames: Frames,
) -> None:
    """Write all but the streamed tables."""
    write_scenario(result.scenario, folder / "scenario.yaml")
    write_table(folder / "positions.parquet", position_columns(networks))
    write_table(folder / "runs.parquet", result.per_run)
    write_table(folder / "frames.parquet", frames.columns())
    write_table(folder / "delays.parquet", _delay_columns(delay_counts))
    SUMMARY_FILE.write(folder, result.summary)


def _delay_columns(counts: np.ndarray) -> Columns:
    bins = np.flatnonzero(counts)
    from_s, to_s = bin_delay_s(np.array([bins, bins + 1]))
    return {"from_s": from_s, "to_s": to_s, "completed": counts[bins]}
