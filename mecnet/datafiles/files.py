"""Reading a user's files, within limits."""

import stat
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from mecnet.errors import ScenarioError

MAX_LINE_CHARACTERS = 100_000


def read_bytes(path: Path, max_megabytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(max_megabytes * 10**6 + 1)  # a pipe or a device has no size
    except OSError as error:
        raise ScenarioError(f"cannot read {path}: {error.strerror}") from None
    if len(content) > max_megabytes * 10**6:
        raise ScenarioError(f"{path}: larger than the limit of {max_megabytes} MB")
    return content


def read_texts(paths: Sequence[Path], max_megabytes: int, max_lines: int) -> list[tuple[Path, str]]:
    """With plain line ends. The limits are for all files together."""
    texts, size_bytes, lines = [], 0, 0
    for path in paths:
        try:
            if not stat.S_ISREG(path.stat().st_mode):
                raise ScenarioError(f"cannot read {path}: not a regular file")
            if (size_bytes := size_bytes + path.stat().st_size) > max_megabytes * 10**6:
                raise ScenarioError(f"{path}: larger than the limit of {max_megabytes} MB")
            # Escaped, bytes of another encoding keep two names apart without being understood.
            text = unicodedata.normalize("NFC", path.read_text("utf-8-sig", "backslashreplace"))
        except OSError as error:
            raise ScenarioError(f"cannot read {path}: {error.strerror}") from None
        if "\0" in text:
            raise ScenarioError(f"{path}: not a UTF-8 text file; save it as CSV (UTF-8)")
        if (lines := lines + text.count("\n")) > max_lines:
            raise ScenarioError(f"{path}: more than the limit of {max_lines} lines")
        for at in range(0, len(text), MAX_LINE_CHARACTERS):  # too long a line crosses one of these
            start = text.rfind("\n", 0, at) + 1
            if text.find("\n", start) % (len(text) + 1) - start > MAX_LINE_CHARACTERS:
                where = "{}:{}".format(path, text.count("\n", 0, start) + 1)
                limit = f"the limit of {MAX_LINE_CHARACTERS} characters"
                raise ScenarioError(f"{where}: longer than {limit}")
        texts.append((path, text))
    return texts
