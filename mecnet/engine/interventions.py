"""What users' own processes can wait for and do."""

from collections.abc import Generator
from typing import Any

import numpy as np
import simpy
from numpy.typing import ArrayLike

from mecnet.control import Observation
from mecnet.engine.controller import Controller
from mecnet.engine.helpers import HelperPool
from mecnet.engine.watching import Watcher
from mecnet.engine.world import Process, World
from mecnet.errors import UserError
from mecnet.kernels import advance
from mecnet.kernels.state import TOLERANCE
from mecnet.results.recording import Recording
from mecnet.scenario import Scenario
from mecnet.scenario.schema import MAX_NODES
from mecnet.scenario.units import Quantity
from mecnet.topology import Network


class Interventions:
    """The part of `Simulation` for processes. `run` may be left out if there is only one."""

    scenario: Scenario
    network: Network
    env: simpy.Environment
    _world: World
    _controller: Controller
    _helpers: HelperPool
    _recording: Recording

    def process(self, generator: Process) -> simpy.Process:
        """Add a SimPy process."""
        if not isinstance(generator, Generator):
            raise UserError("a process must be a generator: a call of a function that yields")
        return self.env.process(generator)

    @property
    def now_s(self) -> float:
        return self.env.now * self.scenario.slot

    def timeout(self, seconds: float | str) -> simpy.Event:
        """An event `seconds` from now. On a boundary, it comes before the new slot opens."""
        try:
            seconds = Quantity("s", "a time such as 4 ms")(seconds)
        except ValueError as error:
            raise UserError(f"timeout: {error}") from None
        if seconds < 0:
            raise UserError(f"timeout: expected a time of at least 0 s, got {seconds!r}")
        delay = seconds / self.scenario.slot
        boundary = round(self.env.now + delay)
        if abs(self.env.now + delay - boundary) <= TOLERANCE + 1e-15 * boundary:
            delay = max(boundary - self.env.now, 0)
        return self.env.timeout(delay)

    def task_end(self, *, device: int | None = None, run: int | None = None) -> simpy.Event:
        """An event at the next instant when a task of `device`, or of any, completes or drops.

        Its value has the columns of the task table as attributes.
        """
        run, watchers = self._run(run), self._controller.watchers
        if device is not None:
            device = self._index("device", device, self._world.state.devices.shape[1])
        if run not in watchers:
            self._world.make_room(self._recording.rows_per_run)
            watchers[run] = Watcher(self._world, run)
        return watchers[run].next_end(device)

    def snapshot(self, *, run: int | None = None) -> Observation:
        """One run as it is at this instant, with a `runs` axis of length 1."""
        run = self._run(run)
        state = self._world.state.copy(slice(run, run + 1))
        advance(state, 0, 0, state.devices.shape[1], self._world.clock.into_slot_s)
        return Observation(state.read_only(), self.network.of_run(run), self._world.clock.slot)

    def engage_helper(self, station: int, helper: int = 0, *, run: int | None = None) -> None:
        """Take a helper away from its macro station until `release_helper`."""
        self._hold_helper(run, station, helper, engaged=True)

    def release_helper(self, station: int, helper: int = 0, *, run: int | None = None) -> None:
        """Undo `engage_helper`. The helper is idle again unless its owner has engaged it."""
        self._hold_helper(run, station, helper, engaged=False)

    def set_load(
        self, probability: ArrayLike, *, devices: Any = None, run: int | None = None
    ) -> None:
        """Set the arrival probability from the next slot on.

        `devices` is a group's name, an index, a slice or a list; by default, all.
        """
        run = self._run(run)
        values = np.asarray(probability, dtype=float)
        if not ((values >= 0) & (values <= 1)).all():
            raise UserError(f"set_load: expected a probability from 0 to 1, got {probability!r}")
        try:
            if isinstance(devices, str):
                devices = self.network.device_groups[devices]
            chosen = slice(None) if devices is None else devices
            self._world.state.devices["probability"][run, chosen] = values
        except LookupError:
            raise UserError(f"set_load: no such devices: {devices!r}") from None
        except ValueError:
            raise UserError("set_load: expected one probability, or one per device") from None

    def _hold_helper(self, run: int | None, station: int, helper: int, engaged: bool) -> None:
        run = self._run(run)
        station = self._index("station", station, self._world.state.stations.shape[1])
        self._helpers.hold(run, station, self._index("helper", helper, MAX_NODES), engaged)

    def _run(self, run: int | None) -> int:
        if run is None and self.scenario.runs > 1:
            raise UserError(f"say which of the {self.scenario.runs} runs is meant, with run=")
        return self._index("run", run or 0, self.scenario.runs)

    @staticmethod
    def _index(name: str, value: int, count: int) -> int:
        if not isinstance(value, int | np.integer) or not 0 <= value < count:
            raise UserError(f"{name}: expected an index from 0 to {count - 1}, got {value!r}")
        return int(value)
