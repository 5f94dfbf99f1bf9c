"""The page of scenario keys, from the schema."""

import typing
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

from mecnet.scenario import Scenario
from mecnet.scenario.distributions import Distribution
from mecnet.units import Quantity

INTRO = """# Scenario keys

Generated from the schema. A bare number is in the unit shown; [scenarios](scenarios.md) lists the
other units, and describes `extends`.
"""


def parts(annotation: Any) -> Iterator[Any]:
    """An annotation, and everything nested in it."""
    yield annotation
    if isinstance(annotation, type) and issubclass(annotation, Distribution):
        yield from parts(annotation.model_fields["uniform"].annotation)
    for argument in typing.get_args(annotation):
        yield from parts(argument)


def kind(pieces: list[Any], pending: list[type[BaseModel]]) -> str:
    drawn = False
    for piece in pieces:
        if isinstance(piece, type) and issubclass(piece, Distribution):
            drawn = True
        elif isinstance(piece, type) and issubclass(piece, BaseModel):
            if piece not in pending:
                pending.append(piece)
            return f"[{piece.__name__}](#{piece.__name__.lower()})"
        elif typing.get_origin(piece) is typing.Literal:
            return ", ".join(f"`{word}`" for word in typing.get_args(piece))
        elif isinstance(reader := getattr(piece, "func", None), Quantity):
            return (reader.unit or "number") + (
                ", or a [distribution](scenarios.md#distributions)" if drawn else ""
            )
    if str in pieces and (float in pieces or int in pieces):
        return "number or text"
    plain = {dict: "mapping", bool: "true or false", int: "integer", float: "number", str: "text"}
    return next(name for key, name in plain.items() if key in map(base, pieces))


def base(piece: Any) -> Any:
    return typing.get_origin(piece) or piece


def default(value: Any) -> str:
    if value is None or isinstance(value, BaseModel | dict):
        return ""
    if isinstance(value, tuple):
        return "all" if value else ""
    return f"`{value:.3g}`" if isinstance(value, float) else f"`{value}`".lower()


def page() -> str:
    lines = [INTRO]
    pending: list[type[BaseModel]] = [Scenario]
    for model in pending:
        lines += [
            f"## {model.__name__}\n",
            "| Key | Value | Default | Meaning |",
            "|---|---|---|---|",
        ]
        for name, field in model.model_fields.items():
            value = kind([*parts(field.annotation), *field.metadata], pending)
            absent = field.get_default(call_default_factory=True)
            shown = "required" if field.is_required() else default(absent)
            lines.append(f"| `{name}` | {value} | {shown} | {field.description} |")
        lines.append("")
    return "\n".join(lines)
