"""Writing a study's folder. `mecnet.results.study` describes it."""

import contextlib
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mecnet.datafiles.stored import DATA_COPY
from mecnet.errors import UserError
from mecnet.portable import with_relative_paths, without_folders
from mecnet.results.folder import remove_report
from mecnet.results.study import FORMAT, RECORD, RECORD_FILE, TABLES, Study
from mecnet.scenario import Scenario
from mecnet.scenario.writer import SCENARIO, write_scenario
from mecnet.storing import claimed, is_taken, remove_partial, write_atomically, writing
from mecnet.study.latex import latex_table
from mecnet.study.question import lost_by

if TYPE_CHECKING:
    import pandas as pd

FIGURE_FORMATS = ("pdf", "svg", "png")
_OWN_FILE = re.compile(rf"figures/[\w-]+\.(pdf|svg|png)|{DATA_COPY.pattern}")


@contextlib.contextmanager
def study_folder(folder: Path, question: dict[str, Any], overwrite: bool) -> Iterator[None]:
    """Hold a folder that is empty, or whose results this study would all give again."""
    with claimed(folder):
        if (folder / RECORD).exists():
            record = RECORD_FILE.read(folder)
            if not overwrite and (loss := lost_by(with_relative_paths(question, folder), record)):
                raise UserError(
                    f"{folder} holds the {record.get('kind')} {record.get('name')!r}{loss}; "
                    "choose another folder, or ask to overwrite"
                )
            if (folder / SCENARIO).exists() and SCENARIO not in record.get("files", ()):
                raise UserError(f"{folder} holds a {SCENARIO} that no study wrote; move it away")
        elif is_taken(folder):
            raise UserError(f"{folder} is not empty, and holds no study; choose another folder")
        else:
            named = {key: question[key] for key in ("kind", "name")}
            RECORD_FILE.write(folder, {"format": FORMAT, "finished": False, **named})
        for own in (folder, folder / "figures", folder / "cells", *folder.glob("trainings/*")):
            remove_partial(own)
        yield


def would_lose_runs(study: Study, folder: Path) -> bool:
    """Whether the folder's tables hold runs that this study lacks."""
    if not RECORD_FILE.read(folder).get("finished"):
        return False
    then, now = (
        each.runs.groupby([*study.keys, "agent"], dropna=False).size()
        for each in (Study.read(folder), _stored_study(study, folder))
    )
    return bool((now.reindex(then.index, fill_value=0) < then).any())


def write_study(study: Study, scenario: Scenario, folder: Path) -> None:
    from mecnet.viz.figures import study_figures

    stored = _stored_study(study, folder)
    files = {"table.tex": latex_table(stored).encode(), **_scenario_files(scenario, folder)}
    for name in TABLES:
        table = getattr(stored, name)
        files[f"{name}.parquet"] = table.to_parquet(index=False)
        files[f"{name}.csv"] = as_csv(table).encode()
    for number, (name, figure) in enumerate(study_figures(stored).items()):
        stem = name if re.fullmatch(r"[\w-]{1,80}", name) else f"metric-{number}"
        figure.fix_layout()
        for kind in FIGURE_FORMATS:
            files[f"figures/{stem}.{kind}"] = figure.image(kind)
    earlier = RECORD_FILE.read(folder).get("files", [])
    study.record["files"] = stored.record["files"] = sorted(files)
    RECORD_FILE.write(folder, stored.record | {"finished": False, "files": [*earlier, *files]})
    for name in filter(_OWN_FILE.fullmatch, set(earlier) - files.keys()):
        (folder / name).unlink(missing_ok=True)  # it would pass for this result's
    remove_report(folder)
    with writing(folder / "figures"):
        (folder / "figures").mkdir(exist_ok=True)
    for name, data in files.items():
        write_atomically(folder / name, data)
    RECORD_FILE.write(folder, stored.record)


def _scenario_files(scenario: Scenario, folder: Path) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory(prefix="mecnet-") as scratch:
        write_scenario(scenario, Path(scratch, SCENARIO), home=folder)
        return {file.name: file.read_bytes() for file in Path(scratch).iterdir()}


def _stored_study(study: Study, folder: Path) -> Study:
    """Labels, values and tracebacks may hold absolute paths."""
    failures = [{key: without_folders(f[key]) for key in f} for f in study.failures]
    tables = {}
    for name in TABLES:
        table = getattr(study, name)
        texts = table[[*study.keys, "agent"]].select_dtypes(exclude="number")
        tables[name] = table.assign(
            **{
                key: column.map({v: with_relative_paths(v, folder) for v in column.unique()})
                for key, column in texts.items()
                if len(column)
            }
        )
    return Study(with_relative_paths(study.record | {"failures": failures}, folder), tables)


def as_csv(table: pd.DataFrame) -> str:
    """Text that a spreadsheet would take for a formula gets a `'` before it."""

    def inert(value: Any) -> Any:
        return (
            f"'{value}"
            if isinstance(value, str) and re.match(r"\s*[-=+@]|[\t\r]", value)
            else value
        )

    texts = {name: table[name].map(inert) for name in table.select_dtypes(exclude="number")}
    return table.assign(**texts).rename(columns=inert).to_csv(index=False, lineterminator="\n")
