"""Whose code is whose: mecnet's, a library's, or the user's."""

import sysconfig
import traceback
from pathlib import Path

OWN_PACKAGES = ("mecnet", "mecnet_agents")


def is_library(path: str) -> bool:
    """Installed code, of this environment or of another on the path."""
    installed = not {"site-packages", "dist-packages"}.isdisjoint(Path(path).parts)
    return installed or path.startswith((sysconfig.get_path("stdlib"), "<frozen "))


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
