"""Traces of power, or of irradiance."""

import numpy as np

from mecnet.datafiles.roles import Role
from mecnet.datafiles.series import read_timed, sort_series
from mecnet.datafiles.source import Source
from mecnet.datafiles.table import Table, texts_of
from mecnet.datafiles.traces import PowerTrace
from mecnet.errors import ScenarioError

MAX_POWER_VALUES = 25_000_000
POWER = {"power": Role("(harvest|harvested)?power|p|watts|harvest", "W")}


def read_power_trace(source: Source) -> PowerTrace:
    return power_in(read_timed(source, texts_of(source), POWER), "power", "W")


def power_in(table: Table, role: str, unit: str) -> PowerTrace:
    """The last row of a series holds as long as the one before it."""
    power_w, path = table.numbers(role, unit) + 0.0, table.files[0].path  # which turns -0 into 0
    table.refuse(power_w < 0, role, "expected at least 0, got {}; for dBm, give that unit")
    trace, rows, first = sort_series(table, power_w[:, None], role)
    time_s, last = trace.time_s, first[1:] - 1
    by_file = "device" in table and "device" not in table.header.columns
    if by_file and time_s[first[:-1]].max() > time_s[last].min():
        problem = "each file would be a node of its own, but their times lie apart; to join them, "
        table.is_ambiguous(problem + "write `columns: {device: null}`")
    end_s = time_s[last] + (table.source.interval_s or time_s[last] - time_s[last - 1])
    if "end_s" in table.notes:
        end_s[:] = table.notes["end_s"]
        if not time_s.max() < end_s[0] < np.inf:
            raise ScenarioError(f"{path}: end_s: expected a time after the last row")
    elif (alone := last[np.diff(first) == 1]).size and not table.source.interval_s:
        problem = "the only time of its series, so how long it holds is unknown; add a second row"
        raise ScenarioError(f"{table.where(rows[alone[0]])}: {problem}")
    edges_s = np.unique(np.concatenate([time_s, end_s]))
    if (len(edges_s) - 1) * len(end_s) > MAX_POWER_VALUES:
        problem = f"devices × times exceed the limit of {MAX_POWER_VALUES} values"
        raise ScenarioError(f"{path}: {problem}; give the devices the same times")
    grid_w, edge = np.zeros((len(edges_s) - 1, len(end_s))), np.searchsorted(edges_s, time_s)
    for number, end in enumerate(np.searchsorted(edges_s, end_s)):
        own = slice(first[number], first[number + 1])
        held = np.diff(edge[own], append=end)
        grid_w[edge[own][0] : end, number] = np.repeat(power_w[rows[own]], held)
    typical = table.notes.get("year") == "typical"
    return PowerTrace(edges_s, trace.began, trace.devices, grid_w, typical)
