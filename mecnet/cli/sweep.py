"""`mecnet sweep`."""

from pathlib import Path
from typing import Annotated

import typer

from mecnet.cli import options, studies


def command(
    study: Annotated[
        str, typer.Argument(metavar="STUDY", help="A YAML file, or a name from `mecnet list`.")
    ],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="For tables and figures; resumed if it has cells.")
    ],
    overrides: options.Overrides = None,
    seed: options.Seed = None,
    runs: options.Runs = None,
    train_slots: studies.TrainingSlots = None,
    train_seeds: studies.TrainingSeeds = None,
    workers: studies.Workers = None,
    cluster: studies.Cluster = None,
    cache: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep cells here, to share among studies.")
    ] = None,
    overwrite: studies.Overwrite = False,
    reuse: studies.Reuse = False,
) -> None:
    """Run a study: scenario keys × agents × seeds, to tables and figures."""
    from mecnet.scenario.loader import parse_override
    from mecnet.scenario.nodes import Node
    from mecnet.study.design import read_design
    from mecnet.study.studies import conduct

    changes = {
        "set": Node(dict(map(parse_override, overrides or ())), "--set"),
        "training": Node.of(studies.training_keys(train_slots, train_seeds), ""),
        **options.seed_nodes(seed, runs),
    }
    with studies.conducting(out):
        design = read_design(study, changes)
        findings = conduct(design, out, workers, cluster, overwrite, cache, reuse, progress=True)
    studies.print_findings(findings)
    studies.finish(findings)
