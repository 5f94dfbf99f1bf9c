"""`mecnet bound`."""

import json

import mecnet
from mecnet.cli import options
from mecnet.cli.terminal import print_means, seeds_of
from mecnet.errors import printable


def command(
    scenario: options.ScenarioName,
    overrides: options.Overrides = None,
    seed: options.Seed = None,
    runs: options.Runs = None,
    as_json: options.AsJson = False,
) -> None:
    """Give a cost that no agent can beat on the same seeds."""
    loaded = options.load_scenario(scenario, overrides, seed, runs)
    from rich.progress import Progress

    from mecnet.engine.progress import compile_notice, stderr_options

    with compile_notice(), Progress(**stderr_options()) as bar:
        summary = mecnet.bound(loaded, track=bar.track).summary
    if as_json:
        print(json.dumps(summary, allow_nan=False))
        return
    print(f"No agent costs less on {printable(scenario)}, {seeds_of(summary)}:\n")
    rows = [(key.replace("_", " "), summary, key, 1) for key in summary["ci95"]]
    print_means(rows, summary["runs"])
