"""A discrete-event emulator of mobile edge computing."""

import importlib
from typing import TYPE_CHECKING, Any

import gymnasium

from mecnet.version import VERSION

__version__ = VERSION

# Here, since `gymnasium.make("mecnet:MecNet-v0")` does no more than import this package.
gymnasium.register(
    "MecNet-v0",
    entry_point="mecnet.envs.gym:MecNetEnv",
    vector_entry_point="mecnet.envs.gym:MecNetVectorEnv",
)

# Names load on first use, so that `mecnet --help` does not wait for numba.
_HOMES = {
    "errors": ("AgentError", "CodeChanged", "ScenarioError", "UserError", "require_extra"),
    "scenario": ("Scenario", "load"),
    "scenario.models": ("ArrivalModel", "HarvestModel", "MobilityModel", "PathLossModel"),
    "topology": ("Network",),
    "topology.graph": ("graph",),
    "control": (
        *("Action", "Agent", "Mode", "Observation", "Outcome", "Settings"),
        *("Device", "DeviceAgent", "DeviceOutcome", "Route", "Drop", "Local", "Offload", "Wait"),
        *("Estimate", "estimate", "estimate_joint", "estimate_routes"),
        *("Lookahead", "allocate", "make_agent"),
        *("Features", "Learner", "VirtualQueue", "action_from_fractions", "features"),
    ),
    "results": ("Result", "read_result"),
    "engine": ("Simulation", "run"),
    "checks": ("check", "check_agent"),
    "envs.parallel": ("parallel_env",),
    "training": ("Arena", "train"),
    "study": ("bound", "compare", "read_study", "sweep"),
    "viz.maps": ("show",),
    "viz.reports": ("report",),
}
__all__ = ["kernels", "units", *(name for names in _HOMES.values() for name in names)]

if TYPE_CHECKING:
    from mecnet import kernels as kernels
    from mecnet import units as units
    from mecnet.checks import check as check
    from mecnet.checks import check_agent as check_agent
    from mecnet.control import *  # noqa: F403
    from mecnet.engine import *  # noqa: F403
    from mecnet.envs.parallel import parallel_env as parallel_env
    from mecnet.errors import AgentError as AgentError
    from mecnet.errors import CodeChanged as CodeChanged
    from mecnet.errors import ScenarioError as ScenarioError
    from mecnet.errors import UserError as UserError
    from mecnet.errors import require_extra as require_extra
    from mecnet.results import *  # noqa: F403
    from mecnet.scenario import Scenario as Scenario
    from mecnet.scenario import load as load
    from mecnet.scenario.models import ArrivalModel as ArrivalModel
    from mecnet.scenario.models import HarvestModel as HarvestModel
    from mecnet.scenario.models import MobilityModel as MobilityModel
    from mecnet.scenario.models import PathLossModel as PathLossModel
    from mecnet.study import bound as bound
    from mecnet.study import compare as compare
    from mecnet.study import read_study as read_study
    from mecnet.study import sweep as sweep
    from mecnet.topology import Network as Network
    from mecnet.topology.graph import graph as graph
    from mecnet.training import Arena as Arena
    from mecnet.training import train as train
    from mecnet.viz.maps import show as show
    from mecnet.viz.reports import report as report


def __getattr__(name: str) -> Any:
    if name in ("kernels", "units"):
        return importlib.import_module(f"mecnet.{name}")
    for home, names in _HOMES.items():
        if name in names:
            value = globals()[name] = getattr(importlib.import_module(f"mecnet.{home}"), name)
            return value
    raise AttributeError(f"module 'mecnet' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
