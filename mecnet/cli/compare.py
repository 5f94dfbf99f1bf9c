"""`mecnet compare`."""

import json
import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import mecnet
from mecnet.cli import options, studies
from mecnet.cli.terminal import warn

if TYPE_CHECKING:
    from mecnet.study import Findings


def command(
    scenario: options.ScenarioName,
    agents: Annotated[
        list[str], typer.Option(metavar="A,B,...", help="Each as for `mecnet run --agent`.")
    ],
    baseline: Annotated[
        str | None, typer.Option(metavar="A", help="Take differences from it, not from the first.")
    ] = None,
    overrides: options.Overrides = None,
    seed: options.Seed = None,
    runs: options.Runs = None,
    train_slots: studies.TrainingSlots = None,
    train_seeds: studies.TrainingSeeds = None,
    no_bound: Annotated[bool, typer.Option("--no-bound", help="Skip the lower bound.")] = False,
    workers: studies.Workers = None,
    cluster: studies.Cluster = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write tables and figures.")
    ] = None,
    overwrite: studies.Overwrite = False,
    reuse: studies.Reuse = False,
    as_json: options.AsJson = False,
) -> None:
    """Run agents on the same seeds, and compare them. Learners are trained first."""
    loaded = options.load_scenario(scenario, overrides, seed, runs)
    from mecnet.engine.progress import compile_notice

    with compile_notice(), studies.conducting(out):
        warn(mecnet.check(loaded))
        findings = mecnet.compare(
            loaded,
            [name.strip() for names in agents for name in names.split(",") if name.strip()],
            baseline=baseline,
            training=studies.training_keys(train_slots, train_seeds),
            bound=not no_bound,
            workers=workers,
            cluster=cluster,
            out=out,
            overwrite=overwrite,
            reuse=reuse,
        )
    if as_json:
        print(json.dumps(_by_agent(findings), allow_nan=False))
        warn(findings.notes)
    else:
        studies.print_findings(findings)
    studies.finish(findings)


def _by_agent(findings: Findings) -> dict[str, Any]:
    """What `mecnet run --json` gives for each agent, with `difference`, `gap` and timings."""
    from mecnet.results.intervals import RUN_COLUMNS

    metrics = [name for name in findings.runs if name not in RUN_COLUMNS]
    timings = findings.timings.set_index("agent")
    objects = {}
    for agent, rows in findings.summary.groupby("agent", sort=False):
        if agent not in findings.agents:
            continue
        ranked, rows = bool(rows.ranked.all()), rows.set_index("metric").reindex(metrics)
        paired = _means(rows.difference, rows.difference_ci95)
        bounded = rows.dropna(subset="gap")
        objects[agent] = {
            "agent": agent,
            **{key: findings.record[key] for key in ("seed", "runs", "baseline")},
            **_means(rows["mean"], rows.ci95),
            "ranked": ranked,
            "difference": None if agent == findings.baseline else paired,
            "gap": _means(bounded.gap, bounded.gap_ci95) if len(bounded) else None,
            **_numbers(timings.loc[agent]),
        }
    return objects


def _means(means: Any, half_widths: Any) -> dict[str, Any]:
    return _numbers(means) | {"ci95": _numbers(half_widths)}


def _numbers(column: Any) -> dict[str, Any]:
    return {key: value if math.isfinite(value) else None for key, value in column.items()}
