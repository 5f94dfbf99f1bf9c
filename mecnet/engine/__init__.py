"""The SimPy processes, their state and their random streams."""

from mecnet.engine.running import run
from mecnet.engine.simulation import Simulation

__all__ = [
    "Simulation",
    "run",
]
