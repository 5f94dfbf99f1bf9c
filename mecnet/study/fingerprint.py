"""A digest of any object that is the same in another Python session, unless the object changed.

A pickle will not do: that of a notebook's class holds a random number and the cell's file name.
"""

import hashlib
import io
import sys
import types
from typing import Any

import cloudpickle  # type: ignore[import-untyped]
from numba.core.dispatcher import Dispatcher
from pydantic import BaseModel

from mecnet.scenario.nodes import Node

_BOOKKEEPING = (
    "__dict__",
    "__weakref__",
    "__firstlineno__",
    "__slotnames__",
    "_abc_impl",
    "__annotate_func__",
    "__annotations_cache__",
)


def has_no_import(module: types.ModuleType | None) -> bool:
    """Whether another process could not import it: a script, a notebook, or a `file.py:Class`."""
    return module is None or module.__name__ == "__main__" or not getattr(module, "__spec__", None)


class Fingerprint(cloudpickle.Pickler):
    """`digest`, and the `modules` that the object's classes and functions come from or use."""

    def __init__(self, value: Any) -> None:
        file = io.BytesIO()
        super().__init__(file, protocol=5)
        self.modules: set[types.ModuleType] = set()
        self._seen: dict[int, tuple[int, Any]] = {}
        self.dump(value)
        self.digest = hashlib.sha256(file.getbuffer()).hexdigest()

    def persistent_id(self, value: Any) -> Any:
        """What stands for `value`, or None to pickle it as usual."""
        if isinstance(value, str):  # pickle tells equal strings apart by their addresses
            return value.encode(errors="surrogatepass") if type(value) is str else None
        if value is None or isinstance(value, int | float | bytes | list | dict):
            return None
        if isinstance(value, Node):  # where a value was written changes nothing
            return 0
        if isinstance(value, set | frozenset):
            return sorted(value, key=repr)
        if isinstance(value, BaseModel):
            fields = {name: getattr(value, name) for name in type(value).model_fields}
            return type(value), fields, value.__pydantic_private__
        if isinstance(value, types.ModuleType):
            self.modules.add(value)
            return value.__name__
        if isinstance(value, types.CodeType):
            return value.co_code, value.co_consts, value.co_names, value.co_varnames
        if isinstance(value, Dispatcher):
            return [value.py_func]
        if isinstance(value, type | types.FunctionType):
            return self._definition(value)
        return None

    def _definition(self, value: Any) -> Any:
        if id(value) in self._seen:
            return self._seen[id(value)][0]
        self._seen[id(value)] = len(self._seen), value
        module = sys.modules.get(value.__module__)
        self.modules |= {module} if module else set()
        if not has_no_import(module) and "<" not in value.__qualname__:
            return value.__module__, value.__qualname__
        if isinstance(value, types.FunctionType):
            used = sorted(_names(value.__code__) & value.__globals__.keys())
            context = {name: value.__globals__[name] for name in used}
            return (
                value.__code__,
                value.__defaults__,
                value.__kwdefaults__,
                value.__closure__,
                context,
            )
        members = {name: item for name, item in vars(value).items() if name not in _BOOKKEEPING}
        if issubclass(value, BaseModel):  # pydantic's own members hold addresses
            members = {name: item for name, item in members.items() if not name.startswith("__")}
            members |= {name: repr(field) for name, field in value.model_fields.items()}
        return value.__qualname__, value.__bases__, members


def _names(code: types.CodeType) -> set[str]:
    inner = (each for each in code.co_consts if isinstance(each, types.CodeType))
    return set(code.co_names).union(*map(_names, inner))
