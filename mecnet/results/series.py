"""The slot table in a few bins of time, read a piece at a time."""

import math
from collections.abc import Sequence

import numpy as np

from mecnet.errors import UserError
from mecnet.results.result import Result


def binned_slots(
    result: Result, columns: Sequence[str], most_bins: int
) -> tuple[np.ndarray, dict[str, np.ndarray]] | None:
    """The bins' edges in slots, and each column's means shaped (runs, bins); none if not kept."""
    import pyarrow.parquet as pq

    scenario = result.scenario
    if result.folder is None or not (path := result.folder / "slots.parquet").exists():
        return None
    width = math.ceil((scenario.slots - scenario.warmup) / most_bins)
    edges = np.r_[scenario.warmup : scenario.slots : width, scenario.slots]
    sums = {name: np.zeros((scenario.runs, len(edges) - 1)) for name in columns}
    try:
        with pq.ParquetFile(path) as file:
            for batch in file.iter_batches(columns=["run", "slot", *columns]):
                cells = batch["run"].to_numpy(), (batch["slot"].to_numpy() - edges[0]) // width
                for name, total in sums.items():
                    np.add.at(total, cells, batch[name].to_numpy().astype(float))
    except (OSError, ValueError) as error:
        raise UserError(f"cannot read {path}: {error}") from None
    return edges, {name: total / np.diff(edges) for name, total in sums.items()}
