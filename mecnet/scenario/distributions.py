"""Values that may be drawn at random."""

import functools
import math
from typing import Any, Self

import numpy as np
from pydantic import (
    BeforeValidator,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    model_serializer,
    model_validator,
)

from mecnet.scenario.kinds import DISTRIBUTIONS
from mecnet.scenario.strict import KeyProblem, Strict
from mecnet.units import Number

_TAIL = 1e-3  # on each side of `low` and `high`, where there is no end
_LEAST_MASS = 1e-9


class Distribution[Value, Amount](Strict):
    """One of `DISTRIBUTIONS`, or a single value that is always the same.

    An `Amount` is in the unit of a `Value`, but it may be 0.
    """

    uniform: tuple[Value, Value] | None = Field(None, description="`[low, high]`.")
    normal: tuple[Value, Amount] | None = Field(None, description="`[mean, deviation]`.")
    lognormal: tuple[Value, Amount] | None = Field(
        None, description="`[mean, deviation]` of the value itself, not of its logarithm."
    )
    exponential: Value | None = Field(None, description="The mean.")
    choice: tuple[Value, ...] | None = Field(None, description="A list of values.")
    weights: tuple[Number, ...] | None = Field(None, description="Of these; equal if absent.")
    min: Amount | None = Field(None, description="Truncates a continuous one; 0 if absent.")
    max: Amount | None = Field(None, description="Truncates it too.")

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
        distribution._check()
        return distribution

    def _check(self: Any) -> None:
        given = [key for key, value in self if value is not None]
        kinds = [key for key in given if key in DISTRIBUTIONS]
        if len(kinds) != 1:
            raise ValueError(f"expected one value, or exactly one of: {', '.join(DISTRIBUTIONS)}")
        for key in set(given) - {kinds[0], *DISTRIBUTIONS[kinds[0]]}:
            raise KeyProblem([key], f"does not go with `{kinds[0]}`")
        if self.uniform and self.uniform[0] > self.uniform[1]:
            raise KeyProblem(["uniform"], "expected the lower end first")
        if self.choice == ():
            raise KeyProblem(["choice"], "expected at least one value")
        if self.weights is not None and not (
            len(self.weights) == len(self.choice) and sum(self.weights)
        ):
            raise KeyProblem(["weights"], f"expected {len(self.choice)} of them, not all 0")
        if not (self.uniform or self.choice):
            if not (self.exponential or (self.normal or self.lognormal or [0])[0]):
                raise KeyProblem(kinds, "expected a mean above 0")
            if self._cdf(self._ends[1]) - self._cdf(self._ends[0]) < _LEAST_MASS:
                raise ValueError("hardly any value lies between `min` and `max`")

    @model_serializer
    def _as_written(self) -> Any:
        if self.uniform and self.low == self.high:
            return self.low
        return {k: list(v) if isinstance(v, tuple) else v for k, v in self if v is not None}

    @classmethod
    def or_plain(cls) -> BeforeValidator:
        """For a field typed `float | cls`, in which a constant stays a float."""

        def read(data: Any) -> Any:
            value = cls.model_validate(data)
            return value.low if value.uniform and value.low == value.high else value

        return BeforeValidator(read)

    @property
    def low(self: Any) -> float:
        """The lowest value or, where they reach down to 0, one that is seldom undercut."""
        if values := self.uniform or self._possible:
            return min(values)
        return self.min or float(self.quantile(np.array([_TAIL]))[0])

    @property
    def high(self: Any) -> float:
        """The highest value or, without one, one that is seldom exceeded."""
        return (
            self.limit if self.limit < math.inf else float(self.quantile(np.array([1 - _TAIL]))[0])
        )

    @property
    def limit(self: Any) -> float:
        """What no value exceeds."""
        return max(self.uniform or self._possible or self._ends[1:])

    @property
    def mean(self: Any) -> float:
        if self.uniform:
            return (self.low + self.high) / 2
        if self.choice:
            return float(np.average(self.choice, weights=self.weights))
        from scipy.special import ndtr

        score = np.linspace(-8, 8, 401)  # quadrature over normal scores reaches into both tails
        return float(np.average(self.quantile(ndtr(score)), weights=np.exp(-(score**2) / 2)))

    def quantile(self: Any, chance: np.ndarray) -> np.ndarray:
        """Turn uniform numbers in [0, 1) into values, in place."""
        if self.choice:
            weights = np.array(self.weights or [1] * len(self.choice))
            order = np.argsort(self.choice)
            cdf = np.cumsum(weights[order])
            chance[...] = np.take(
                self.choice, order[np.searchsorted(cdf / cdf[-1], chance, "right")]
            )
            return chance
        low, high = self.uniform or map(self._cdf, self._ends)
        chance *= high - low
        chance += low
        if self.uniform:
            return chance
        from scipy.special import ndtri

        chance.clip(1e-16, 1 - 1e-16, out=chance)
        if self.exponential:
            values = -self.exponential * np.log1p(-chance)
        else:
            values = self._gaussian[0] + self._gaussian[1] * ndtri(chance)
            values = np.exp(values) if self.lognormal else values
        # Rounding must not take a value to 0 or beyond an end.
        least = 1e-12 * (self.exponential or (self.normal or self.lognormal)[0])
        return np.clip(values, self.min or least, self._ends[1], out=chance)

    @property
    def _possible(self: Any) -> list[float]:
        return [v for i, v in enumerate(self.choice or ()) if not self.weights or self.weights[i]]

    @property
    def _ends(self: Any) -> tuple[float, float]:
        return self.min or 0.0, math.inf if self.max is None else self.max

    @property
    def _gaussian(self: Any) -> tuple[float, float]:
        """The mean and the deviation of the value or, if that is lognormal, of its logarithm."""
        mean, deviation = self.normal or self.lognormal
        if self.normal:
            return mean, deviation
        variance = math.log1p((deviation / mean) ** 2)
        return math.log(mean) - variance / 2, math.sqrt(variance)

    def _cdf(self: Any, value: float) -> float:
        if self.exponential:
            return -math.expm1(-value / self.exponential)
        if self.lognormal:
            value = math.log(value) if value else -math.inf
        mean, deviation = self._gaussian
        return math.erfc((mean - value) / (deviation * math.sqrt(2) + 1e-300)) / 2


Drawn = float | Distribution


def summary_of(value: Drawn, statistic: str) -> float:
    """The `low`, `high`, `limit` or `mean` of a distribution; of a constant, itself."""
    return getattr(value, statistic, value)  # type: ignore[arg-type]


mean_of = functools.partial(summary_of, statistic="mean")
