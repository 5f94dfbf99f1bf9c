"""The one way that functions are compiled."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.core.registry import CPUDispatcher

from mecnet.kernels.disk_cache import DiskCache


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` with numba, and keep the result on disk.

    A kernel may not allocate: without numba's reference counting, handing the state to another
    kernel costs nothing. Dividing by zero gives infinity, as in numpy.
    """
    return _compile(function, _nrt=False)


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """A `kernel` whose body is copied into its callers, for small pieces of hot loops."""
    return _compile(function, _nrt=False, forceinline=True)


def allocating[Function: Callable[..., Any]](function: Function) -> Function:
    """A `kernel` that may make arrays and lists."""
    return _compile(function, _nrt=True)


def specialize[Function: Callable[..., Any]](function: Function, *example: Any) -> Function:
    """A kernel's machine code for arguments of exactly the types of `example`.

    Calling it skips numba's type check, which takes a microsecond for the state: more than the
    kernel itself on a small network. Other types would crash, so use it on your own arrays only.
    """
    if numba.config.DISABLE_JIT:
        return function
    known, layout = vars(function).setdefault("specialized", {}), _layout(example)
    if layout not in known:
        known[layout] = function.compile(tuple(map(numba.typeof, example)))  # type: ignore[attr-defined]
    return known[layout]


def _layout(value: Any) -> Any:
    """All that numba's type depends on. Finding that type takes longer than a short run."""
    if isinstance(value, np.ndarray):
        return type(value), value.dtype, value.ndim, value.flags.num
    return (type(value), *map(_layout, value)) if isinstance(value, tuple) else numba.typeof(value)


class _Callee(CPUDispatcher):
    """A kernel as other kernels call it."""

    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        """Take every integer as int64; numba would compile anew for each width and constant."""
        plain = (
            numba.int64 if isinstance(kind, numba.types.Integer) else numba.types.unliteral(kind)
            for kind in arguments
        )
        return super().get_call_template(tuple(plain), keywords)


class _Entry(CPUDispatcher):
    """A kernel as Python calls it. The wrapper for that is a third of the time spent compiling."""

    callee: _Callee

    @property
    def _numba_type_(self) -> Any:
        return numba.types.Dispatcher(self.callee)


def _compile[Function: Callable[..., Any]](function: Function, **options: bool) -> Function:
    if numba.config.DISABLE_JIT:
        return function
    shared = {"nopython": True, "error_model": "numpy", "no_cfunc_wrapper": True, **options}
    compiled = _Entry(function, targetoptions=shared | {"nogil": True})
    compiled.callee = _Callee(function, targetoptions=shared | {"no_cpython_wrapper": True})
    compiled._cache = DiskCache(function, stores=True)
    compiled.callee._cache = DiskCache(function, stores=False)
    return compiled
