"""What the processes of one simulation share."""

from collections.abc import Callable, Generator
from typing import Any

import simpy

from mecnet.engine.clock import Clock
from mecnet.kernels import State
from mecnet.topology import Network

Process = Generator[simpy.Event, Any, Any]


class World:
    """The network, the clock and the state. Read `state` afresh after a `yield`: it can grow."""

    def __init__(self, network: Network, state: State) -> None:
        self.network = network
        self.scenario = network.scenario
        self.clock = Clock(network.scenario.slot)
        self.state = state
        self.visible = state.read_only()
        # By run: whom to tell when the rest of a slot will go otherwise than foreseen.
        self.on_change: dict[int, Callable[[], None]] = {}
        self.after_grants: list[Callable[[], None]] = []
        self.unsettled: set[int] = set()  # runs disrupted on this boundary, before it opened
        self.reroutes = 0  # grows whenever a device's stations change

    def make_room(self, log_rows: int = 0) -> None:
        self.state = self.state.with_room(log_rows)
        self.visible = self.state.read_only()
