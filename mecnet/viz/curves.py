"""Learning curves."""

import io
from typing import TYPE_CHECKING

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

if TYPE_CHECKING:
    import pandas as pd


def draw_learning_curve(curve: pd.DataFrame, kept: int) -> bytes:
    """Validation cost against training slots, with the row whose checkpoint was `kept`."""
    figure = Figure(figsize=(4.5, 3), dpi=200, layout="constrained")
    axes = figure.subplots()
    cost = curve.cost_per_task.astype(float)
    axes.plot(curve.slots, cost, marker=".")
    label = f"kept: {cost[kept]:.3g}"
    axes.plot(curve.slots[kept], cost[kept], "o", mfc="none", mec="black", ms=9, label=label)
    axes.set(xlabel="Training slots", ylabel="Validation cost per task")
    if cost.max() > 5 * cost.min() > 0:
        axes.set_yscale("log")
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.grid(alpha=0.3, which="both")
    axes.locator_params(axis="x", nbins=5)
    axes.legend()
    figure.savefig(png := io.BytesIO(), format="png")
    return png.getvalue()
