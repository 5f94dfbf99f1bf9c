"""Mistakes that a user can fix. The command line prints them and exits with status 2."""

import contextlib
import difflib
from collections.abc import Iterable, Iterator


class UserError(ValueError):
    """Something is wrong with what the user supplied; the message says what and where."""


class ScenarioError(UserError):
    """A scenario, an override or a file that it names is invalid."""


class AgentError(UserError):
    """An agent cannot be loaded, or made an invalid decision."""


class WriteError(UserError, OSError):
    """A file or a folder cannot be written."""


class CodeChanged(UserWarning):
    """Your code is not what it was when a result or a training was written."""


@contextlib.contextmanager
def require_extra(extra: str) -> Iterator[None]:
    """Around imports: turn a missing optional dependency into the command that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise UserError(
            f'this needs {error.name}; in a clone of mecnet, run: pip install ".[{extra}]"'
        ) from None


def printable(text: object) -> str:
    """Spell out control characters, which a terminal would obey and XML forbids."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text))


def nearest(word: str, valid: Iterable[str]) -> str | None:
    """The valid word that `word` is most likely a misspelling of, if any is close."""
    spellings = {each.lower(): each for each in valid}
    matches = difflib.get_close_matches(word.lower(), spellings, n=1)
    return spellings[matches[0]] if matches else None


def suggest(word: str, valid: Iterable[str]) -> str:
    """The end of a message: the nearest valid word, or else all of them."""
    words = list(valid)
    match = nearest(word, words)
    return f"did you mean {match!r}?" if match else f"expected one of: {', '.join(words)}"
