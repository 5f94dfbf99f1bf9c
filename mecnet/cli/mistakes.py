"""Telling a user's mistake, which gets a message, from our own, which gets a traceback."""

import traceback

from mecnet.cli.terminal import printable
from mecnet.errors import PLUGIN_PREFIX, UserError


def explain(error: Exception) -> str | None:
    """The message for a mistake in a scenario, an option or an agent's file."""
    places = [
        f"{frame.f_code.co_filename}:{line}: "
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").startswith(PLUGIN_PREFIX)
    ]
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
