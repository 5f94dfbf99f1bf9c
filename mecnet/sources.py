"""The code that results depend on: mecnet's own, its libraries', and the user's."""

import ast
import contextlib
import functools
import hashlib
import importlib.metadata
import importlib.util
import inspect
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import CodeType
from typing import Any

from mecnet.errors import UserError
from mecnet.origins import OWN_PACKAGES, is_library

MAX_MEGABYTES = 200
_PRESENTATION = ("cli", "viz")  # no result depends on these
# Whose versions can change a cell. Data files are read before, and count by what they hold.
_COMPUTING = ("llvmlite", "numba", "numpy", "pyproj", "scipy", "simpy", "torch")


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


def installed_software() -> dict[str, str]:
    """A digest of mecnet's own code, and the versions of what it computes with."""
    versions = {"mecnet": package_digest(*OWN_PACKAGES), "python": sysconfig.get_python_version()}
    for name in _COMPUTING:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            versions[name] = importlib.metadata.version(name)
    return versions


def code_digest(definition: Any) -> str | None:
    """Of a user's class or function: its file, its bases' files, and the user's modules that those
    import. For a notebook's, of its code. None if it is all mecnet's own.
    """
    parts, starts = [], []
    for each in getattr(definition, "__mro__", [definition]):
        package = each.__module__.partition(".")[0]
        file = getattr(sys.modules.get(each.__module__), "__file__", None)
        if package in OWN_PACKAGES or package in sys.stdlib_module_names:
            continue
        if not (file and Path(file).is_file()):
            members = vars(each) if isinstance(each, type) else {"": each}
            parts += [repr(_essence(each)).encode() for each in _code_and_constants(members)]
        elif is_library(file):
            parts.append(Path(file).read_bytes())
        else:
            starts.append((Path(file).absolute(), Path(file).absolute().parent))
    if starts:
        on_path = [Path(entry).absolute() for entry in sys.path if not is_library(entry)]
        parts += sorted(set(_as_loaded(gather(starts, on_path)).values()))
    return digest_of(parts)[:16] if parts else None


def digest_of(contents: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(data).digest() for data in contents)).hexdigest()


def _as_loaded(files: dict[str, bytes]) -> dict[str, bytes]:
    """Python runs an imported module until it is reloaded, whatever becomes of its file."""
    for module in list(sys.modules.values()):
        spec = getattr(module, "__dict__", {}).get("__spec__")
        if isinstance(spec, ModuleSpec) and spec.origin in files:  # a reload makes a new spec
            files[spec.origin] = vars(spec).setdefault("mecnet_source", files[spec.origin])
    return files


def _code_and_constants(members: Mapping[str, Any]) -> Iterator[Any]:
    for name, member in members.items():
        if inspect.isfunction(member):
            yield member.__code__
            used = (member.__globals__.get(each) for each in member.__code__.co_names)
            yield from (each for each in used if isinstance(each, int | float | str))
        elif isinstance(member, int | float | str) and not name.startswith("__"):
            yield member


def _essence(code: Any) -> Any:
    if isinstance(code, CodeType):
        return code.co_code, code.co_names, [_essence(each) for each in code.co_consts]
    return sorted(map(repr, code)) if isinstance(code, frozenset) else code


def gather(starts: Iterable[tuple[Path, Path]], on_path: Sequence[Path] = ()) -> dict[str, bytes]:
    """Each file, and all that it imports from the folder given with it, by absolute path.

    What is not in that folder is sought `on_path`.
    """
    files: dict[str, bytes] = {}
    waiting, size = list(starts), 0
    while waiting:
        file, folder = waiting.pop()
        if str(file) in files:
            continue
        try:
            size += file.stat().st_size
            if size > MAX_MEGABYTES * 10**6:
                raise UserError(
                    f"{file}: your code and its files exceed the limit of {MAX_MEGABYTES} MB"
                )
            files[str(file)] = file.read_bytes()
        except OSError as error:
            raise UserError(f"cannot read {file}: {error.strerror}") from None
        if file.suffix == ".py":
            for level, name in _imports(files[str(file)]):
                base = file.parents[min(level, len(file.parents)) - 1] if level else folder
                found = (list(_along(each, name)) for each in (base, *(() if level else on_path)))
                waiting += [(each, folder) for each in next(filter(None, found), [])]
    return dict(sorted(files.items()))


@functools.lru_cache(maxsize=256)
def _imports(source: bytes) -> list[tuple[int, str]]:
    """Levels and names. Imports count wherever they stand, and so does `import_module("name")`."""
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except SyntaxError, ValueError:  # loading it will say so, if it is ever loaded
        return []
    found = []
    for node in nodes:
        match node:
            case ast.Import(aliases):
                found += [(0, alias.name) for alias in aliases]
            case ast.ImportFrom(module, aliases, level):
                found += [(level, f"{module or ''}.{alias.name}") for alias in aliases]
            case ast.Call(
                ast.Name("import_module" | "__import__") | ast.Attribute(_, "import_module"),
                [ast.Constant(str(name)), *_],
            ):
                found.append((0, name))
    return [(level, name) for level, name in found if name.partition(".")[0] not in OWN_PACKAGES]


def _along(folder: Path, dotted: str) -> Iterator[Path]:
    for part in filter(None, dotted.split(".")):
        yield from filter(Path.is_file, (folder / f"{part}.py", folder / part / "__init__.py"))
        folder /= part
