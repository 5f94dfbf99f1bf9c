"""Users' own code: loading it by name, and giving it settings."""

import annotationlib
import functools
import hashlib
import importlib
import inspect
import re
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from mecnet.errors import AgentError, UserError, suggest
from mecnet.scenario.nodes import Node
from mecnet.scenario.strict import FrozenDict, Strict, validate

_PLUGIN_PREFIX = "mecnet_plugin_"


def _by_name(code: Any) -> Any:
    return f"{code.__module__}:{code.__qualname__}" if hasattr(code, "__qualname__") else code


# In Python, a class or a function may stand where a file has `module:Name`.
Reference = Annotated[str, BeforeValidator(_by_name)]
Keywords = Annotated[dict[str, Any], AfterValidator(FrozenDict)]


class Settings(Strict):
    """Subclass this as `Settings` inside an agent or a model, with pydantic fields."""


class Configurable:
    """Takes its nested `Settings` as keyword arguments, or from a scenario."""

    Settings: Any = Settings

    def __init__(self, **settings: Any) -> None:
        self.settings = validate(self.Settings, Node.of(settings, type(self).__name__))

    @functools.cached_property
    def settings(self) -> Any:
        """The defaults, for a subclass whose own `__init__` sets none."""
        return validate(self.Settings, Node({}, type(self).__name__))


def file_of(reference: str) -> Path | None:
    """The file of `file.py:Name`."""
    source = reference.rpartition(":")[0]
    return Path(source) if source.endswith(".py") else None


def split_weights(name: str) -> tuple[str | None, str]:
    """The two parts of `file.py:Class@folder`; of any other name, None and the name."""
    match = re.fullmatch(r"(.+?:[^\W\d][\w.<>]*)@(.+)", name)
    return (match[1], match[2]) if match else (None, name)


def map_paths(name: str, change: Callable[[str], str]) -> str:
    """`change` the paths in the name of an agent, a model or a process."""
    learner, rest = split_weights(name)
    if learner:
        return f"{map_paths(learner, change)}@{change(rest)}"
    return change(name) if ".py:" in name or "/" in name or Path(name).is_absolute() else name


def is_plugin(module: str) -> bool:
    """Whether a module was loaded as `file.py:Name`."""
    return module.startswith(_PLUGIN_PREFIX)


def find_member(
    reference: str, noun: str, fits: Callable[[Any], bool], mistake: type[UserError]
) -> Any:
    """What `file.py:Name` or `module:Name` means. If nothing, names that `fit` are suggested."""
    source, _, member = reference.rpartition(":")
    path = file_of(reference)
    module = _run_file(path, mistake) if path else _import(source, mistake)
    if not hasattr(module, member):
        own = [key for key, value in vars(module).items() if fits(value)]
        hint = suggest(member, own) if own else "it defines none that would do"
        raise mistake(f"{source} has no {noun} {member!r}; {hint}")
    return getattr(module, member)


def signature_of(code: Callable[..., Any]) -> inspect.Signature:
    """Its annotations may name what only a type checker imports."""
    return inspect.signature(code, annotation_format=annotationlib.Format.FORWARDREF)


def refuse_while_loading() -> None:
    """A script that defines a plug-in and runs it would run again whenever that is loaded."""
    for frame, _ in traceback.walk_stack(None):
        loading = is_plugin(frame.f_globals.get("__name__", ""))
        if loading and frame.f_code.co_name == "<module>":
            raise AgentError(
                "this file starts a simulation while it is being loaded; "
                'put that part under `if __name__ == "__main__":`'
            )


def _import(name: str, mistake: type[UserError]) -> ModuleType:
    try:
        return importlib.import_module(name)
    except (ModuleNotFoundError, TypeError) as error:
        raise mistake(f"cannot import {name}: {error}; for a file, write path.py:Class") from None


def _run_file(path: Path, mistake: type[UserError]) -> ModuleType:
    path = path.expanduser().absolute()
    if not path.is_file():
        raise mistake(f"no such file: {path}")
    source = path.read_bytes()
    # Named by content, so that a notebook picks up an edit, and `random.py` shadows nothing.
    name = _PLUGIN_PREFIX + hashlib.sha256(bytes(path) + source).hexdigest()[:16]
    if name not in sys.modules:
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        if str(path.parent) not in sys.path:
            sys.path.append(str(path.parent))  # for the modules beside it; last, to shadow nothing
        try:
            exec(compile(source, path, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
