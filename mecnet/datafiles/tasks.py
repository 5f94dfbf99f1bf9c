"""Traces of tasks."""

import numpy as np

from mecnet.datafiles.ambiguity import has_repeated_labels, is_numeric, may_be, spare_columns
from mecnet.datafiles.roles import Role
from mecnet.datafiles.series import devices_in, read_timed
from mecnet.datafiles.source import Source
from mecnet.datafiles.table import Table, texts_of
from mecnet.datafiles.times import UNIX_S, read_times
from mecnet.datafiles.traces import TASK_VALUES, TaskTrace

_ROLES = {role: Role(role.replace("_", ""), unit, False) for role, unit in TASK_VALUES.items()} | {
    "size": Role("(task|data|input|packet|payload)?size|bits|bytes|payload", "bit", False),
    "due": Role("", "s", False),  # a deadline on the clock of `time`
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
    settled, doubt = {*table.cells, *source.columns, "device" * bool(devices)}, ""
    amounts = [
        r for r in ("size", "cycles", "deadline", "weight") if not {r, _SAME.get(r)} & settled
    ]
    for name, cells in spare_columns(table):
        labelled = has_repeated_labels(cells)
        if roles := amounts * is_numeric(cells) + ["device"] * (
            labelled and "device" not in settled
        ):
            table.is_ambiguous(may_be(name, roles))
        if labelled and "class" not in settled:
            doubt = doubt or f"{table.files[0].path}: {may_be(name, ['class'])}"
    return TaskTrace(
        time_s[order], began, devices, device[order], kind[order], kinds, **values
    ), doubt


def _values(table: Table) -> dict[str, np.ndarray]:
    for one in (one for one, other in _SAME.items() if one in table and other in table):
        table.is_ambiguous(f"has both {one} and {_SAME[one]}; write `columns: {{{one}: null}}`")
    values = {
        role: table.numbers(role, unit) for role, unit in TASK_VALUES.items() if role in table
    }
    for role, column in values.items():
        wrong, least = (column < 0, "at least") if role == "weight" else (column <= 0, "more than")
        table.refuse(wrong, role, f"expected {least} 0, got {{}}")
    timed = "time" in table and is_numeric(table.cells["time"][:1])
    if "due" in table:
        time_s = table.numbers("time", "s") if timed else np.array([np.inf])
        table.refuse(time_s > UNIX_S[1], "due", "{} needs a `time` in numbers, and a unit for both")
        values["deadline"] = table.numbers("due", "s") - time_s
        table.refuse(values["deadline"] <= 0, "due", "{} is not after the task's time")
    elif "deadline" in table and timed and not (table.notes or "deadline" in table.source.columns):
        left_s, name = (
            values["deadline"] - table.numbers("time", "s"),
            table.header.name("deadline"),
        )
        if left_s.min() > 0 and len(left_s) > 2 and np.ptp(left_s) < np.ptp(values["deadline"]) / 2:
            problem = "the deadlines grow with the times; if they are on the same clock, write "
            problem += f"`columns: {{due: {name}}}` beside `file`, and else `{{deadline: {name}}}`"
            table.is_ambiguous(problem)
    return values
