"""What `mecnet check` knows about senseless scenarios and broken agents."""

from mecnet.checks.agents import check_agent
from mecnet.checks.scenarios import Finding, check

__all__ = [
    "Finding",
    "check",
    "check_agent",
]
