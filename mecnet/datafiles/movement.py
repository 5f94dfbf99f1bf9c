"""Traces of movement."""

import dataclasses
import re

import numpy as np

from mecnet.datafiles.ambiguity import may_be
from mecnet.datafiles.headers import HEADER_WITHIN_CHARACTERS
from mecnet.datafiles.positions import DEGREES, METRES, positions_in
from mecnet.datafiles.series import read_timed, sort_series
from mecnet.datafiles.source import Source
from mecnet.datafiles.table import texts_of
from mecnet.datafiles.traces import MoveTrace
from mecnet.datafiles.vehicle_formats import SUMO_HEADER, ns2_rows, sumo_csv_tables, sumo_xml_table

_JUMP_M, _FASTEST_MPS, _EARTH_RADIUS_M = 1000.0, 400.0, 6.371e6


def read_move_trace(source: Source) -> MoveTrace:
    start = (texts := texts_of(source))[0][1][:HEADER_WITHIN_CHARACTERS]
    if is_ns2 := bool(re.search(r"\$node_?\(\d+\)\s+set", start)):
        texts = [(path, "".join(ns2_rows(path, text))) for path, text in texts]
    elif start.lstrip().startswith("<"):
        texts = [(path, sumo_xml_table(path, text)) for path, text in texts]
    elif re.search(SUMO_HEADER, start):
        texts = [(path, each) for path, text in texts for each in sumo_csv_tables(text)]
    table = read_timed(source, texts, METRES, DEGREES)
    if len(texts) == 2 * len(source.paths):  # a person may have the id of a vehicle
        ids, is_person = table.cells["device"], table.cells.index.get_level_values(0) % 2 == 1
        table.cells["device"] = ids.mask(
            is_person & ids.isin(ids[~is_person]) & (ids != ""), "person " + ids
        )
    # SUMO writes a row for a time step in which nobody is on the road.
    filled = (table.cells.drop(columns="time", errors="ignore") != "").any(axis=1)
    positions = positions_in(table := dataclasses.replace(table, cells=table.cells[filled]))
    points_m = positions.points
    if positions.geographic:  # on a sphere, so that the date line is no jump
        north, east = np.radians(points_m.T)
        around = np.cos(north) * [np.cos(east), np.sin(east)]
        points_m = np.c_[around.T, np.sin(north)] * _EARTH_RADIUS_M
    trace, rows, first = sort_series(table, points_m, "position")
    if not (trace.devices or table.notes or "device" in source.columns):
        if "id" in table and not source.interval_s:
            table.is_ambiguous("it differs in every row, but " + may_be("'id'", ["device"]))
        step_m = np.linalg.norm(np.diff(points_m[rows], axis=0), axis=1)
        for at in np.flatnonzero(
            step_m > np.maximum(_JUMP_M, _FASTEST_MPS * np.diff(trace.time_s))
        ):
            problem = f"one device would jump {step_m[at] / 1e3:.3g} km; if there are several, "
            problem += "write `columns: {device: TITLE}` beside `file`, and else `{device: null}`"
            table.is_ambiguous(problem, rows[at + 1])
    lasting = is_ns2 or table.notes.get("devices") == "lasting"
    points, geographic = positions.points[rows], positions.geographic
    return MoveTrace(trace.time_s, trace.began, trace.devices, points, first, geographic, lasting)
