"""Scenarios that earlier versions wrote, and that need help to mean what they meant."""

from pathlib import Path

from mecnet.scenario.radio import LEAST_DEFAULT_REACH
from mecnet.scenario.schema import Scenario

_OF_THE_NETWORK = ("radio", "stations", "devices", "placement_seed")


def as_first_run(scenario: Scenario) -> Scenario:
    """A result of 0.1 repeats with that version's fixed default reach, while its network stands."""
    source = Path(scenario.written.source)
    if (
        scenario.provenance is None
        and source.name == "scenario.yaml"
        and source.with_name("runs.parquet").exists()
        and not source.with_name("study.json").exists()
        and not any(key.startswith(_OF_THE_NETWORK) for key in scenario.overrides)
    ):
        return scenario.with_default_reach(LEAST_DEFAULT_REACH)
    return scenario
