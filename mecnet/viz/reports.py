"""`mecnet.report`: one page for a folder of results."""

import os
from collections.abc import Callable
from pathlib import Path

from mecnet.control.checkpoints import RECORD as TRAINING
from mecnet.errors import UserError
from mecnet.results.folder import REPORT, is_own_report
from mecnet.results.result import SUMMARY
from mecnet.results.study import RECORD as STUDY
from mecnet.viz.run_page import run_page
from mecnet.viz.saving import free_path, save
from mecnet.viz.study_page import study_page
from mecnet.viz.training_page import training_page

# By the file that marks each kind of folder.
_PAGES: dict[str, Callable[[Path], str]] = {
    STUDY: study_page,
    SUMMARY: run_page,
    TRAINING: training_page,
}


def report(
    folder: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    *,
    overwrite: bool = False,
) -> Path:
    """Write one HTML page, which works offline, and return its path.

    `folder` is the `out` of a run, a comparison, a sweep or a training. The page is `report.html`
    in it by default, where it replaces an earlier report.
    """
    if not isinstance(folder, str | os.PathLike):
        raise UserError(f"report: expected the folder given as `out`, got {folder!r:.60}")
    home = Path(os.path.abspath(Path(folder).expanduser()))  # noqa: PTH100 (`..` has no name)
    marks = [mark for mark in _PAGES if os.path.isfile(home / mark)]  # noqa: PTH113
    if not marks:
        problem = "holds no finished result" if os.path.isdir(home) else "is not a folder"  # noqa: PTH112
        raise UserError(f"{folder} {problem}; expected the --out of run, compare, sweep or train")
    if out is None:
        out, overwrite = home / REPORT, overwrite or is_own_report(home / REPORT)
    path = free_path(out, (".html",), overwrite)
    return save(path, _PAGES[marks[0]](home).encode())
