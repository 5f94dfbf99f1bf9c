"""Writing a study's folder. `mecnet.results.study` describes it."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mecnet.errors import UserError
from mecnet.results.folder import is_taken, remove_report
from mecnet.results.study import FORMAT, RECORD, RECORD_FILE, TABLES, Study
from mecnet.storing import write_atomically
from mecnet.study.latex import latex_table

if TYPE_CHECKING:
    import pandas as pd

FIGURE_FORMATS = ("pdf", "svg", "png")
_OWN_FILE = re.compile(r"figures/[\w-]+\.(pdf|svg|png)")


def claim(folder: Path, kind: str, name: str, overwrite: bool) -> None:
    """Take a folder that is empty, or that holds this same study."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if (folder / RECORD).exists():
            record = RECORD_FILE.read(folder)
            if not overwrite and (record.get("kind"), record.get("name")) != (kind, name):
                raise UserError(
                    f"{folder} holds the {record.get('kind')} {record.get('name')!r}; "
                    "choose another folder, or ask to overwrite"
                )
        elif is_taken(folder):
            raise UserError(f"{folder} is not empty, and holds no study; choose another folder")
        else:
            RECORD_FILE.write(
                folder, {"format": FORMAT, "finished": False, "kind": kind, "name": name}
            )
    except OSError as error:
        raise UserError(f"cannot use {folder} as a study's folder: {error.strerror}") from None


def write_study(study: Study, folder: Path) -> None:
    from mecnet.viz.figures import study_figures

    files = {"table.tex": latex_table(study).encode()}
    for name in TABLES:
        table = getattr(study, name)
        files[f"{name}.parquet"] = table.to_parquet(index=False)
        files[f"{name}.csv"] = as_csv(table).encode()
    for number, (name, figure) in enumerate(study_figures(study).items()):
        stem = name if re.fullmatch(r"[\w-]{1,80}", name) else f"metric-{number}"
        figure.fix_layout()
        for kind in FIGURE_FORMATS:
            files[f"figures/{stem}.{kind}"] = figure.image(kind)
    earlier = RECORD_FILE.read(folder).get("files", [])
    study.record["files"] = sorted(files)
    RECORD_FILE.write(folder, study.record | {"finished": False, "files": [*earlier, *files]})
    for name in filter(_OWN_FILE.fullmatch, set(earlier) - files.keys()):
        (folder / name).unlink(missing_ok=True)  # it would pass for this result's
    remove_report(folder)
    (folder / "figures").mkdir(exist_ok=True)
    for name, data in files.items():
        write_atomically(folder / name, data)
    RECORD_FILE.write(folder, study.record)


def as_csv(table: "pd.DataFrame") -> str:
    """Text that a spreadsheet would take for a formula gets a `'` before it."""

    def inert(value: Any) -> Any:
        return (
            f"'{value}"
            if isinstance(value, str) and re.match(r"\s*[-=+@]|[\t\r]", value)
            else value
        )

    texts = {name: table[name].map(inert) for name in table.select_dtypes(exclude="number")}
    return table.assign(**texts).rename(columns=inert).to_csv(index=False, lineterminator="\n")
