"""The report of a comparison or a sweep, with the figures and the table of its folder."""

from collections.abc import Iterator
from pathlib import Path

from mecnet.results.captions import caption, spelt
from mecnet.results.study import Study
from mecnet.viz.charts import Chart
from mecnet.viz.figures import study_figures
from mecnet.viz.pages import render
from mecnet.viz.wording import counted, number

_MOST_ROWS, _MOST_FAILURES = 2000, 50


def study_page(folder: Path) -> str:
    study = Study.read(folder)
    header, rows = study.text_table(timed=True)
    note = f"Differences from {study.names[study.baseline]} are paired by seed."
    if len(rows) > _MOST_ROWS:
        note += f" These are {number(_MOST_ROWS)} of {number(len(rows))} rows; summary.csv has all."
    return render(
        "study",
        kind=study.kind,
        title=study.title,
        lead=_lead(study),
        failures=study.failures[:_MOST_FAILURES],
        failed=counted(len(study.failures), "cell"),
        header=header,
        rows=rows[:_MOST_ROWS],
        labels=len(study.axes) + 1,
        note=" ".join([note, *study.notes]),
        charts=list(_charts(study)),
        all_metrics=None if study.axes else _all_metrics(study),
    )


def _lead(study: Study) -> str:
    what = counted(len(study.agents), "agent")
    if study.axes:
        what += " × " + " × ".join(
            f"{counted(len(a.values), 'value')} of {a.label}" for a in study.axes
        )
    return f"{what}, from seed {study.record['seed']}. {study.method}"


def _charts(study: Study) -> Iterator[Chart]:
    special = {
        "difference": (
            f"Difference from {study.names[study.baseline]}",
            "Paired by seed. An interval that does not cross zero is a clear difference.",
        ),
        "training": ("Training", "On the validation seeds. Bands span the trainings."),
    }
    for name, figure in study_figures(study).items():
        if name != "overview":  # it repeats the others
            title, note = special.get(name) or (caption(name, [1])[0].partition(" (")[0], "")
            yield Chart(title, note, figure)


def _all_metrics(study: Study) -> tuple[list[str], list[list[str]]]:
    rows = []
    for metric in study.summary.metric.unique():
        own = study.of(metric).set_index("agent").reindex(study.agents)
        title, factor = caption(metric, own["mean"])
        rows.append([title, *spelt(factor * own["mean"], factor * own.ci95)])
    return ["Per run", *(study.marked_names[agent] for agent in study.agents)], rows
