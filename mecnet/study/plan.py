"""A study cut into cells: each is one agent at one point, on one batch of seeds."""

import hashlib
import math
from collections.abc import Callable
from typing import Any, NamedTuple

from mecnet.errors import UserError
from mecnet.results.captions import seeds_text
from mecnet.results.intervals import BOUND
from mecnet.scenario import Scenario
from mecnet.sources import installed_software
from mecnet.study import cells
from mecnet.study.design import Design, Point
from mecnet.study.entrants import Entrants
from mecnet.study.lower_bound import why_no_bound
from mecnet.study.parcels import Parcel
from mecnet.study.worlds import check_code, pack_scenario

MAX_CELLS = 200_000
_RUNS_PER_CELL, _DEVICE_SLOTS_PER_CELL = 32, 2_000_000


class Work(NamedTuple):
    """What a worker is asked to do. Equal keys give equal results, unless the user's code runs."""

    key: str
    function: Callable[..., Any]
    parcels: tuple[Parcel, ...]
    options: dict[str, Any]
    name: str  # for people

    @property
    def runs_users_code(self) -> bool:
        return any(parcel.has_users_code for parcel in self.parcels)


class Cell(NamedTuple):
    point: Point
    agent: str
    work: Work
    training: Work | None = None  # which gives it weights


class Plan:
    """The cells, in the order of the tables. Nothing here depends on who will run them."""

    def __init__(self, design: Design) -> None:
        self.design, self.software = design, installed_software()
        self.learners: set[str] = set()
        self.paths: set[str] = set()
        self.trained_on: dict[str, Scenario] = {}  # by the training's key
        self.no_bound: dict[str, None] = {}  # the reasons, in order
        first = design.points[0].scenario
        self.code = check_code(first)
        self._entrants = Entrants(design)
        self.entrants = {label: self._entrants.at(label, first) for label in design.agents}
        self._base = pack_scenario(design.base, design.files)
        learns = any(entrant.learns for entrant in self.entrants.values())
        trainings = design.training.seeds if learns else 1
        batches = sum(len(self._batches(point.scenario)) for point in design.points)
        if batches * len(design.agents) * trainings > MAX_CELLS:
            raise UserError(f"this study exceeds the limit of {MAX_CELLS:,} cells; divide it")
        self.cells = [cell for point in design.points for cell in self._cells(point)]

    def _batches(self, scenario: Scenario) -> range:
        """The first seed of each."""
        device_slots = scenario.slots * scenario.device_count
        size = min(math.ceil(_DEVICE_SLOTS_PER_CELL / device_slots), _RUNS_PER_CELL)
        return range(self.design.seed, self.design.seed + self.design.runs, size)

    def _cells(self, point: Point) -> list[Cell]:
        design, scenario = self.design, pack_scenario(point.scenario, self.design.files)
        firsts = self._batches(point.scenario)
        batches = [{"seed": seed, "runs": min(firsts.step, firsts.stop - seed)} for seed in firsts]
        settings = zip(design.axes, point.values, strict=True)
        place = "".join(f", {a.key} = {a.text(value)} {a.unit}".rstrip() for a, value in settings)
        made = []
        for label in design.agents:
            entrant = self._entrants.at(label, point.scenario)
            self.paths |= {label} if entrant.is_path else set()
            trainings: list[Work | None] = [None]
            if entrant.learns:
                self.learners.add(label)
                on, where = (scenario, place) if design.training.per_point else (self._base, "")
                budget = design.training.model_dump(include={"slots", "minutes"})
                trainings = [
                    self._work(
                        cells.train_once,
                        (on, entrant.parcel),
                        {"seed": seed, **budget},
                        f"training of {label}{where}",
                    )
                    for seed in range(design.seed, design.seed + design.training.seeds)
                ]
                trained_on = point.scenario if design.training.per_point else design.base
                self.trained_on |= {each.key: trained_on for each in trainings if each}
            parcels = scenario, entrant.parcel
            works = [self._work(cells.evaluate, parcels, each, label + place) for each in batches]
            made += [Cell(point, label, work, training) for training in trainings for work in works]
        if reason := design.keys.bound and why_no_bound(point.scenario):
            self.no_bound[reason] = None
        for batch in batches if design.keys.bound and not reason else ():
            made.append(
                Cell(point, BOUND, self._work(cells.find_bound, (scenario,), batch, BOUND + place))
            )
        return made

    def _work(
        self, function: Any, parcels: tuple[Parcel, ...], options: dict[str, Any], name: str
    ) -> Work:
        key = key_of(self.software, function.__name__, [each.key for each in parcels], options)
        seeds = seeds_text(options["seed"], options.get("runs", 1))
        return Work(key, function, parcels, options, f"{name}, {seeds}")


def key_of(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]
