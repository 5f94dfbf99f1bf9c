"""Sections with a `model`, which is a built-in one or a user's class, and may read a file."""

import contextlib
import itertools
from collections.abc import Iterator, Mapping
from datetime import timedelta
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, PrivateAttr, field_validator, model_validator

from mecnet import units
from mecnet.datafiles.source import Source
from mecnet.errors import ScenarioError, suggest
from mecnet.scenario.file_keys import FileKeys
from mecnet.scenario.kinds import MODELS, keys_of
from mecnet.scenario.models import Model
from mecnet.scenario.nodes import Node
from mecnet.scenario.plugins import Keywords, Reference, Settings, find_member
from mecnet.scenario.strict import ANY_CASE, KeyProblem, Strict, validate

Duration = Annotated[units.Seconds, units.POSITIVE]
Frequency = Annotated[units.Hertz, units.POSITIVE]

# What is typical of a user's model is estimated from about this many values.
_TRIAL_VALUES, _MOST_TRIAL_SLOTS, _FEWEST_TRIAL_SLOTS = 100_000, 500, 50


def model_field(section: str, default: Any = ...) -> Any:
    names = ", ".join(f"`{name}`" for name in MODELS[section] if name != "*")
    return Field(default, description=f"{names}, or your own `file.py:Class`.")


class Section(Strict):
    """Which keys go with which model is in `kinds.MODELS`."""

    SECTION: ClassVar[str]
    BASE: ClassVar[type[Model]]

    model: Reference
    settings: Keywords | None = Field(None, description="For your own model.")

    @field_validator("model")
    @classmethod
    def _known(cls, name: str) -> str:
        known = [model for model in MODELS[cls.SECTION] if model != "*"]
        if ":" in name:
            return name
        if name.endswith(".py"):
            raise ValueError(f"name the class too: {name}:ClassName")
        if name.lower() not in known:
            raise ValueError(f"no model named {name!r}; {suggest(name, known)}")
        return name.lower()

    @model_validator(mode="after")
    def _has_its_keys(self) -> Self:
        keys = keys_of(self.SECTION, self.model)
        for key, value in self:
            if value is None and keys.get(key):
                raise KeyProblem([key], f"required by the {self.model} model")
            if value is not None and key not in keys:
                own = "; your own model's go under `settings`" if self.is_own else ""
                raise KeyProblem([key], f"does not go with the {self.model} model{own}")
        return self

    @property
    def is_own(self) -> bool:
        return ":" in self.model

    def own_class(self) -> type[Any]:
        """Runs the user's file, which loading a scenario never does."""

        def fits(value: Any) -> bool:
            return isinstance(value, type) and issubclass(value, self.BASE)

        kind = find_member(self.model, "class", fits, ScenarioError)
        if not fits(kind):
            raise ScenarioError(f"{self.model} is not a subclass of mecnet.{self.BASE.__name__}")
        if not (isinstance(kind.Settings, type) and issubclass(kind.Settings, Settings)):
            raise ScenarioError("its Settings must be `class Settings(mecnet.Settings)`")
        return kind

    def own_model(self, **attributes: Any) -> Any:
        """A new instance of the user's class; with `attributes`, reset for a run."""
        kind = self.own_class()
        model = kind(**self.settings or {})
        model.settings = validate(kind.Settings, Node.of(self.settings or {}, self.model))
        if attributes:
            vars(model).update(attributes)
            model.reset()
        return model

    @contextlib.contextmanager
    def blamed(self, method: str, expected: str) -> Iterator[None]:
        """Around storing or checking what a user's model returned."""
        try:
            yield
        except (TypeError, ValueError) as error:
            raise ScenarioError(
                f"{self.model}: {method}() must return {expected}; {error}"
            ) from None


def trial_times_s(count: int, slot_s: float, slots: int) -> np.ndarray:
    """Starts of slots spread over a run, at which to try a user's model."""
    wanted = min(max(_TRIAL_VALUES // count, _FEWEST_TRIAL_SLOTS), _MOST_TRIAL_SLOTS, slots)
    return np.arange(wanted) * slots // wanted * slot_s


class FileSection(FileKeys, Section):
    """A section whose model may be a trace."""

    interval: Duration | None = Field(None, description="Between rows that have no times.")
    dates: Annotated[Literal["day_first", "month_first"], ANY_CASE] | None = Field(
        None, description="How to read 01/02/2024, where the file does not show it."
    )
    start: float | str | None = Field(
        None, description="Where in the file the run begins: seconds, `6 h`, or a date."
    )

    _table: Any = PrivateAttr(None)
    _start_s: float = PrivateAttr(0.0)

    def _read(self, source: Source) -> Any:
        raise NotImplementedError

    @model_validator(mode="after")
    def _load(self) -> Self:
        if self.file is not None and self._table is None:
            with self._reading() as source:
                self._table = self._read(
                    source._replace(dates=self.dates, interval_s=self.interval)
                )
            try:
                self._start_s = self._find_start_s()
            except ValueError as error:
                raise KeyProblem(["start"], str(error)) from None
        return self

    def _find_start_s(self) -> float:
        try:
            return units.Quantity("s", "a time")(self.start or 0.0)
        except ValueError:
            from mecnet.datafiles.dates import offset_s

            return offset_s(self._table, str(self.start))

    @property
    def table(self) -> Any:
        """What `file` held when the scenario was loaded."""
        return self._table

    @property
    def start_s(self) -> float:
        """The time in `table` at which the run begins."""
        return self._start_s


def check_clocks(sections: Mapping[tuple[str, ...], Section]) -> None:
    """Files that cover the same hours are meant to go together, so no default may shift one."""
    dated = [
        (key, each)
        for key, each in sections.items()
        if isinstance(each, FileSection) and each.table and each.table.began
        if not getattr(each.table, "typical", False)
    ]
    for (key, one), (other_key, other) in itertools.permutations(dated, 2):
        began, other_began = one.table.began, other.table.began
        if not (began.tzinfo and other_began.tzinfo):
            began, other_began = began.replace(tzinfo=None), other_began.replace(tzinfo=None)
        lead_s = (other_began - began).total_seconds()
        overlap = -other.table.time_s.max() <= lead_s <= one.table.time_s.max()
        if one.start is None and overlap and abs(lead_s + other.start_s - one.start_s) > 1e-6:
            ours, theirs = (
                began + timedelta(0, one.start_s),
                other_began + timedelta(0, other.start_s),
            )
            raise KeyProblem(
                [*key, "start"],
                f"required, since this file would begin the run at {ours}, and "
                f"{'.'.join(other_key)} at {theirs}; give both the same `start`",
            )
