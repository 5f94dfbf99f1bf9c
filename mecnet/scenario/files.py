"""Reading a user's file, within limits."""

import contextlib
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from mecnet.errors import ScenarioError

MAX_LINE_CHARACTERS = 100_000


def read_bytes(path: Path, max_megabytes: int) -> bytes:
    try:
        _check_size(path, path.stat().st_size, max_megabytes)
        with path.open("rb") as file:
            content = file.read(max_megabytes * 10**6 + 1)  # a pipe or a device has no size
    except OSError as error:
        raise ScenarioError(f"cannot read {path}: {error.strerror}") from None
    _check_size(path, len(content), max_megabytes)
    return content


def read_text(path: Path, characters: int = -1) -> str:
    """The text or its first `characters`, with plain line ends. `check_limits` comes first."""
    with _opened(path) as file:
        text = file.read(characters)
    _check_is_text(path, text)
    return text


def check_limits(path: Path, max_megabytes: int, max_lines: int) -> None:
    """Refuse a text file that is too large or has too long a line, without holding it."""
    with _opened(path) as file:
        _check_size(path, path.stat().st_size, max_megabytes)
        _check_lines(path, file, max_lines)


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[TextIO]:
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise ScenarioError(f"cannot read {path}: not a regular file")
        # Escaped, bytes of another encoding keep two names apart without being understood.
        with path.open(encoding="utf-8-sig", errors="backslashreplace") as file:
            yield file
    except OSError as error:
        raise ScenarioError(f"cannot read {path}: {error.strerror}") from None


def _check_size(path: Path, size_bytes: int, max_megabytes: int) -> None:
    if size_bytes > max_megabytes * 10**6:
        raise ScenarioError(f"{path}: larger than the limit of {max_megabytes} MB")


def _check_is_text(path: Path, text: str) -> None:
    if "\0" in text:
        raise ScenarioError(f"{path}: not a UTF-8 text file; save it as CSV (UTF-8)")


def _check_lines(path: Path, file: TextIO, max_lines: int) -> None:
    lines = unfinished = 0
    while block := file.read(MAX_LINE_CHARACTERS):
        _check_is_text(path, block)
        first, ended, _ = block.partition("\n")
        if unfinished + len(first) > MAX_LINE_CHARACTERS:
            raise ScenarioError(
                f"{path}:{lines + 1}: longer than the limit of {MAX_LINE_CHARACTERS} characters"
            )
        unfinished = len(block) - 1 - block.rfind("\n") + (0 if ended else unfinished)
        lines += block.count("\n")
        if lines > max_lines:
            raise ScenarioError(f"{path}: more than the limit of {max_lines} lines")
