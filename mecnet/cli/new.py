"""`mecnet new`."""

import contextlib
import importlib.resources
import keyword
import re
import sys
from pathlib import Path
from typing import Annotated

import typer

from mecnet.errors import UserError

app = typer.Typer(help="Write a file to start from.", no_args_is_help=True)

_SCHEMA = "mecnet.schema.json"


@app.command("agent")
def agent(name: Annotated[str, typer.Argument(metavar="NAME", help="Such as my-agent.")]) -> None:
    """Write a working agent to edit."""
    stem = name.removesuffix(".py").replace("-", "_")
    class_name = "".join(word[:1].upper() + word[1:] for word in stem.split("_"))
    if not re.fullmatch(r"[A-Za-z]\w*", stem, re.ASCII) or keyword.iskeyword(class_name):
        raise UserError(
            f"expected a name of letters, digits, - and _, such as my-agent; got {name!r}"
        )
    if stem == "mecnet" or stem in sys.stdlib_module_names:
        raise UserError(f"{stem}.py would hide the Python module {stem}; choose another name")
    path = Path(f"{stem}.py")
    _write(path, _template("agent.py.txt").format(file=path, name=class_name))
    print(f"Wrote {path}. Try it with:\n\n    mecnet check eh-mec --agent {path}:{class_name}")


@app.command("scenario")
def scenario(name: Annotated[str, typer.Argument(metavar="NAME", help="Such as campus.")]) -> None:
    """Write a working scenario to edit, and a schema with which editors complete it."""
    stem = re.sub(r"\.ya?ml$", "", name)
    if not re.fullmatch(r"\w[\w.-]*", stem):
        raise UserError(
            f"expected a name of letters, digits, - and _, such as campus; got {name!r}"
        )
    path = Path(name if stem != name else f"{name}.yaml")
    _write(path, _template("scenario.yaml"))
    with contextlib.suppress(FileExistsError), Path(_SCHEMA).open("xb") as file:
        file.write(importlib.resources.files("mecnet_scenarios").joinpath(_SCHEMA).read_bytes())
    print(f"Wrote {path}. Try it with:\n\n    mecnet run {path} --runs 10")


def _template(name: str) -> str:
    return importlib.resources.files("mecnet.cli").joinpath("templates", name).read_text("utf-8")


def _write(path: Path, text: str) -> None:
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise UserError(f"{path} exists already; choose another name") from None
