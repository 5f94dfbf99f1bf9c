"""The report of a training."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.ticker import EngFormatter

from mecnet.control.checkpoints import CURVE_METRICS, kept_point, read_record
from mecnet.portable import with_relative_paths
from mecnet.viz.charts import (
    BLUE,
    HEADINGS,
    ORANGE,
    Chart,
    Tile,
    add_legend,
    new_axes,
    summary_tiles,
)
from mecnet.viz.pages import render
from mecnet.viz.wording import counted, number


def training_page(folder: Path) -> str:
    record = with_relative_paths(read_record(folder), folder)
    curve, spent = record["curve"], record["spent"]
    kept = kept_point(curve)
    metrics = [key for key in CURVE_METRICS if all(key in point for point in curve)]
    rows = [
        (
            number(point["slots"]),
            number(point["seconds"], 1, 3),
            *(number(point[key], HEADINGS[key][2]) for key in metrics),
            "kept" * (point is kept),
        )
        for point in curve
    ]
    untrained = Tile("Untrained cost per task", number(curve[0]["cost_per_task"], 1, 3))
    return render(
        "training",
        title=f"{Path(record['agent']['use']).name}: {folder.name}",
        lead=(
            f"{counted(spent['slots'], 'slot')} of training in {number(spent['seconds'], 1, 3)} s, "
            f"from seed {record['seed']}. The weights that were kept are those after "
            f"{counted(kept['slots'], 'slot')}. All figures are from the validation seeds that "
            "chose them, so run the agent for an unbiased result."
        ),
        tiles=[*summary_tiles(kept), untrained],
        charts=[_chart(curve, kept, key) for key in metrics],
        header=("Slots", "Seconds", *map(_title, metrics), ""),
        rows=rows,
        learner_text=json.dumps(record["agent"], indent=2, ensure_ascii=False),
        scenario_text=(folder / "scenario.yaml").read_text(encoding="utf-8"),
    )


def _title(key: str) -> str:
    name, unit, _ = HEADINGS[key]
    return f"{name} ({unit})" if unit else name


def _chart(curve: list[dict[str, Any]], kept: dict[str, Any], key: str) -> Chart:
    name, _, factor = HEADINGS[key]
    figure, axes = new_axes("Training slots", _title(key))
    values = factor * np.array([point[key] for point in curve], dtype=float)
    axes.plot([point["slots"] for point in curve], values, ".-", color=BLUE, label="validation")
    value = values[curve.index(kept)]
    label = f"kept: {number(value, 1, 3)}"
    axes.plot(kept["slots"], value, "o", ms=9, mfc="none", mec=ORANGE, mew=1.8, label=label)
    axes.set_ylim(0, 1.1 * np.nan_to_num(values).max() or 1)
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.locator_params(axis="x", nbins=6)
    add_legend(axes)
    return Chart(name, "", figure)
