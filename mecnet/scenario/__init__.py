"""From YAML to a validated, immutable `Scenario`."""

from mecnet.scenario.groups import DeviceGroup, StationGroup
from mecnet.scenario.loader import ScenarioLike, bundled, load
from mecnet.scenario.schema import Scenario

__all__ = [
    "DeviceGroup",
    "Scenario",
    "ScenarioLike",
    "StationGroup",
    "bundled",
    "load",
]
