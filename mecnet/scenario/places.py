"""The schema of placements, and of values that may be drawn at random."""

from pathlib import Path
from typing import Annotated, Any, Generic, Self, TypeVar

import numpy as np
from pydantic import (
    Field,
    PrivateAttr,
    ValidationError,
    ValidatorFunctionWrapHandler,
    model_serializer,
    model_validator,
)

from mecnet.errors import ScenarioError
from mecnet.scenario.kinds import PLACE_KINDS
from mecnet.scenario.position_files import PositionFile, read_positions
from mecnet.scenario.strict import KeyProblem, Strict
from mecnet.scenario.units import POSITIVE, Coordinate, Metres, Whole

Value = TypeVar("Value")
Point = tuple[Coordinate, Coordinate]


class Distribution(Strict, Generic[Value]):
    """`{uniform: [low, high]}`, or a single value that is always the same."""

    uniform: tuple[Value, Value]

    @model_validator(mode="wrap")
    @classmethod
    def _or_constant(cls, data: Any, validate: ValidatorFunctionWrapHandler) -> Self:
        if isinstance(data, list):
            raise ValueError("expected one value or {uniform: [low, high]}, got a list")
        if not isinstance(data, dict | Distribution):
            try:
                return validate({"uniform": (data, data)})
            except ValidationError as failure:
                problem = failure.errors()[0]
                cause = problem.get("ctx", {}).get("error")
                bound = problem["msg"].replace("Input should be", "expected a value")
                raise ValueError(str(cause or f"{bound}, got {data!r}")) from None
        distribution = validate(data)
        if distribution.low > distribution.high:
            raise KeyProblem(["uniform"], "expected the lower end first")
        return distribution

    @model_serializer
    def _as_written(self) -> Any:
        return self.low if self.low == self.high else {"uniform": list(self.uniform)}

    @property
    def low(self) -> Any:
        return self.uniform[0]

    @property
    def high(self) -> Any:
        return self.uniform[1]

    @property
    def mean(self) -> float:
        return (self.low + self.high) / 2

    def quantile(self, chance: np.ndarray) -> np.ndarray:
        """Turn uniform numbers in [0, 1) into values, in place."""
        chance *= self.high - self.low
        chance += self.low
        return chance


class Distance(Distribution[Metres]):
    """Metres from a group's member."""


class Place(Strict):
    """Where a group's nodes stand: one of `at`, `around`, `area`, `grid` and `file`."""

    at: tuple[Point, ...] | None = Field(None, description="Positions, each `[x, y]`.")
    around: str | None = Field(None, description="A group: node i is near its member i mod n.")
    distance: Distance | None = Field(None, description="With `around`; the bearing is random.")
    area: tuple[Metres, Metres] | None = Field(None, description="Random in `[width, height]`.")
    grid: tuple[Annotated[Whole, POSITIVE], Annotated[Whole, POSITIVE]] | None = Field(
        None, description="`[columns, rows]`, filled row by row."
    )
    spacing: Metres | None = Field(None, description="With `grid`: between neighbours.")
    corner: Point | None = Field(None, description="With `area` or `grid`; `[0, 0]` if absent.")
    file: str | None = Field(None, description="A CSV file: x and y, or latitude and longitude.")

    _table: PositionFile | None = PrivateAttr(None)

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        given = [key for key, value in self if value is not None]
        kinds = [key for key in given if key in PLACE_KINDS]
        if len(kinds) != 1:
            raise ValueError(f"expected exactly one of: {', '.join(PLACE_KINDS)}")
        kind = kinds[0]
        for key in given:
            if key not in (kind, *PLACE_KINDS[kind]):
                raise KeyProblem([key], f"does not go with `{kind}`")
        for key in PLACE_KINDS[kind]:
            if key != "corner" and key not in given:
                raise KeyProblem([key], f"required with `{kind}`")
        if self.at == ():
            raise KeyProblem(["at"], "expected at least one position")
        if self.file is not None and self._table is None:
            try:
                self._table = read_positions(Path(self.file))
            except ScenarioError as error:
                raise KeyProblem(["file"], str(error)) from None
        return self

    @property
    def table(self) -> PositionFile | None:
        """What `file` held when the scenario was loaded."""
        return self._table

    @property
    def count(self) -> int | None:
        """How many positions are given, if the placement says."""
        if self.grid:
            return self.grid[0] * self.grid[1]
        if self.table:
            return len(self.table.points)
        return len(self.at) if self.at else None
