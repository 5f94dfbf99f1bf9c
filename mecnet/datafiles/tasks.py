"""Traces of tasks."""

import dataclasses

import numpy as np
import pandas as pd

from mecnet.datafiles.ambiguity import has_repeated_labels, is_numeric, may_be, spare_columns
from mecnet.datafiles.roles import Role
from mecnet.datafiles.series import devices_in, read_timed
from mecnet.datafiles.source import Source
from mecnet.datafiles.table import Table, texts_of
from mecnet.datafiles.times import UNIX_S, read_times
from mecnet.datafiles.traces import TASK_VALUES, TaskTrace

_ROLES = {role: Role(role.replace("_", ""), unit, False) for role, unit in TASK_VALUES.items()} | {
    "size": Role("(task|data|input|packet|payload)?size|bits|bytes|payload", "bit", False),
    "due": Role("due(time|date|at)?", "s", False),  # a deadline on the clock of `time`
    "class": Role("(task)?class|kind|tasktype", None, False),
}
_SAME = {"cycles": "cycles_per_bit", "deadline": "due"}  # either of a pair will do


def read_task_trace(source: Source) -> tuple[TaskTrace, str]:
    """The trace, and why its file is ambiguous if the scenario has classes."""
    table = read_timed(source, texts_of(source), _ROLES)
    time_s, began = read_times(table, devices_in(table)[0], once=False)
    order = np.argsort(time_s, kind="stable")
    (device, devices), (kind, kinds) = devices_in(table, order), table.labels("class", order)
    values = {role: column[order] for role, column in _values(table).items()}
    trace = TaskTrace(time_s[order], began, devices, device[order], kind[order], kinds, **values)
    settled, doubt = {*table.cells, *source.columns, "device" * bool(devices)}, ""
    amounts = ("size", "cycles", "deadline", "weight")
    for name, cells in spare_columns(table):
        labelled = has_repeated_labels(cells)
        roles = amounts * is_numeric(cells) + ("device",) * labelled
        if unplayed := [role for role in roles if not {role, _SAME.get(role)} & settled]:
            table.is_ambiguous(may_be(name, unplayed))
        if labelled and "class" not in settled:
            doubt = doubt or f"{table.files[0].path}: {may_be(name, ['class'])}"
    return trace, doubt


def _values(table: Table) -> dict[str, np.ndarray]:
    for one in (one for one, other in _SAME.items() if one in table and other in table):
        table.is_ambiguous(f"has both {one} and {_SAME[one]}; write `columns: {{{one}: null}}`")
    values = {r: table.numbers(r, unit) for r, unit in TASK_VALUES.items() if r in table}
    for role, column in values.items():
        wrong, least = (column < 0, "at least") if role == "weight" else (column <= 0, "more than")
        table.refuse(wrong, role, f"expected {least} 0, got {{}}")
    if "due" in table:
        values["deadline"] = _until_due_s(table)
        table.refuse(values["deadline"] <= 0, "due", "{} is not after the task's time")
    elif "deadline" in table and not (table.notes or "deadline" in table.source.columns):
        _refuse_unclear_deadlines(table, values["deadline"])
    return values


def _until_due_s(table: Table) -> np.ndarray:
    """Without a unit of its own, `due` is spelt as `time` is."""
    if "time" not in table:
        table.is_ambiguous("`due` needs a column for `time`")
    if table.header.columns["due"].unit:
        return table.numbers("due", "s") - table.numbers("time", "s")
    both = pd.concat([table.cells, table.cells.assign(time=table.cells["due"])])
    side = np.repeat([0, 1], len(table.cells))
    time_s, _ = read_times(dataclasses.replace(table, cells=both), side, once=False)
    return time_s[side == 1] - time_s[side == 0]


def _refuse_unclear_deadlines(table: Table, deadline_s: np.ndarray) -> None:
    columns, name, on_the_clock = table.header.columns, table.header.name("deadline"), False
    if "time" in table and is_numeric(table.cells["time"][:1]):
        if columns["time"].unit not in (None, "s") and not columns["deadline"].unit:
            key = f"`columns: {{deadline: {{column: {name}, unit: UNIT}}}}`"
            table.is_ambiguous(f"`time` has a unit and {name} has none; write {key}")
        time_s, count = table.numbers("time", "s"), len(deadline_s)
        if (deadline_s > time_s).all() and np.ptp(deadline_s) and np.ptp(time_s):
            together = count > 2 and np.corrcoef(time_s, deadline_s)[0, 1] > min(
                0.9, 2.5 / count**0.5
            )
            on_the_clock = together or (deadline_s - time_s).max() < time_s.min()
    if on_the_clock or deadline_s.min() > UNIX_S[0]:
        problem = "the deadlines go with the times; if they are on the same clock, write "
        problem += f"`columns: {{due: {name}}}` beside `file`, and else `{{deadline: {name}}}`"
        table.is_ambiguous(problem)
