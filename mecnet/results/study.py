"""The folder of a comparison or a sweep. A comparison is a sweep without axes.

`study.json` marks it, and is written last:

    format      1
    finished    false until the tables are whole
    kind        "comparison" or "sweep"
    name, title
    mecnet_version, libraries
    code        a digest of the user's own code, by the scenario's key or the agent's label
    scenario    its name, if it came from a file; `scenario.yaml` has every value
    set         the overrides; `steps` has those of each axis's values
    agent_settings  by label, at the first point
    identity    digests that tell this study from another of its name
    bound       whether it was asked for; `no_bound` has the reasons where there is none
    agents      their labels, in order; `learners` are those of them that were trained here
    paths       the labels that name a file or a folder, which tables shorten
    baseline    the agent that differences are taken from
    seed, runs  every agent ran on the seeds `seed` to `seed + runs - 1`
    training    `slots`, `minutes`, `seeds` and `per_point`
    axes        each with the fields of `Axis`
    metrics     those that the figures and the LaTeX table show
    failures    each with `cell`, `message` and `traceback`
    files       all that was written beside it, but for `cells/` and `trainings/`

Each table is there as Parquet and as CSV. It starts with a column per axis, named by the axis's
key, and `agent`, where `"lower bound"` stands for the bound. Numbers are in SI units.

    runs        a row per run: `training_seed` (null but for learners), `seed`, and every metric
    summary     a row per `metric`: `mean`, `difference` from the baseline, and `gap` above the
                bound as a part of it; with half-widths `ci95`, `difference_ci95` and `gap_ci95`.
                `ranked` is false for an agent that leaves its work undone: see `ranking`
    curves      a row per evaluation in training: `training_seed`, `trained_slots`, and validation
                metrics. The axes are null for a training that serves several points
    timings     `decision_s` per run and slot; `elapsed_s` and `training_s` in all

Only `timings` depends on the machine. There are also `table.tex`, and `figures/NAME.pdf`, `.svg`
and `.png`; `mecnet.viz.figures.study_figures` draws those again.
"""

import os
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from mecnet.errors import UserError, suggest
from mecnet.results import ranking
from mecnet.results.captions import caption, spelt
from mecnet.results.intervals import BOUND, summarize_runs
from mecnet.storing import RecordFile

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1
RECORD = "study.json"
RECORD_FILE = RecordFile(RECORD, "study", FORMAT, "holds no comparison or sweep")
TABLES = ("runs", "summary", "curves", "timings")


class Axis(NamedTuple):
    key: str  # of the scenario, and the name of the tables' column
    label: str
    unit: str  # of `shown`; may be empty
    values: list[Any]  # as in the tables: SI numbers, or else text
    shown: list[Any]  # the same in `unit`

    @property
    def title(self) -> str:
        return f"{self.label} ({self.unit})" if self.unit else self.label

    def text(self, value: Any) -> str:
        """One of `values` for people, without the unit."""
        shown = self.shown[self.values.index(value)]
        return shown if isinstance(shown, str) else f"{shown:.10g}"


class Study:
    """What a comparison or a sweep found. The tables are data frames; `record` is `study.json`."""

    def __init__(
        self, record: dict[str, Any], tables: dict[str, pd.DataFrame], folder: Path | None = None
    ) -> None:
        self.record, self.folder = record, folder
        self.kind: str = record["kind"]
        self.title: str = record["title"]
        self.agents: list[str] = record["agents"]
        self.baseline: str = record["baseline"]
        self.metrics: list[str] = record["metrics"]
        self.failures: list[dict[str, str]] = record["failures"]
        self.axes = [Axis(**axis) for axis in record["axes"]]
        self.keys = [axis.key for axis in self.axes]
        self.runs, self.curves, self.timings = tables["runs"], tables["curves"], tables["timings"]
        if "completion_ratio" not in self.runs:  # 0.1 did not store it
            self.runs = self.runs.assign(completion_ratio=self.runs.completed / self.runs.arrived)
        current = "ranked" in tables.get("summary", ())
        self.summary = tables["summary"] if current else self.against(self.baseline)

    @classmethod
    def read(cls, folder: str | os.PathLike[str]) -> Self:
        """Open a folder that `mecnet compare` or `mecnet sweep` wrote."""
        import pandas as pd

        path = Path(folder).expanduser().absolute()
        record = RECORD_FILE.read(path)
        if not record.get("finished"):
            raise UserError(f"{path} holds an unfinished study; repeat its command to resume it")
        try:
            tables = {name: pd.read_parquet(path / f"{name}.parquet") for name in TABLES}
            return cls(record, tables, path)
        except (OSError, ValueError, KeyError) as error:
            raise UserError(f"cannot read the study in {path}: {error}") from None

    def against(self, baseline: str) -> pd.DataFrame:
        """`summary`, with the paired differences taken from another agent."""
        if baseline not in self.agents:
            raise UserError(f"no agent {baseline!r} here; {suggest(baseline, self.agents)}")
        trainings = dict.fromkeys(self.record["learners"], self.record["training"]["seeds"])
        shapes = {a: (trainings.get(a, 1), self.record["runs"]) for a in (*self.agents, BOUND)}
        return summarize_runs(self.runs, self.keys, baseline, shapes)

    def of(self, metric: str) -> pd.DataFrame:
        """The rows of `summary` for one metric."""
        if metric not in self.runs:
            raise UserError(
                f"no metric {metric!r}; {suggest(metric, self.summary.metric.unique())}"
            )
        return self.summary[self.summary.metric == metric]

    @property
    def means(self) -> pd.DataFrame:
        """A row per point and agent, and a column per metric."""
        index = [*self.keys, "agent"]
        return self.summary.pivot_table("mean", index, "metric", sort=False)

    @property
    def names(self) -> dict[str, str]:
        """Labels for people: an agent's path is left out unless it tells two apart."""
        labels = [*self.agents, BOUND]
        paths = self.record["paths"]
        short = [PurePath(a.rpartition(":")[2]).name if a in paths else a for a in labels]
        return {
            a: s if s and short.count(s) == 1 else a for a, s in zip(labels, short, strict=True)
        }

    @property
    def marked_names(self) -> dict[str, str]:
        """`names`, with a mark on those that leave work undone at any point."""
        undone = set(self.summary.agent[~self.summary.ranked])
        return {
            agent: name + ranking.MARK * (agent in undone) for agent, name in self.names.items()
        }

    @property
    def notes(self) -> list[str]:
        """Sentences that go under the table."""
        absent = [f"No lower bound: {reason}." for reason in self.record.get("no_bound", ())]
        return [ranking.NOTE] * (not self.summary.ranked.all()) + absent

    @property
    def method(self) -> str:
        """A sentence on what the numbers are."""
        runs, learners = self.record["runs"], self.record["learners"]
        if runs == 1:
            return "One run each, on the same seed."
        seeds = self.record["training"]["seeds"]
        trainings = f", and {seeds} trainings of each learner" if learners and seeds > 1 else ""
        return f"Means with 95 % intervals over the same {runs} seeds{trainings}."

    def text_table(self, timed: bool = False) -> tuple[list[str], list[list[str]]]:
        """A header and rows for people. Differences are paired, and of the first metric."""
        index, names = [*self.keys, "agent"], self.names
        rows = self.summary[[*index, "ranked"]].drop_duplicates()
        columns = [(axis.title, list(map(axis.text, rows[axis.key]))) for axis in self.axes]
        marks = np.where(rows.ranked, "", ranking.MARK)
        columns.append(("Agent", [names[a] + m for a, m in zip(rows.agent, marks, strict=True)]))
        for metric in dict.fromkeys([self.metrics[0], "completion_ratio", *self.metrics]):
            own = rows.merge(self.of(metric), "left", index)
            title, factor = caption(metric, own["mean"])
            columns.append((title, spelt(factor * own["mean"], factor * own.ci95)))
            if metric != self.metrics[0]:
                continue
            base = own["mean"] - own.difference
            percent = 100 / base.abs().where(base > 1e-12 * own["mean"])
            for title, mean, half_width in (
                (
                    f"vs {names[self.baseline]} (%)",
                    percent * own.difference,
                    percent * own.difference_ci95,
                ),
                ("Above bound (%)", 100 * own.gap, 100 * own.gap_ci95),
            ):
                if mean.notna().any():
                    columns.append((title, spelt(mean, half_width, signed=title.startswith("vs"))))
        if timed:
            decision_s = rows.merge(self.timings, "left", index).decision_s
            title, factor = caption("decision_s", decision_s)
            columns.append((title, spelt(factor * decision_s, np.nan)))
        header, cells = zip(*columns, strict=True)
        return list(header), [list(row) for row in zip(*cells, strict=True)]
