"""Reading a user's file, within a size limit."""

from pathlib import Path

from mecnet.errors import ScenarioError


def read_bytes(path: Path, max_megabytes: int) -> bytes:
    try:
        if path.stat().st_size > max_megabytes * 10**6:
            raise ScenarioError(f"{path}: larger than the limit of {max_megabytes} MB")
        with path.open("rb") as file:
            return file.read(max_megabytes * 10**6)  # a pipe or a device has no size
    except OSError as error:
        raise ScenarioError(f"cannot read {path}: {error.strerror}") from None
