"""The keys of movement."""

from typing import Annotated

import numpy as np
from pydantic import Field

from mecnet import units
from mecnet.datafiles.source import Source
from mecnet.datafiles.traces import MoveTrace
from mecnet.scenario.distributions import Distribution
from mecnet.scenario.models import MobilityModel
from mecnet.scenario.places import Point
from mecnet.scenario.plugins import Reference
from mecnet.scenario.sections import FileSection, model_field


class Speed(Distribution[Annotated[units.MetresPerSecond, units.POSITIVE], units.MetresPerSecond]):
    """Of one leg."""


class Pause(Distribution[units.Seconds, units.Seconds]):
    """At one waypoint."""


class Mobility(FileSection):
    SECTION, BASE = "mobility", MobilityModel

    model: Reference = model_field(SECTION)
    speed: Speed | None = Field(None, description="Drawn for each leg; above 0.")
    pause: Pause | None = Field(None, description="At each waypoint; none if absent.")
    area: tuple[units.Metres, units.Metres] | None = Field(
        None, description="Of the waypoints; else `place.area`, or the box around all nodes."
    )
    corner: Point | None = Field(None, description="With `area`; `[0, 0]` if absent.")
    stay: bool | None = Field(
        None, description="Traced devices exist before their first row and after their last too."
    )

    def _read(self, source: Source) -> MoveTrace:
        from mecnet.datafiles.movement import read_move_trace

        return read_move_trace(source)

    def own_positions(
        self, model: MobilityModel, times_s: np.ndarray, last_m: np.ndarray, out: np.ndarray
    ) -> None:
        """Fill `out` (slots, devices, 2) from a user's model, and leave the last in `last_m`."""
        expected = f"finite positions shaped {last_m.shape}"
        for row, time_s in zip(out, times_s.tolist(), strict=True):
            moved_m = model.move(time_s, last_m) if time_s else last_m
            if np.shape(moved_m) != row.shape:
                with self.blamed("move", expected):
                    raise ValueError(f"got shape {np.shape(moved_m)}")
            row[:] = last_m[:] = moved_m
        with self.blamed("move", expected):
            if not np.abs(out).max() <= units.LARGEST:
                raise ValueError("got NaN or infinity")
