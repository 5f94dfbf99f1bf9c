"""The base of all agents."""

import functools
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from mecnet.control.action import Action
from mecnet.control.observation import Observation
from mecnet.control.outcome import Outcome
from mecnet.errors import AgentError
from mecnet.scenario import Scenario
from mecnet.scenario.plugins import Configurable
from mecnet.streams import stream
from mecnet.topology import Network

Recorder = Callable[[str, ArrayLike], None]


class Agent(Configurable):
    """Decides for the whole network at once, on arrays shaped (runs, devices[, routes])."""

    network: Network
    wanted_metrics: tuple[str, ...] = ()  # computed even if the scenario lists none
    # For a compiled `act`: the fewest devices, over all its runs, that keep a thread busy.
    devices_per_thread: int | None = None
    _recorder: Recorder | None = None

    def reset(self) -> None:
        """Prepare for a new batch of runs. `scenario`, `network`, `shape` and `rngs` are set."""

    def act(self, obs: Observation) -> Action:
        """Decide about each device's oldest waiting task."""
        raise NotImplementedError(f"{type(self).__name__} must define act(self, obs)")

    def observe(self, outcome: Outcome) -> None:
        """Learn what the last slot cost."""

    def record(self, name: str, value: ArrayLike) -> None:
        """Report a metric: a number, one per run, or (runs, devices). NaN is left out."""
        if self._recorder:
            self._recorder(name, value)

    @property
    def scenario(self) -> Scenario:
        return self.network.scenario

    @property
    def shape(self) -> tuple[int, ...]:
        """(runs, devices)."""
        return self.network.device_position_m.shape[:2]

    @functools.cached_property
    def rngs(self) -> list[np.random.Generator]:
        """One generator per run. Use each for its own run only, or runs depend on their batch."""
        return [stream(seed, "agent") for seed in self.network.seeds]

    def attach(self, network: Network, recorder: Recorder | None = None) -> None:
        """Start on a batch of runs. The engine calls this; so does an agent that wraps another."""
        if not isinstance(getattr(self, "network", network), Network):
            raise AgentError("`network` is the simulated network; give your attribute another name")
        self.network, self._recorder = network, recorder
        self.__dict__.pop("rngs", None)
        self.reset()
