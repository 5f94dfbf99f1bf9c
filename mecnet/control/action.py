"""What an agent decides at a boundary, and the errors for deciding something impossible."""

import enum
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mecnet.errors import AgentError, suggest
from mecnet.kernels import ACTION, COMPUTE, DROP, OFFLOAD, WAIT, State, route_count, route_exists
from mecnet.kernels.admission import first_invalid


class Mode(enum.IntEnum):
    """What to do with a device's oldest waiting task."""

    WAIT = WAIT
    DROP = DROP
    LOCAL = COMPUTE
    OFFLOAD = OFFLOAD


# What a field is when left out. Infinity is clipped to the most that the node allows.
DEFAULTS = {
    "mode": WAIT,
    "route": 0,
    "cpu_hz": math.inf,
    "tx_power_w": math.inf,
    "band_share": 1.0,
    "backhaul_share": 1.0,
    "server_share": 1.0,
    "relay_power_w": math.inf,
    "store_share": 1.0,
}
_OR_FRACTION = " (or NaN, a fraction or a huge number)"
_BYTES_AT_ONCE = 1 << 14
_DEFAULT_BYTES = np.array([tuple(DEFAULTS.values())], ACTION).tobytes()


def default_rows(shape: tuple[int, ...]) -> np.ndarray:
    return np.ndarray(shape, ACTION, bytearray(_DEFAULT_BYTES) * math.prod(shape))


class Action:
    """A decision for every device of every run.

    Each field is a number, or an array that broadcasts to (runs, devices). Values out of range
    are clipped, and a field left out is the most allowed.

    - `mode`: a `Mode`.
    - `cpu_hz`: for `LOCAL`.
    - `route`, `tx_power_w`, `band_share`, `server_share`: for `OFFLOAD`. Route 0 is the nearest.
    - `backhaul_share`, `relay_power_w`: for `OFFLOAD` on a relayed route.
    - `store_share`: how much of this slot's harvest to keep, whatever the mode.
    """

    __slots__ = ("_fields", "rows")
    _fields: dict[str, Any]
    rows: Any  # the ACTION records behind a `blank` action; else None

    def __init__(self, mode: ArrayLike, **fields: ArrayLike | None) -> None:
        object.__setattr__(self, "rows", None)
        object.__setattr__(self, "_fields", {"mode": mode})
        for name, value in fields.items():
            setattr(self, name, value)

    @classmethod
    def blank(cls, shape: tuple[int, ...]) -> Action:
        """Everyone waits. Its fields are arrays to fill, and a kernel can fill its `rows`."""
        action = object.__new__(cls)
        _set_rows(action, default_rows(shape))
        return action

    def copies(self, shape: tuple[int, ...]) -> Iterator[Action]:
        """Endless copies of it as it is now, like `blank` ones but quicker: one for each slot."""
        return _Copies(rows_of(self, shape))

    def __getattr__(self, name: str) -> Any:
        if name not in DEFAULTS:
            raise AttributeError(name)
        return self._fields.get(name, DEFAULTS[name]) if self.rows is None else self.rows[name]

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self.__slots__:
            object.__setattr__(self, name, value)
        elif name not in DEFAULTS:
            raise AgentError(f"an Action has no field {name!r}; {suggest(name, DEFAULTS)}")
        elif self.rows is None:
            self._fields[name] = DEFAULTS[name] if value is None else value
        else:
            _assign(self.rows, name, DEFAULTS[name] if value is None else value)

    def __repr__(self) -> str:
        return f"Action({', '.join(f'{name}={getattr(self, name)!r}' for name in DEFAULTS)})"


_set_rows = vars(Action)["rows"].__set__  # `__init__` would take a tenth of a small network's slot


class _Copies(Iterator[Action]):
    """Allocates for many slots at once."""

    def __init__(self, rows: np.ndarray) -> None:
        self._bytes = bytearray(rows.tobytes())
        self._shape = (max(_BYTES_AT_ONCE // rows.nbytes, 1), *rows.shape)
        self._spare: list[np.ndarray] = []

    def __next__(self) -> Action:
        if not self._spare:
            self._spare = list(np.ndarray(self._shape, ACTION, self._bytes * self._shape[0]))
        action = object.__new__(Action)
        _set_rows(action, self._spare.pop())
        return action


def rows_of(action: Action, shape: tuple[int, ...]) -> np.ndarray:
    """The action as contiguous ACTION records of exactly `shape`."""
    if not isinstance(action, Action):
        raise AgentError(f"expected a mecnet.Action, got {type(action).__name__}")
    rows = action.rows
    if rows is not None and rows.shape == shape and rows.dtype == ACTION and rows.flags.carray:
        return rows
    given = action._fields if rows is None else {name: rows[name] for name in DEFAULTS}
    rows = default_rows(shape)
    for name, value in given.items():
        _assign(rows, name, value)
    return rows


def _assign(rows: np.ndarray, name: str, value: Any) -> None:
    try:
        array = np.asarray(value)
    except ValueError:
        raise AgentError(f"{name}: expected an array, got lists of unequal length") from None
    if array.dtype.kind not in "iuf" and (array.dtype.kind != "b" or name == "mode"):
        raise AgentError(f"{name}: expected numbers, got {value!r:.60}")
    try:
        if name in ("mode", "route") and array.size and _may_not_fit(array):
            # Whatever is not a whole number becomes -1, which is refused where it is used.
            array = np.where((array == np.floor(array)) & (np.abs(array) < 2**31), array, -1)
        rows[name] = array
    except ValueError:
        raise AgentError(
            f"{name}: expected a shape that broadcasts to (runs, devices) = {rows.shape}, "
            f"got {array.shape}"
        ) from None


def _may_not_fit(array: np.ndarray) -> bool:
    return array.dtype.kind == "f" or int(np.bitwise_or.reduce(array, axis=None)) >> 31 != 0


def valid_rows(action: Action, state: State) -> np.ndarray:
    """`rows_of`, refusing NaN and unknown modes and routes."""
    rows = rows_of(action, state.devices.shape)
    if (index := first_invalid(state, rows)) >= 0:
        raise invalid(state, rows, index)
    return rows


def invalid(state: State, rows: np.ndarray, index: int) -> AgentError:
    """Explain what `first_invalid` found."""
    run, device = divmod(index, rows.shape[1])
    row = rows[run, device]
    where = f"for device {device} of run {run} in slot {state.runs['slot'][run]}"
    for name in reversed(DEFAULTS):
        if math.isnan(row[name]):
            return AgentError(f"{name} is NaN {where}")
    mode, route = (
        f"{row[name]}{_OR_FRACTION * int(row[name] == -1)}" for name in ("mode", "route")
    )
    if not WAIT <= row["mode"] <= OFFLOAD:
        return AgentError(f"mode {mode} {where} is not a mecnet.Mode")
    known = [str(k) for k in range(route_count(state)) if route_exists(state, run, device, k)]
    return AgentError(f"route {route} {where} is unknown; its routes: {', '.join(known) or 'none'}")
