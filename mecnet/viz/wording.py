"""Numbers in the text of pages and maps."""

import math

from mecnet.results.captions import rounded

_THOUSANDS = "\N{NO-BREAK SPACE}"


def number(value: float | None, factor: float = 1, digits: int = 4) -> str:
    if value is None or math.isnan(value):
        return "–"
    return rounded(value * factor, digits, _THOUSANDS)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}".replace(",", _THOUSANDS)
