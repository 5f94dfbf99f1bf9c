"""Telling a user's mistake, which gets a message, from our own, which gets a traceback."""

from mecnet.errors import UserError, printable
from mecnet.origins import as_raised, blamed, users_place

_EXPLAINED = (UserError, OSError, MemoryError, NotImplementedError)


def explain(error: Exception) -> str | None:
    """The message for a mistake in a scenario, an option or an agent's code."""
    if isinstance(error, SyntaxError):
        text = f"{error.filename}:{error.lineno}: {error.msg}"
    elif isinstance(error, _EXPLAINED) or users_place(as_raised(error)):
        text = blamed(error)
    else:
        return None
    return "\n".join(f"error: {printable(line)}" for line in text.split("\n"))
