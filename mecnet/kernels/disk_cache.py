"""numba's disk cache, made safe for code that depends on more than its own file.

numba copies the functions that a kernel calls, and the globals that they read, into the machine
code. Its cache looks only at the kernel's own file, and would miss a change in any of these.
"""

import contextlib
import dis
import enum
import hashlib
import inspect
import pickle
import types
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.extending import is_jitted

_PLAIN = (type(None), bool, int, float, complex, str, bytes, slice, range, np.generic, np.dtype)
_NUMERIC_PACKAGES = ("builtins", "math", "cmath", "operator", "_operator", "numpy", "numba")


class DiskCache:
    """Stands in for a dispatcher's cache. Whatever goes wrong here costs a compilation, no more."""

    cache_path = None

    def __init__(self, function: Callable[..., Any], stores: bool) -> None:
        self._function, self._stores = function, stores
        self._numbas: Any = None
        self.compiled_with: set[bytes] = set()  # the digests of what this process has frozen

    def load_overload(self, signature: Any, context: Any) -> Any:
        self._numbas = None
        with contextlib.suppress(Exception):
            digest = Frozen().digest(self._function)
            self.compiled_with.add(digest)
            if self._stores:
                from numba.core.caching import FunctionCache

                cache = FunctionCache(self._function)
                index = cache._cache_file
                index._source_stamp = index._source_stamp, digest, _compiler_digest()
                self._numbas = cache
                return cache.load_overload(signature, context)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if self._numbas:
            with contextlib.suppress(Exception):
                self._numbas.save_overload(signature, compiled)

    def flush(self) -> None:
        if self._numbas:
            self._numbas.flush()


class Frozen:
    """Digests of compile-time constants. A kind of value that it does not know is a `TypeError`."""

    def __init__(self) -> None:
        self._digests: dict[Callable[..., Any], bytes] = {}

    def digest(self, function: Any) -> bytes:
        if function not in self._digests:
            self._digests[function] = b"recursion"
            code = function.__code__
            cells = (cell.cell_contents for cell in function.__closure__ or ())
            scope = function.__globals__ | dict(zip(code.co_freevars, cells, strict=True))
            values = code, function.__defaults__, *_read_by(code, scope)
            self._digests[function] = _hash(repr(self._describe(values)).encode())
        return self._digests[function]

    def _describe(self, value: Any) -> Any:
        if is_jitted(value):
            digest = self.digest(value.py_func)
            # If its globals have changed since it was compiled here, that older code is called.
            cache = getattr(value, "callee", value)._cache
            older = sorted(getattr(cache, "compiled_with", set()) - {digest, b"recursion"})
            return digest, older, sorted(value.targetoptions.items())
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return self._describe(value.dtype), value.shape, value.strides, _hash(value.tobytes())
        if isinstance(value, enum.Enum):
            return self._describe(value.value)
        if isinstance(value, _PLAIN):
            return _hash(pickle.dumps(value)) if isinstance(value, np.generic) else repr(value)
        if isinstance(value, tuple):
            return getattr(value, "_fields", ()), *map(self._describe, value)
        if isinstance(value, frozenset):
            return sorted(map(repr, value))
        if isinstance(value, types.CodeType):
            names = value.co_names, value.co_varnames
            return value.co_code, names, self._describe(value.co_consts)
        if isinstance(value, type) and issubclass(value, enum.Enum):
            return [(name, self._describe(each)) for name, each in value.__members__.items()]
        if isinstance(value, type) and issubclass(value, tuple) and hasattr(value, "_fields"):
            return value._fields, self._describe(value.__new__.__defaults__)
        if _is_numbas_own(value):
            return getattr(value, "__name__", None) or str(value)
        raise TypeError(f"cannot tell whether {value!r:.60} has changed")


def _read_by(code: types.CodeType, scope: dict[str, Any]) -> Iterator[Any]:
    """The values of the globals that `code` names; of a module, the attribute that it takes."""
    module = None
    for step in dis.get_instructions(code):
        if step.opname == "EXTENDED_ARG":
            continue
        if module is not None and step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            value = getattr(module, step.argval)
        elif module is not None:
            raise TypeError(f"{module.__name__} is used as a value")
        elif step.opname in ("LOAD_GLOBAL", "LOAD_DEREF") and step.argval in scope:
            value = scope[step.argval]
        else:
            continue
        module = value if inspect.ismodule(value) else None
        if module is None:
            yield value
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _read_by(inner, scope)


def _is_numbas_own(value: Any) -> bool:
    """A function or a type that numba itself implements."""
    home = getattr(value, "__module__", None) or type(value).__module__
    return callable(value) and home.partition(".")[0] in _NUMERIC_PACKAGES


def _compiler_digest() -> tuple[Any, ...]:
    wrapper = _hash(Path(__file__).with_name("compiling.py").read_bytes())
    return wrapper, bool(numba.config.BOUNDSCHECK), np.__version__


def _hash(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()
