"""Telling a user's mistake, which gets a message, from our own, which gets a traceback."""

from mecnet.errors import UserError, printable
from mecnet.origins import users_place


def explain(error: Exception) -> str | None:
    """The message for a mistake in a scenario, an option or an agent's code."""
    where = users_place(error)
    if isinstance(error, UserError):
        text = f"{where}{error}"
    elif isinstance(error, SyntaxError):
        text = f"{error.filename}:{error.lineno}: {error.msg}"
    elif where or isinstance(error, OSError | MemoryError | NotImplementedError):
        text = f"{where}{type(error).__name__}: {error}"
    else:
        return None
    return "\n".join(f"error: {printable(line)}" for line in text.split("\n"))
