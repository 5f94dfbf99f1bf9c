"""The code that results depend on: mecnet's own, installed agents', and users' files."""

import ast
import hashlib
import importlib.util
from collections.abc import Iterable, Iterator
from pathlib import Path

from mecnet.errors import UserError
from mecnet.origins import OWN_PACKAGES

MAX_MEGABYTES = 200
_PRESENTATION = ("cli", "viz")  # no result depends on these


def package_digest(*names: str) -> str:
    """Of the Python files of top-level packages or modules, wherever they are installed."""
    digest = hashlib.sha256()
    for spec in filter(None, map(importlib.util.find_spec, names)):
        folders = [Path(folder) for folder in spec.submodule_search_locations or ()]
        files = [
            file
            for folder in folders
            for file in sorted(folder.rglob("[!.]*.py"), key=Path.as_posix)
            if spec.name != "mecnet" or file.relative_to(folder).parts[0] not in _PRESENTATION
        ]
        for file in files or [Path(str(spec.origin))] * spec.has_location:
            digest.update(hashlib.sha256(file.read_bytes()).digest())
    return digest.hexdigest()


def gather(starts: Iterable[tuple[Path, Path]]) -> dict[str, bytes]:
    """Each file, and all that it imports from the folder given with it, by absolute path."""
    files: dict[str, bytes] = {}
    waiting, size = list(starts), 0
    while waiting:
        file, folder = waiting.pop()
        if str(file) in files:
            continue
        try:
            size += file.stat().st_size
            if size > MAX_MEGABYTES * 10**6:
                raise UserError(f"{file}: files for workers exceed the limit of {MAX_MEGABYTES} MB")
            files[str(file)] = file.read_bytes()
        except OSError as error:
            raise UserError(f"cannot read {file}: {error.strerror}") from None
        if file.suffix == ".py":
            waiting += [(each, folder) for each in _imported(file, files[str(file)], folder)]
    return dict(sorted(files.items()))


def _imported(file: Path, source: bytes, folder: Path) -> Iterator[Path]:
    """Imports count wherever they stand, and so does `import_module("name")`."""
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):  # loading it will say so, if it is ever loaded
        return
    for node in nodes:
        base, names = folder, []
        match node:
            case ast.Import(aliases):
                names = [alias.name for alias in aliases]
            case ast.ImportFrom(module, aliases, level):
                base = file.parents[min(level, len(file.parents)) - 1] if level else folder
                names = [f"{module or ''}.{alias.name}" for alias in aliases]
            case ast.Call(
                ast.Name("import_module" | "__import__") | ast.Attribute(_, "import_module"),
                [ast.Constant(str(name)), *_],
            ):
                names = [name]
        for name in names:
            if name.partition(".")[0] not in OWN_PACKAGES:
                yield from _along(base, name)


def _along(folder: Path, dotted: str) -> Iterator[Path]:
    for part in filter(None, dotted.split(".")):
        yield from filter(Path.is_file, (folder / f"{part}.py", folder / part / "__init__.py"))
        folder /= part
