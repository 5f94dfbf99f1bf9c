"""The axes of a sweep: scenario keys, their values, and their units."""

import contextlib
import json
import re
import typing
from collections.abc import Iterator
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, Field, model_validator

from mecnet.results.study import Axis
from mecnet.scenario import Scenario
from mecnet.scenario.distributions import Distribution
from mecnet.scenario.strict import KeyProblem, Strict
from mecnet.units import Quantity

Text = Annotated[str, BeforeValidator(lambda v: str(v) if type(v) in (int, float) else v)]
Values = Annotated[tuple[Any, ...], Field(min_length=1)]

_SI_UNITS = ("", "s", "m", "Hz", "W", "J", "bit", "bit/s", "W/Hz", "cycle/bit", "m/s")
_WRITTEN = re.compile(r"([-+−]?[\d.]+(?:[eE][-+]?\d+)?)\s*(.*)")


class AxisKeys(Strict):
    """An axis as a study file gives it. A bare list stands for `values`."""

    values: Values
    label: Text | None = None
    names: tuple[Text, ...] | None = None
    along: dict[str, Values] = Field({}, alias="with")  # other keys, which change in step

    @model_validator(mode="before")
    @classmethod
    def _or_list(cls, given: Any) -> Any:
        if not isinstance(given, dict | list):
            raise ValueError(f"expected a list of values such as [10, 20], got {given!r:.60}")
        return {"values": given} if isinstance(given, list) else given

    @model_validator(mode="after")
    def _in_step(self) -> Self:
        lists = {("with", key): values for key, values in self.along.items()}
        for path, values in (lists | {("names",): self.names or self.values}).items():
            if len(values) != len(self.values):
                raise KeyProblem(
                    path, f"expected {len(self.values)} values, one for each of `values`"
                )
        return self


def describe_axis(key: str, given: AxisKeys, scenario: Scenario) -> Axis:
    """`scenario` has the key, which tells the unit of bare numbers."""
    words = key.split(".")
    words = words[1:] if words[0] in ("devices", "stations", "agents") and words[1:] else words
    label = " ".join(words).replace("_", " ")
    label = given.label or label[:1].upper() + label[1:]
    if not given.names:
        for si_unit in _SI_UNITS if (known := _unit_of(key, scenario)) is None else [known]:
            with contextlib.suppress(ValueError):
                return _numeric(key, label, given.values, si_unit)
    names = list(given.names or map(_as_text, given.values))
    return Axis(key, label, "", names, names)


def _numeric(key: str, label: str, written: tuple[Any, ...], si_unit: str) -> Axis:
    """Shown in the unit that was written or, of several, in that of the middle value."""
    read = Quantity(si_unit, "")
    values = [value if type(value) is int else read(value) for value in written]
    parts = [_WRITTEN.fullmatch(str(value).strip()) for value in written]
    units = [part[2] if part else "" for part in parts]
    unit = units[len(units) // 2]
    if unit and len(set(units)) == 1:
        shown = [Quantity("", "")(part[1]) for part in parts if part]
    elif unit and "dB" not in unit:
        shown = [value / read(f"1 {unit}") for value in values]
    else:
        unit, shown = si_unit, values
    return Axis(key, label, re.sub("^u", "µ", unit), values, shown)


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, default=str).replace('"', "")


def _unit_of(key: str, scenario: Scenario) -> str | None:
    """The SI unit that the schema gives this key, if it gives one."""
    value: Any = scenario
    field = None
    for word in key.split("."):
        if isinstance(value, BaseModel) and word in type(value).model_fields:
            field, value = type(value).model_fields[word], getattr(value, word)
        elif isinstance(value, dict | tuple):
            value = value.get(word) if isinstance(value, dict) else value[0]
        else:
            return None
    return next(_units_in(*field.metadata, field.annotation), None) if field else None


def _units_in(*annotations: Any) -> Iterator[str]:
    for annotation in annotations:
        if isinstance(reader := getattr(annotation, "func", None), Quantity):
            yield reader.unit
        if isinstance(annotation, type) and issubclass(annotation, Distribution):
            yield from _units_in(annotation.model_fields["uniform"].annotation)
        yield from _units_in(*typing.get_args(annotation))
