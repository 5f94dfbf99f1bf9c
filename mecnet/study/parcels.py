"""Sending scenarios and agents, with the users' files that they need, to any process."""

import contextlib
import importlib
import io
import itertools
import os
import pickle
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path, PurePath
from types import ModuleType
from typing import Any, NamedTuple

import cloudpickle  # type: ignore[import-untyped]

from mecnet.origins import OWN_PACKAGES, is_library
from mecnet.sources import digest_of, gather
from mecnet.study.fingerprint import Fingerprint, has_no_import


class Parcel(NamedTuple):
    key: str  # changes with the value, and with any of the files
    data: bytes
    files: dict[str, bytes]  # by absolute path
    folders: tuple[str, ...]  # that the files import from
    has_users_code: bool


def pack(value: Any, files: Iterable[Path] = ()) -> Parcel:
    """Take along `files`, the users' modules that `value` comes from, and all that those import."""
    fingerprint = Fingerprint(value)
    own = [module for module in fingerprint.modules if _is_users(module)]
    starts = [(file, file.parent) for file in files] + [s for each in own for s in _starts(each)]
    contents = gather(starts)
    folders = tuple(sorted({str(folder) for file, folder in starts if file.suffix == ".py"}))
    data = io.BytesIO()
    with contextlib.ExitStack() as stack:
        for module in filter(has_no_import, own):
            cloudpickle.register_pickle_by_value(module)
            stack.callback(cloudpickle.unregister_pickle_by_value, module)
        (_Packer(data, contents) if contents else cloudpickle.Pickler(data)).dump(value)
    packages = {module.__name__.partition(".")[0] for module in fingerprint.modules}
    foreign = own or packages - {*OWN_PACKAGES, *sys.stdlib_module_names, "numpy"}
    key = fingerprint.digest + digest_of(contents.values())
    return Parcel(key, data.getvalue(), contents, folders, bool(contents or foreign))


def _is_users(module: ModuleType) -> bool:
    """A script's own text does not count: its classes travel whole, and its other lines change."""
    file, package = getattr(module, "__file__", None), module.__name__.partition(".")[0]
    return bool(file) and package not in (*OWN_PACKAGES, "__main__") and not is_library(str(file))


def _starts(module: ModuleType) -> list[tuple[Path, Path]]:
    """The module's file and those of the packages above it, with the folder that holds them."""
    file = Path(str(module.__file__)).absolute()
    depth = module.__name__.count(".") + (file.name == "__init__.py")
    above = (parent / "__init__.py" for parent in file.parents[:depth])
    return [(each, file.parents[depth]) for each in (file, *filter(Path.is_file, above))]


class _Packer(cloudpickle.Pickler):
    """Marks each mention of one of the files, alone or as `file.py:Class`."""

    def __init__(self, data: io.BytesIO, files: Collection[str]) -> None:
        super().__init__(data)
        self._files = files

    def persistent_id(self, value: Any) -> bytes | None:
        if isinstance(value, str | PurePath):
            text = str(value)
            if text in self._files or text.rpartition(":")[0] in self._files:
                return pickle.dumps(value)
        return None


class _Unpacker(pickle.Unpickler):
    def __init__(self, data: bytes, moved: Callable[[str], str]) -> None:
        super().__init__(io.BytesIO(data))
        self._moved = moved

    def persistent_load(self, mention: bytes) -> Any:
        value = pickle.loads(mention)
        return type(value)(self._moved(str(value)))


@contextlib.contextmanager
def isolated(files: Collection[str], folders: Collection[str]) -> Iterator[None]:
    """Import `files` afresh and forget them after, so that two agents can each have a `util.py`."""

    def take_out() -> dict[str, ModuleType]:
        names = [
            name
            for name, module in list(sys.modules.items())
            if name != "__main__"
            and isinstance(module, ModuleType)
            and (vars(module).get("__file__") in files or name in packages)
        ]
        return {name: sys.modules.pop(name) for name in names}

    # A folder without an __init__.py is a package that has no file.
    packages = {
        Path(file).relative_to(folder).parts[0]
        for file in files
        for folder in folders
        if Path(file).parent.is_relative_to(folder) and Path(file).parent != Path(folder)
    }
    packages = {name for name in packages if not getattr(sys.modules.get(name), "__file__", None)}
    path, before = sys.path.copy(), take_out() if files else {}
    libraries = [entry for entry in path if is_library(entry)]
    if folders:
        # A script's own folder comes before the libraries, and a plug-in's after them.
        leading = itertools.takewhile(lambda entry: not is_library(entry), path)
        first = [entry for entry in leading if entry in folders]
        sys.path[:] = dict.fromkeys([*first, *libraries, *folders, *path])
        importlib.invalidate_caches()
    try:
        yield
    finally:
        if files:
            take_out()
        sys.modules.update(before)
        sys.path[:] = path


def apart(files: Collection[Path]) -> contextlib.AbstractContextManager[None]:
    """`isolated`, for loading users' files here."""
    return isolated(gather((file, file.parent) for file in files), [str(f.parent) for f in files])


class Desk:
    """Where a worker opens parcels. Files are used in place if they are there and the same.

    Otherwise, as on another machine or after an edit, copies are used, laid out as they were.
    """

    def __init__(self, scratch: Path) -> None:
        self._scratch, self._root = scratch, ""
        self._laid_out: object = None
        self._isolation = contextlib.ExitStack()

    def open(self, parcels: Collection[Parcel], working_folder: str) -> list[Any]:
        files = {path: data for parcel in parcels for path, data in parcel.files.items()}
        in_place = all(_holds(Path(path), data) for path, data in files.items())
        if (files, in_place) != self._laid_out:
            self._isolation.close()
            self._laid_out = None
            self._root = "" if in_place else str(self._scratch / digest_of(files.values())[:16])
            if not in_place:
                Path(self._moved(working_folder)).mkdir(parents=True, exist_ok=True)
                for path, data in files.items():
                    Path(self._moved(path)).parent.mkdir(parents=True, exist_ok=True)
                    Path(self._moved(path)).write_bytes(data)
            with contextlib.suppress(OSError):
                os.chdir(self._moved(working_folder))
            folders = [self._moved(folder) for parcel in parcels for folder in parcel.folders]
            self._isolation.enter_context(isolated(set(map(self._moved, files)), folders))
            self._laid_out = files, in_place
        return [_Unpacker(parcel.data, self._moved).load() for parcel in parcels]

    def original(self, text: str) -> str:
        """`text`, naming the user's files rather than the copies."""
        return text.replace(self._root, "") if self._root else text

    def _moved(self, path: str) -> str:
        return self._root + os.path.splitdrive(path)[1] if self._root else path


def _holds(path: Path, data: bytes) -> bool:
    try:
        return path.read_bytes() == data
    except OSError:
        return False
