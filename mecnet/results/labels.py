"""The rows in which the terminal and a report show a summary."""

from collections.abc import Callable, Iterable
from typing import Any

from mecnet.kernels.state import DROP_REASONS, SITES
from mecnet.results.summary import PERCENTILES

# A label, a summary, its key, and the factor to the label's unit.
Row = tuple[str, dict[str, Any], str, float]

# The label of each key of the summary, and the factor that brings it to the label's unit.
_ROWS = {
    "cost_per_task": ("cost per task", 1),
    "cost_per_slot": ("cost per slot", 1),
    "arrived": ("arrived", 1),
    "completed": ("completed", 1),
    **{f"completed_{site}": (f"  {site}", 1) for site in SITES},
    "dropped": ("dropped", 1),
    **{f"dropped_{why}": (f"  {why}", 1) for why in DROP_REASONS},
    "in_flight": ("in flight", 1),
    "completion_ratio": ("completed (%)", 100),
    "drop_ratio": ("drop ratio (%)", 100),
    "mean_delay_s": ("mean delay (ms)", 1e3),
    **{f"delay_p{p}_s": (f"  {p}th percentile", 1e3) for p in PERCENTILES},
    "energy_j": ("energy drawn (J)", 1),
    "grid_j": ("  from the grid", 1),
    "harvested_j": ("energy harvested (J)", 1),
    "station_uptime_ratio": ("station uptime (%)", 100),
    "min_rate_missed_ratio": ("least rate missed (%)", 100),
    "apc_met_ratio": ("APC ≥ RPC (%)", 100),
}


def summary_rows(summary: dict[str, Any]) -> list[Row]:
    rows: list[Row] = [
        (label, summary, key, factor) for key, (label, factor) in _ROWS.items() if key in summary
    ]
    recorded = summary["recorded"]
    return rows + [(name, recorded, name, 1) for name in recorded.get("ci95", ())]


def means_table(
    rows: Iterable[Row], runs: int, number: Callable[[float | None, float, int], str]
) -> tuple[tuple[str, ...], list[tuple[str, ...]]]:
    """A header and cells, with intervals if there are any. `number` takes a factor and digits."""
    columns = 2 if runs == 1 else 3
    cells = (
        (label, number(summary[key], factor, 4), number(summary["ci95"][key], factor, 2))
        for label, summary, key, factor in rows
    )
    return ("per run", "mean", "± 95 %")[:columns], [row[:columns] for row in cells]
