"""What a plug-in sees."""

from mecnet.control.action import Action, Mode
from mecnet.control.agent import Agent
from mecnet.control.allocation import allocate
from mecnet.control.decisions import Drop, Local, Offload, Wait
from mecnet.control.device_agent import Device, DeviceAgent, DeviceOutcome, Route
from mecnet.control.encoding import Features, action_from_fractions, features
from mecnet.control.estimates import Estimate, estimate, estimate_joint, estimate_routes
from mecnet.control.learner import Learner
from mecnet.control.lookahead import Lookahead
from mecnet.control.observation import Observation
from mecnet.control.outcome import Outcome
from mecnet.control.registry import make_agent
from mecnet.control.virtual_queue import VirtualQueue
from mecnet.scenario.plugins import Settings

__all__ = [
    "Action",
    "Agent",
    "Device",
    "DeviceAgent",
    "DeviceOutcome",
    "Drop",
    "Estimate",
    "Features",
    "Learner",
    "Local",
    "Lookahead",
    "Mode",
    "Observation",
    "Offload",
    "Outcome",
    "Route",
    "Settings",
    "VirtualQueue",
    "Wait",
    "action_from_fractions",
    "allocate",
    "estimate",
    "estimate_joint",
    "estimate_routes",
    "features",
    "make_agent",
]
