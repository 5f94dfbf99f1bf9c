"""Which code wrote a result, and telling when a repeat runs other code."""

import warnings
from collections.abc import Mapping
from typing import Annotated

from pydantic import AfterValidator, Field

from mecnet.errors import CodeChanged
from mecnet.scenario.strict import FrozenDict, Strict
from mecnet.version import VERSION


class Provenance(Strict):
    mecnet_version: str = Field(default=VERSION, description="That wrote the file.")
    code: Annotated[dict[str, str], AfterValidator(FrozenDict)] = Field(
        default_factory=FrozenDict,
        description="A digest of your own code, by the key that names it.",
    )


def warn_of_changes(then: Mapping[str, str], now: Mapping[str, str], since: str) -> None:
    for key in then:
        if now.get(key, then[key]) != then[key]:
            message = f"{key} has changed since {since}, so the results may differ"
            warnings.warn(message, CodeChanged, stacklevel=2)
