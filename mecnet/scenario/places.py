"""The keys of placements."""

from typing import Annotated, Self

from pydantic import Field, PrivateAttr, model_validator

from mecnet.datafiles.traces import PositionFile
from mecnet.scenario.distributions import Distribution
from mecnet.scenario.file_keys import FileKeys
from mecnet.scenario.kinds import OPTIONAL_IN_PLACE, PLACE_KINDS
from mecnet.scenario.strict import KeyProblem
from mecnet.units import POSITIVE, Coordinate, Metres, Whole

Point = tuple[Coordinate, Coordinate]


class Distance(Distribution[Metres, Metres]):
    """Metres from a group's member."""


class Place(FileKeys):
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
            if key not in OPTIONAL_IN_PLACE and key not in given:
                raise KeyProblem([key], f"required with `{kind}`")
        if self.at == ():
            raise KeyProblem(["at"], "expected at least one position")
        if self.file is not None and self._table is None:
            from mecnet.datafiles.positions import read_positions  # pandas is slow to import

            with self._reading() as source:
                self._table = read_positions(source)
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
