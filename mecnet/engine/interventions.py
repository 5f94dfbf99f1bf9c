"""What users' own processes can wait for and do."""

from collections.abc import Generator
from typing import Any

import numpy as np
import simpy
from numpy.typing import ArrayLike

from mecnet.control import Observation
from mecnet.engine.controller import Controller
from mecnet.engine.helpers import HelperPool
from mecnet.engine.moving import Router
from mecnet.engine.outages import Failures
from mecnet.engine.watching import Watcher
from mecnet.engine.world import Process, World
from mecnet.errors import UserError
from mecnet.kernels import advance
from mecnet.kernels.disruptions import drop_cut_off
from mecnet.results.recording import Recording
from mecnet.scenario import Scenario
from mecnet.scenario.groups import MAX_NODES
from mecnet.topology import Network
from mecnet.topology.network import per_node
from mecnet.units import Quantity


class Interventions:
    """The part of `Simulation` for processes. `run` may be left out if there is only one."""

    scenario: Scenario
    network: Network
    env: simpy.Environment
    _world: World
    _controller: Controller
    _helpers: HelperPool
    _failures: Failures
    _router: Router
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
        seconds = _read("timeout", Quantity("s", "a time such as 4 ms"), seconds)
        if seconds < 0:
            raise UserError(f"timeout: expected a time of at least 0 s, got {seconds!r}")
        return self._world.clock.until(self.env.now + seconds / self.scenario.slot)

    def task_end(self, *, device: int | None = None, run: int | None = None) -> simpy.Event:
        """An event at the next instant when a task of `device`, or of any, completes or drops.

        Its value has the columns of the task table as attributes.
        """
        run, watchers = self._run(run), self._controller.watchers
        if device is not None:
            device = self._device(device)
        if run not in watchers:
            self._world.make_room(self._recording.rows_per_run)
            watchers[run] = Watcher(self._world, run)
        return watchers[run].next_end(device)

    def snapshot(self, *, run: int | None = None) -> Observation:
        """One run as it is at this instant, with a `runs` axis of length 1."""
        run = self._run(run)
        state = self._world.state.copy(slice(run, run + 1))
        advance(state, 0, 0, state.devices.shape[1], self._world.clock.into_slot_s)
        drop_cut_off(state, 0, True)  # which also counts anew what the tasks hold
        return Observation(
            state.read_only(),
            self.network.of_run(run),
            self._world.clock.slot,
            self._world.reroutes,
        )

    def engage_helper(self, station: int, helper: int = 0, *, run: int | None = None) -> None:
        """Take a helper away from its macro station until `release_helper`."""
        self._hold_helper(run, station, helper, engaged=True)

    def release_helper(self, station: int, helper: int = 0, *, run: int | None = None) -> None:
        """Undo `engage_helper`. The helper is idle again unless its owner has engaged it."""
        self._hold_helper(run, station, helper, engaged=False)

    def fail_station(self, station: int, *, run: int | None = None) -> None:
        """Take a station out until `recover_station`, dropping the tasks that need it."""
        self._failures.hold(self._run(run), self._station(station), failed=True)

    def recover_station(self, station: int, *, run: int | None = None) -> None:
        """Undo `fail_station`. It works again unless one of its own outages is going on."""
        self._failures.hold(self._run(run), self._station(station), failed=False)

    def move_device(
        self, device: int, x_m: float | str, y_m: float | str, *, run: int | None = None
    ) -> None:
        """Put a device somewhere else, from the next slot on."""
        run, device = self._run(run), self._device(device)
        for name, members in self.network.device_groups.items():
            if members.start <= device < members.stop and self.scenario.devices[name].mobility:
                raise UserError(f"move_device: device {device} is moved by devices.{name}.mobility")
        length = Quantity("m", "a length such as 250 m")
        x_m, y_m = (_read("move_device", length, value) for value in (x_m, y_m))
        self._router.place(run, device, (x_m, y_m))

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
            modelled = per_node(self.scenario.devices, lambda g: bool(g.tasks.arrivals))[chosen]
            if not modelled.any():
                self._world.state.devices["probability"][run, chosen] = values
        except LookupError:
            raise UserError(f"set_load: no such devices: {devices!r}") from None
        except ValueError:
            raise UserError("set_load: expected one probability, or one per device") from None
        if modelled.any():
            raise UserError("set_load: only for devices with a `probability`, not with `arrivals`")

    def _hold_helper(self, run: int | None, station: int, helper: int, engaged: bool) -> None:
        run, station = self._run(run), self._station(station)
        self._helpers.hold(run, station, self._index("helper", helper, MAX_NODES), engaged)

    def _device(self, device: int) -> int:
        return self._index("device", device, self._world.state.devices.shape[1])

    def _station(self, station: int) -> int:
        return self._index("station", station, self._world.state.stations.shape[1])

    def _run(self, run: int | None) -> int:
        if run is None and self.scenario.runs > 1:
            raise UserError(f"say which of the {self.scenario.runs} runs is meant, with run=")
        return self._index("run", run or 0, self.scenario.runs)

    @staticmethod
    def _index(name: str, value: int, count: int) -> int:
        if not isinstance(value, int | np.integer) or not 0 <= value < count:
            raise UserError(f"{name}: expected an index from 0 to {count - 1}, got {value!r}")
        return int(value)


class OneRun(Interventions):
    """What a process named in a scenario gets as `sim`: one run, and a random stream of its own."""

    def __init__(self, simulation: Interventions, run: int, rng: np.random.Generator) -> None:
        vars(self).update(vars(simulation))
        self.run, self.rng = run, rng

    def _run(self, run: int | None) -> int:
        if run not in (None, self.run):
            raise UserError("a process named in a scenario acts on its own run; leave out run=")
        return self.run


def _read(call: str, quantity: Quantity, value: float | str) -> float:
    try:
        return quantity(value)
    except ValueError as error:
        raise UserError(f"{call}: {error}") from None
