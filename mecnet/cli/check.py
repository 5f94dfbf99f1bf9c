"""`mecnet check`."""

import mecnet
from mecnet.cli import options
from mecnet.errors import printable


def command(
    scenario: options.ScenarioName,
    agent: options.AgentName = None,
    overrides: options.Overrides = None,
    seed: options.Seed = None,
) -> None:
    """Validate a scenario, explain what is senseless in it, and try an agent on it."""
    loaded = options.load_scenario(scenario, overrides, seed)
    from mecnet.engine.progress import compile_notice

    with compile_notice():
        mecnet.make_agent(agent or loaded.agent, loaded)
        findings = mecnet.check(loaded)
        findings += mecnet.check_agent(loaded, agent) if agent else []
    for finding in findings:
        print(f"warning: {printable(finding)}")
    if agent:
        print(f"{printable(agent)} made only valid decisions in a short trial.")
    devices, stations = loaded.device_count, loaded.station_count
    print(
        f"{printable(scenario)} is valid. Devices: {devices}; stations: {stations}; "
        f"slots: {loaded.slots}; warnings: {len(findings)}."
    )
