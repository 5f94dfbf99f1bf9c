"""Whose code is whose: mecnet's, a library's, or the user's."""

import sysconfig
import traceback
from pathlib import Path

from mecnet.errors import UserError

OWN_PACKAGES = ("mecnet", "mecnet_agents")


def is_library(path: str) -> bool:
    """Installed code, of this environment or of another on the path."""
    if path.endswith((".pyx", ".pxi", ".pxd")):  # Cython's frames, whose paths are relative
        return True
    installed = not {"site-packages", "dist-packages"}.isdisjoint(Path(path).parts)
    return installed or path.startswith((sysconfig.get_path("stdlib"), "<frozen "))


def as_raised(error: BaseException) -> BaseException:
    """Python turns a `StopIteration` into a `RuntimeError` on its way out of a SimPy process."""
    cause: BaseException | None = error
    while isinstance(cause, RuntimeError):
        cause = cause.__cause__
    return cause if isinstance(cause, StopIteration) else error


def users_place(error: BaseException) -> str:
    """`file:line: ` of the user's innermost code that `error` passed through; "" if none."""
    place = ""
    for frame, line in traceback.walk_tb(error.__traceback__):
        code, package = frame.f_code, frame.f_globals.get("__name__", "").partition(".")[0]
        if package not in OWN_PACKAGES and not is_library(code.co_filename):
            # Code that travelled without its file goes by its name.
            source = code.co_qualname if code.co_filename.startswith("<") else code.co_filename
            place = f"{source}:{line}: "
    return place


def blamed(error: BaseException) -> str:
    """The user's line, if any, then what went wrong."""
    error = as_raised(error)
    kind = "" if isinstance(error, UserError) else type(error).__name__
    return users_place(error) + ": ".join(filter(None, (kind, str(error))))
