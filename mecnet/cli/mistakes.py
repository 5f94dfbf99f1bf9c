"""Telling a user's mistake, which gets a message, from our own, which gets a traceback."""

import site
import sysconfig
import traceback
from types import FrameType

from mecnet.cli.terminal import printable
from mecnet.errors import UserError

_LIBRARIES = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())


def _is_users(frame: FrameType) -> bool:
    """Code that is neither ours, nor installed, nor generated."""
    package, file = frame.f_globals.get("__name__", "").partition(".")[0], frame.f_code.co_filename
    ours = package in ("mecnet", "mecnet_agents")
    return not ours and not file.startswith((*_LIBRARIES, "<"))


def explain(error: Exception) -> str | None:
    """The message for a mistake in a scenario, an option or an agent's code."""
    frames = traceback.walk_tb(error.__traceback__)
    places = [f"{frame.f_code.co_filename}:{line}: " for frame, line in frames if _is_users(frame)]
    where = places[-1] if places else ""
    if isinstance(error, UserError):
        text = f"{where}{error}"
    elif isinstance(error, SyntaxError):
        text = f"{error.filename}:{error.lineno}: {error.msg}"
    elif places or isinstance(error, OSError | MemoryError | NotImplementedError):
        text = f"{where}{type(error).__name__}: {error}"
    else:
        return None
    return "\n".join(f"error: {printable(line)}" for line in text.split("\n"))
