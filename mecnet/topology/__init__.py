"""Where the nodes stand, and which can reach which."""

from mecnet.topology.network import Network, build_network

__all__ = ["Network", "build_network"]
