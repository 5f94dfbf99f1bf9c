"""Field types that take a bare SI number or a number with a unit, and hold an SI float.

For agents' settings: `threshold: mecnet.units.Joules = 1e-3`.
"""

import functools
import math
import numbers
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BeforeValidator, Field

if TYPE_CHECKING:
    import numpy as np
    import pint

LARGEST = 1e30  # cubes and products of quantities must stay finite

# pint's own table makes a bit dimensionless and reads Mb as megabarn, so it would let
# `link: 1 GHz` through and refuse `size: 1 Mb`.
_DEFINITIONS = """
pico- = 1e-12 = p-
nano- = 1e-9 = n-
micro- = 1e-6 = u- = µ- = μ-
milli- = 1e-3 = m-
centi- = 1e-2 = c-
kilo- = 1e3 = k-
mega- = 1e6 = M-
giga- = 1e9 = G-
tera- = 1e12 = T-
kibi- = 2**10 = Ki-
mebi- = 2**20 = Mi-
gibi- = 2**30 = Gi-
second = [time] = s = sec
minute = 60 * second = min
hour = 3600 * second = h = hr
day = 24 * hour
meter = [length] = m = metre
foot = 0.3048 * meter = ft = feet
joule = [energy] = J
bit = [information] = b
cycle = [work]
byte = 8 * bit = B
bps = bit / second
hertz = 1 / second = Hz
watt = joule / second = W
watt_hour = watt * hour = Wh
percent = 0.01 = %
dB = 1; logbase: 10; logfactor: 10
dBm = 1e-3 watt; logbase: 10; logfactor: 10
dBW = watt; logbase: 10; logfactor: 10
dBm_per_Hz = 1e-3 joule; logbase: 10; logfactor: 10
dBW_per_Hz = joule; logbase: 10; logfactor: 10
"""
_QUANTITY = re.compile(
    r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*"
    r"([^\W\d_]+(?:\s*/\s*[^\W\d_]+|\^?2)?|/\s*[^\W\d_]+|%)?"
)
_MILLI_FOR_MEGA = re.compile(r"m(Hz|b|B|bits?|bytes?|bps)\b")


@functools.cache
def _registry() -> pint.UnitRegistry:
    import pint

    return pint.UnitRegistry(_DEFINITIONS.splitlines())


@dataclass(frozen=True)
class Quantity:
    """Reads one kind of quantity. `expected` completes the sentence "expected ..."."""

    unit: str
    expected: str

    def __call__(self, value: Any) -> float:
        if isinstance(value, str):
            number = self._parse(value)
        elif isinstance(value, numbers.Real) and not isinstance(value, bool):
            number = value  # type: ignore[assignment]
        else:
            raise ValueError(f"expected {self.expected}, got {value!r}")
        if not abs(number) <= LARGEST:
            raise ValueError(
                f"expected {self.expected}, finite and at most {LARGEST:g}, got {value!r}"
            )
        return float(number)

    @functools.lru_cache(maxsize=4096)  # noqa: B019 (a sweep reads the same text at every point)
    def _parse(self, text: str) -> float:
        import pint

        problem = f"expected {self.expected}, got {text!r}"
        match = _QUANTITY.fullmatch(text.strip().replace("−", "-"))
        if not match:
            comma = " (write decimals with a point, and no separator)" if "," in text else ""
            raise ValueError(problem + comma)
        if not match[2]:
            return float(match[1])
        unit = re.sub(r"^(dB[mW])/Hz$", r"\1_per_Hz", "".join(match[2].split()))
        unit = re.sub(r"^/", "1/", re.sub(r"\^?2$", "²", unit))
        if _MILLI_FOR_MEGA.match(unit):
            raise ValueError(f"{problem} (m is milli; write M for mega)")
        if "dB" in unit and abs(float(match[1])) > 1000:
            return math.inf
        try:
            number = _registry().Quantity(float(match[1]), unit).m_as(self.unit)
        except pint.UndefinedUnitError:
            raise ValueError(f"{problem} (unknown unit; letter case matters)") from None
        except pint.PintError, ValueError:
            raise ValueError(f"{problem} (wrong unit)") from None
        return float(f"{number:.14g}")  # so that `50 uJ` is the same float as 5e-5


def convert(values: np.ndarray, unit: str, target: str) -> np.ndarray:
    if unit == target:
        return values
    if "dB" in unit:
        return _registry().Quantity(values.clip(max=1000), unit).m_as(target)
    factor = Quantity(target, "")(f"1 {unit}")
    # Dividing makes 300 ms exactly 0.3.
    return values / round(1 / factor) if factor <= 0.01 else values * factor


def _whole(value: Any) -> int:
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        return int(value)
    number = Quantity("", "a whole number")(value)
    if not number.is_integer():
        raise ValueError(f"expected a whole number, got {value!r}")
    return int(number)


class _Decibels(Quantity):
    """A spread in decibels, which unlike a gain has no linear form."""

    def __call__(self, value: Any) -> float:
        bare = value.strip().removesuffix("dB") if isinstance(value, str) else value
        return Quantity("", self.expected)(bare)


def _reads(unit: str, expected: str) -> BeforeValidator:
    return BeforeValidator(Quantity(unit, expected))


_AT_LEAST_0 = Field(ge=0)
POSITIVE = Field(gt=0)

Whole = Annotated[int, BeforeValidator(_whole), _AT_LEAST_0]
Number = Annotated[float, _reads("", "a number"), _AT_LEAST_0]
Share = Annotated[float, _reads("", "a number from 0 to 1"), Field(ge=0, le=1)]
Gain = Annotated[float, _reads("", "a gain such as -30 dB or 1e-3"), POSITIVE]
Seconds = Annotated[float, _reads("s", "a time such as 4 ms"), _AT_LEAST_0]
Coordinate = Annotated[float, _reads("m", "a length such as 250 m")]
Metres = Annotated[Coordinate, _AT_LEAST_0]
Hertz = Annotated[float, _reads("Hz", "a frequency such as 1.5 GHz"), _AT_LEAST_0]
Watts = Annotated[float, _reads("W", "a power such as 200 mW or 23 dBm"), _AT_LEAST_0]
Joules = Annotated[float, _reads("J", "an energy such as 20 mJ"), _AT_LEAST_0]
Bits = Annotated[float, _reads("bit", "a size such as 100 kbit or 12 kB"), _AT_LEAST_0]
BitsPerSecond = Annotated[float, _reads("bit/s", "a rate such as 1 Gbit/s"), _AT_LEAST_0]
WattsPerHertz = Annotated[float, _reads("W/Hz", "a density such as -174 dBm/Hz"), POSITIVE]
_CYCLES_PER_BIT = _reads("cycle/bit", "a number such as 500, or 5900 cycles/byte")
CyclesPerBit = Annotated[float, _CYCLES_PER_BIT, POSITIVE]
CyclesPerBitOrZero = Annotated[float, _CYCLES_PER_BIT, _AT_LEAST_0]
MetresPerSecond = Annotated[float, _reads("m/s", "a speed such as 1.4 m/s or 50 km/h"), _AT_LEAST_0]
SquareMetres = Annotated[float, _reads("m²", "an area such as 25 cm2"), _AT_LEAST_0]
Decibels = Annotated[float, BeforeValidator(_Decibels("dB", "a spread such as 8 dB")), _AT_LEAST_0]
