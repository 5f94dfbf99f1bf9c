"""Which figures a comparison or a sweep has."""

from mecnet.results.study import Study
from mecnet.viz.bar_figures import bars, differences, paired_rows
from mecnet.viz.line_figures import sweep_lines, training_curves
from mecnet.viz.paper import PaperFigure, paper_style


def study_figures(study: Study) -> dict[str, PaperFigure]:
    """By name: one for each of the study's metrics, and `training` if learners were trained.

    A comparison also has `overview`, with its metrics side by side, and the paired `difference`.
    """
    figures = {}
    metrics = [metric for metric in study.metrics if len(study.of(metric))]
    with paper_style():
        if not study.axes and len(metrics) > 1:
            figures["overview"] = bars(study, metrics[:4])
        figures |= {metric: metric_figure(study, metric) for metric in metrics}
        if not study.axes and metrics and len(paired_rows(study, metrics[0])):
            figures["difference"] = differences(study, metrics[0])
        if len(study.curves):
            figures["training"] = training_curves(study)
    return figures


def metric_figure(study: Study, metric: str) -> PaperFigure:
    """Bars for a comparison. For a sweep, lines along the first axis, and panels for the others."""
    with paper_style():
        return sweep_lines(study, metric) if study.axes else bars(study, [metric])
