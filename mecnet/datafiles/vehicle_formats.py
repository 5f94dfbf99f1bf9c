"""SUMO's floating-car data and ns-2's movement files, as the text of plain tables."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from xml.parsers import expat

from mecnet.errors import ScenarioError

SUMO_HEADER = r"(?im)^(?=.*timestep_time).*(vehicle|person)_id.*"
_AMOUNT = r"\d{1,20}\.?\d{0,30}(?:[eE][-+]?\d\d?)?"
_NODE, _METRES = r"\$node_?\((\d+)\)", rf"(-?{_AMOUNT})"
_START = re.compile(rf'(?:\$ns_? at 0\.?0* ")?{_NODE} set ([XYZ])_ {_METRES}"?;?')
_ORDER = re.compile(rf'\$ns_? at ({_AMOUNT}) "{_NODE} setdest {_METRES} {_METRES} ({_AMOUNT}) ?";?')


def sumo_csv_tables(text: str) -> Iterator[str]:
    """SUMO's CSV has columns of their own for vehicles and for persons: a table of each."""
    header = found[0].lower() if (found := re.search(SUMO_HEADER, text)) else ""
    for kind in (kind for kind in ("vehicle", "person") if f"{kind}_id" in header):
        own = header.replace("timestep_time", "time").replace(f"{kind}_id", "device")
        own = re.sub(rf"\b{kind}_([xy])\b", r"\1", own).replace("vehicle_", "other_")
        yield re.sub(SUMO_HEADER, own.replace("\\", ""), text, count=1)
    if not header:
        yield text


def sumo_xml_table(path: Path, text: str) -> str:
    """Each position is on the line that it has in the XML."""
    parser, rows, time, lines = expat.ParserCreate(), ["time,device,x,y\n"], "", 1
    vehicles = set(re.findall('<vehicle id="([^"]*)"', text)) if "<person" in text else set()

    def take(name: str, values: dict[str, str]) -> None:
        nonlocal time, lines
        time = values.get("time", "") if name == "timestep" else time
        if name in ("vehicle", "person"):
            gap, get = max(parser.CurrentLineNumber - lines - 1, 0), values.get
            device, lines = get("id", "").replace('"', '""'), lines + gap + 1
            device = f"person {device}" if name == "person" and device in vehicles else device
            rows.append("\n" * gap + f'{time},"{device}",{get("x", "")},{get("y", "")}\n')

    if "<!ENTITY" in text or "<timestep" not in text:
        raise ScenarioError(f"{path}: expected SUMO's --fcd-output: <timestep>s, and no entities")
    parser.StartElementHandler = take
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        raise ScenarioError(f"{path}: not valid XML: {error}") from None
    return "".join(rows)


def ns2_rows(path: Path, text: str) -> Iterator[str]:
    """Each node heads for its latest `setdest` at that speed, and rests once it is there."""
    starts: dict[str, dict[str, float]] = {}
    orders: dict[str, list[list[float]]] = {}
    for number, line in enumerate((" ".join(line.split()) for line in text.split("\n")), 1):
        if found := _START.fullmatch(line):
            starts.setdefault(found[1], {})[found[2]] = float(found[3])
        elif found := _ORDER.fullmatch(line):
            orders.setdefault(found[2], []).append([float(found[at]) for at in (1, 3, 4, 5)])
        elif "$node" in line and line[0] != "#":
            expected = '`$node_(N) set X_ METRES` or `$ns_ at TIME "$node_(N) setdest X Y SPEED"`'
            raise ScenarioError(f"{path}:{number}: expected {expected}")
    yield "device,time_s,x_m,y_m\n"
    for node in starts | orders:
        if not starts.get(node, {}).keys() >= {"X", "Y"}:
            raise ScenarioError(f"{path}: node {node} has no `set X_` and `set Y_`")
        track = {0.0: complex(starts[node]["X"], starts[node]["Y"])}
        own = sorted(orders.get(node, []), key=lambda order: order[0])
        for (at_s, x_m, y_m, speed), (next_s, *_) in zip(own, [*own[1:], [math.inf]], strict=False):
            here = track[at_s] = next(reversed(track.values()))
            way = complex(x_m, y_m) - here
            if way and speed and (end_s := min(at_s + abs(way) / speed, next_s)) > at_s:
                track[end_s] = here + way * min((next_s - at_s) * speed / abs(way), 1)
        yield from (f"{node},{at_s!r},{at.real!r},{at.imag!r}\n" for at_s, at in track.items())
