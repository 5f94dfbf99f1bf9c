"""The keys that name a data file and say how to read it."""

import contextlib
from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from mecnet.datafiles.source import Column, Source, expand
from mecnet.errors import ScenarioError
from mecnet.scenario.strict import FrozenDict, KeyProblem, Strict
from mecnet.units import Whole

# They describe the user's file, and not the copy that a result keeps.
HOW_TO_READ = ("columns", "skip", "interval")


class ColumnKeys(Strict):
    column: int | str = Field(description="A title, or a position from 1. It may stand alone.")
    unit: str | None = Field(None, description="Of its numbers; else the title's, or SI.")

    @model_validator(mode="before")
    @classmethod
    def _or_alone(cls, data: Any) -> Any:
        data = data if isinstance(data, dict) else {"column": data}
        column = data.get("column", 1)
        if not (isinstance(column, str) or (type(column) is int and column > 0)):
            raise ValueError(f"expected a title in quotes or a position from 1, got {column!r:.60}")
        return data


def _paths(value: Any) -> Any:
    names = value if isinstance(value, list | tuple) else [value]
    if not (names and all(isinstance(name, str) for name in names)):
        raise ValueError(f"expected a path, or a list of them, got {value!r:.60}")
    return value


class FileKeys(Strict):
    file: Annotated[str | tuple[str, ...], BeforeValidator(_paths)] | None = Field(
        None, description="A [data file](data-files.md); or a list, a pattern or a folder of them."
    )
    columns: Annotated[dict[str, ColumnKeys | None], AfterValidator(FrozenDict)] | None = Field(
        None, description="The file's column for each role; `null` if it has none."
    )
    skip: Whole | None = Field(None, le=10**6, description="Lines to skip at the top of the file.")

    @contextlib.contextmanager
    def _reading(self) -> Iterator[Source]:
        columns = {
            role: Column(each.column, each.unit) if each else None
            for role, each in (self.columns or {}).items()
        }
        try:
            paths = expand([self.file] if isinstance(self.file, str) else self.file or ())
            yield Source(paths, columns, skip=self.skip or 0)
        except ScenarioError as error:
            raise KeyProblem(["file"], str(error)) from None
