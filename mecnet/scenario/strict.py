"""Strict, immutable models, and validation errors that point into the user's file."""

import contextlib
import re
import typing
from collections.abc import Iterator, Sequence
from typing import Any, NoReturn

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from mecnet.errors import ScenarioError, nearest, suggest
from mecnet.scenario.nodes import Key, Node

MAX_PROBLEMS = 10
ANY_CASE = BeforeValidator(lambda word: word.lower() if isinstance(word, str) else word)


class Strict(BaseModel):
    """Refuses unknown keys, NaN and changes."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class FrozenDict(dict[str, Any]):
    """A dict that cannot change. Unlike `MappingProxyType`, it can be pickled."""

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("a scenario cannot change; use mecnet.load(scenario, {key: value})")

    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenDict, (dict(self),)


class KeyProblem(ValueError):
    """Raised by a model's validator to blame one of the keys beneath that model."""

    def __init__(self, path: Sequence[Key], problem: str) -> None:
        super().__init__(problem)
        self.path = tuple(path)

    @staticmethod
    @contextlib.contextmanager
    def beneath(*path: Key) -> Iterator[None]:
        """Around a check of the model at `path`."""
        try:
            yield
        except KeyProblem as problem:
            problem.path = (*path, *problem.path)
            raise


def validate[Model: BaseModel](model: type[Model], node: Node, prefix: Sequence[Key] = ()) -> Model:
    """Validate `node`, which stands at the key `prefix`, or list its problems by file and line."""
    try:
        return model.model_validate(node.plain())
    except ValidationError as failure:
        problems = []
        for error in _causes(model, failure.errors()):
            path, problem = _describe(model, node, error)
            key = ".".join(map(str, (*prefix, *path)))
            problems.append(": ".join(filter(None, (node.find(path).where, key, problem))))
        problems = list(dict.fromkeys(problems))
        if len(problems) > MAX_PROBLEMS:
            problems[MAX_PROBLEMS:] = [f"and {len(problems) - MAX_PROBLEMS} more problems"]
        raise ScenarioError("\n".join(problems)) from None


def _causes(model: type[BaseModel], errors: list[ErrorDetails]) -> list[ErrorDetails]:
    """Leave out the missing keys that a misspelling explains."""
    meant = {
        (*error["loc"][:-1], nearest(str(error["loc"][-1]), _keys_at(model, error["loc"][:-1])))
        for error in errors
        if error["type"] == "extra_forbidden"
    }
    return [error for error in errors if error["type"] != "missing" or error["loc"] not in meant]


def _describe(
    model: type[BaseModel], root: Node, error: ErrorDetails
) -> tuple[tuple[Key, ...], str]:
    path, kind, context = error["loc"], error["type"], error.get("ctx", {})
    if kind == "extra_forbidden":
        keys = _keys_at(model, path[:-1])
        return path, f"unknown key; {suggest(str(path[-1]), keys) if keys else 'none is declared'}"
    if kind == "missing":
        return _missing(root, path)
    if kind == "value_error":
        return (*path, *getattr(context["error"], "path", ())), str(context["error"])
    written = root.find(path).plain()
    got = "a list" if isinstance(written, list) else f"{written!r:.60}"
    if kind in ("model_type", "dict_type"):
        keys = _keys_at(model, path)
        return path, f"expected a mapping{' of ' if keys else ''}{', '.join(keys)}, got {got}"
    if kind in ("too_long", "too_short"):
        return path, error["msg"].replace("Tuple should have", "expected a list of")
    expected = re.sub(r"^(Input|Value) should be ", "expected ", error["msg"])
    expected = re.sub(r"expected (?=greater|less)", "expected a value ", expected)
    return path, f"{expected.replace('a valid tuple', 'a list')}, got {got}"


def _missing(root: Node, path: tuple[Key, ...]) -> tuple[tuple[Key, ...], str]:
    if isinstance(path[-1], int):
        return path[:-1], f"expected at least {path[-1] + 1} values"
    # An override with a misspelt group name makes a new group, in which all else is missing.
    if len(path) > 2 and path[0] in ("devices", "stations") and not root.find(path[:2]).line:
        others = [name for name in root.find(path[:1]).value if name != path[1]]
        if match := nearest(str(path[1]), others):
            return path[:2], f"no such group; did you mean {match!r}?"
    return path, "required key is missing"


def _keys_at(model: type[BaseModel], path: Sequence[Key]) -> list[str]:
    """The keys that are valid in the mapping at `path`."""
    kind: Any = model
    for key in path:
        if isinstance(kind, type) and key in getattr(kind, "model_fields", ()):
            kind = _unwrap(kind.model_fields[key].annotation)  # type: ignore[attr-defined]
        elif typing.get_origin(kind) is dict:
            kind = _unwrap(typing.get_args(kind)[1])
        else:
            return []
    return list(getattr(kind, "model_fields", ()))


def _unwrap(annotation: Any) -> Any:
    """Strip `Annotated`, `| None`, and the `float |` before a distribution."""
    while typing.get_origin(annotation) not in (None, dict):
        first, *others = typing.get_args(annotation)
        annotation = others[0] if first is float and others else first
    return annotation
