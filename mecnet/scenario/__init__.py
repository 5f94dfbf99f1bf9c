"""From YAML to a validated, immutable `Scenario`."""

from mecnet.scenario import units
from mecnet.scenario.loader import ScenarioLike, bundled, load
from mecnet.scenario.schema import DeviceGroup, Harvest, Scenario, StationGroup

__all__ = [
    "DeviceGroup",
    "Harvest",
    "Scenario",
    "ScenarioLike",
    "StationGroup",
    "bundled",
    "load",
    "units",
]
