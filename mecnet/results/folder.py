"""The result folder, which appears whole or not at all."""

import contextlib
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from mecnet.control.checkpoints import RECORD as TRAINING
from mecnet.datafiles.stored import DATA_COPY
from mecnet.errors import UserError
from mecnet.results.frames import Frames
from mecnet.results.result import SUMMARY, SUMMARY_FILE, TABLES, Result
from mecnet.results.streaming import write_table
from mecnet.results.study import RECORD as STUDY
from mecnet.results.summary import bin_delay_s
from mecnet.results.tables import Columns, position_columns
from mecnet.scenario.writer import SCENARIO, write_scenario
from mecnet.storing import PARTIAL, claimed, is_taken, remove_partial, writing
from mecnet.topology import Network

REPORT = "report.html"
REPORT_MARK = '<meta name="generator" content="mecnet">'
_TABLE_FILES = [f"{name}.parquet" for name in TABLES]
_OTHER_KINDS = {STUDY: "a comparison or a sweep", TRAINING: "a training"}


@contextlib.contextmanager
def staged(out: Path, overwrite: bool) -> Iterator[Path]:
    """A hidden folder whose files move to `out` if the block ends well, the summary last."""
    with claimed(out):
        _require_free(out, overwrite)
        remove_partial(out)
        with writing(out):
            stage = Path(tempfile.mkdtemp(prefix=PARTIAL, dir=out))
        try:
            yield stage
        except BaseException:
            shutil.rmtree(stage)
            raise
        if not overwrite and any(map(_is_of_a_result, out.iterdir())):
            kept = stage.rename(out / stage.name.replace(PARTIAL, "result-"))
            raise UserError(f"something else wrote to {out} meanwhile; this result is in {kept}")
        (out / SUMMARY).unlink(missing_ok=True)
        remove_report(out)
        for old in sorted(filter(_is_of_a_result, out.iterdir()), key=_order_of_moving)[::-1]:
            old.unlink()  # none may pass for the new one's
        # After a kill in between, no `SCENARIO` is there without the runs that mark it as ours.
        for file in sorted(stage.iterdir(), key=_order_of_moving):
            file.replace(out / file.name)
        stage.rmdir()


def _require_free(out: Path, overwrite: bool) -> None:
    for mark, kind in _OTHER_KINDS.items():
        if (out / mark).exists():
            raise UserError(
                f"{out} holds {kind}, which a run never replaces; choose another folder"
            )
    if not overwrite and is_taken(out):
        raise UserError(f"{out} is not empty; choose another folder, or ask to overwrite")
    if (out / SCENARIO).exists() and not (out / "runs.parquet").exists():
        raise UserError(f"{out} holds a {SCENARIO} that no run wrote; choose another folder")


def _order_of_moving(path: Path) -> tuple[bool, bool]:
    return path.name == SUMMARY, path.name == SCENARIO


def _is_of_a_result(path: Path) -> bool:
    return path.name in (SUMMARY, SCENARIO, *_TABLE_FILES) or bool(DATA_COPY.fullmatch(path.name))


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
    """Write all but the streamed tables, into the folder that `staged` gave."""
    write_scenario(result.scenario, folder / SCENARIO, home=folder.parent)
    write_table(folder / "positions.parquet", position_columns(networks))
    write_table(folder / "runs.parquet", result.per_run)
    write_table(folder / "frames.parquet", frames.columns())
    write_table(folder / "delays.parquet", _delay_columns(delay_counts))
    SUMMARY_FILE.write(folder, result.summary)


def _delay_columns(counts: np.ndarray) -> Columns:
    bins = np.flatnonzero(counts)
    from_s, to_s = bin_delay_s(np.array([bins, bins + 1]))
    return {"from_s": from_s, "to_s": to_s, "completed": counts[bins]}
