"""Tables with a time and a device in each row."""

import numpy as np

from mecnet.datafiles import ambiguity
from mecnet.datafiles.roles import Layout, Role
from mecnet.datafiles.source import Source
from mecnet.datafiles.table import Labels, Table, Texts, read_table
from mecnet.datafiles.times import read_times
from mecnet.datafiles.traces import Trace

_TIMES = "(date(and)?|elapsed|unix|arrival)?time|(unix)?timestamp|timeofday"
_TIMES += "|ts?|seconds|elapsed|epoch|arrival"
_DEVICES = (
    "(device|node|user|ue|client|vehicle|taxi|sensor|phone|car)(id|name|no|number|index|idx)?"
)
_DEVICE = {"device": Role(_DEVICES, None, False), "id": Role("(track|trajectory)?id", None, False)}


def read_timed(source: Source, texts: Texts, *layouts: Layout) -> Table:
    """With a time, a date or both, unless rows come at an interval; and perhaps with a device."""
    time, date = Role(_TIMES, "s"), Role("date", "s")
    timings = [{"time": time, "date": date._replace(required=False)}, {"date": date}]
    timings = [{"time": time._replace(required=False)}] if source.interval_s else timings
    table = read_table(source, [{**t, **_DEVICE, **own} for own in layouts for t in timings], texts)
    if source.interval_s and "time" in table:
        table.is_ambiguous("it has times; remove `interval`, or write `columns: {time: null}`")
    return table


def devices_in(table: Table, order: np.ndarray | slice = slice(None)) -> Labels:
    """A bare `id` column names devices unless it differs in every row, as row numbers do."""
    if "device" not in {*table.cells, *table.source.columns}:
        device, devices = table.labels("id", order)
        if len(devices) < len(device):
            return device, devices
    return table.labels("device", order)


def sort_series(
    table: Table, values: np.ndarray, what: str
) -> tuple[Trace, np.ndarray, np.ndarray]:
    """The rows by device and then time, without repeats; and where each device's begin.

    `values` is shaped (rows, dimensions), in units that distances make sense in.
    """
    device, devices = devices_in(table)
    time_s, began = read_times(table, device, once=True)
    by_column = "device" in table.header.columns or (bool(devices) and "device" not in table)
    unnamed = not by_column and "device" not in table.source.columns
    for name, cells in ambiguity.spare_columns(table) if unnamed else ():
        if ambiguity.may_name_series(name, cells, time_s, values):
            table.is_ambiguous(ambiguity.may_be(name, ["device"]))
    rows = np.lexsort((time_s, device))
    again = (np.diff(device[rows]) == 0) & (np.diff(time_s[rows]) == 0)
    earlier, later = rows[:-1][again], rows[1:][again]
    for at in np.flatnonzero((values[earlier] != values[later]).any(axis=1))[:1]:
        problem = f"the same time as {table.line(earlier[at])}, with another {what}; remove one, "
        problem += "or write the times more exactly, in UTC if the clocks changed"
        key = "; if they are two devices, write `columns: {device: TITLE}`"
        table.is_ambiguous(problem + key * unnamed, later[at])
    rows = rows[np.append(True, ~again)]
    first = np.searchsorted(device[rows], np.arange(device.max() + 2))
    return Trace(time_s[rows], began, devices), rows, first
