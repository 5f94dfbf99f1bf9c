"""Devices that come and go, as their trace has it."""

import numpy as np

from mecnet.engine.world import Process, World
from mecnet.kernels.disruptions import set_present


def come_and_go(world: World, members: slice, enter: np.ndarray, leave: np.ndarray) -> Process:
    """Device i exists from slot `enter[i]` until `leave[i]` opens."""
    changes, leaving = {0, *enter.tolist(), *leave.tolist()}, set(leave.tolist())
    for slot in range(world.scenario.slots):
        yield world.clock.opening
        if slot in changes:
            set_present(world.state, members.start, (enter <= slot) & (slot < leave))
        if slot in leaving:
            world.unsettled.update(range(len(world.network.seeds)))
