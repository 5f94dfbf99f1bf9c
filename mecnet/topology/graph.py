"""The network of one run as a networkx graph."""

import networkx as nx

from mecnet.errors import printable
from mecnet.scenario import ScenarioLike
from mecnet.scenario.bare import load_layout
from mecnet.topology.network import Network, build_network


def graph(scenario: ScenarioLike, seed: int | None = None) -> nx.DiGraph:
    """The nodes and links of one run, or of a bare topology, directed the way that tasks travel.

    Nodes are named `device:3`, `station:0` and `helper:0:2`, and carry `tier`, `group`, `x_m`
    and `y_m`. Edges carry `kind` (`access`, `backhaul` or `d2d`) and `distance_m`.
    """
    scenario = load_layout(scenario, seed=seed)
    return graph_of(build_network(scenario, [scenario.seed]))


def graph_of(network: Network) -> nx.DiGraph:
    scenario = network.scenario
    result = nx.DiGraph()

    def add(kind: str, index: int, tier: str, group: str, link: str | None) -> str:
        node = f"{kind}:{index}"
        x_m, y_m = getattr(network, f"{kind}_position_m")[0, index].tolist()
        result.add_node(node, tier=tier, group=printable(group), x_m=x_m, y_m=y_m)
        if link:
            stations, distances_m = (array[0, index].tolist() for array in getattr(network, link))
            for station, distance_m in zip(stations, distances_m, strict=True):
                result.add_edge(node, f"station:{station}", kind=link, distance_m=distance_m)
        return node

    for name, members in network.station_groups.items():
        group = scenario.stations[name]
        link = "backhaul" if scenario.relays(group) else None
        for index in range(members.start, members.stop):
            node = add("station", index, group.tier, name, link)
            for number in range(group.helper_count):
                helper = f"helper:{index}:{number}"
                result.add_node(helper, **result.nodes[node] | {"tier": "helper"})
                result.add_edge(node, helper, kind="d2d", distance_m=0.0)
    for name, members in network.device_groups.items():
        link = "access" if scenario.devices[name].tx_power else None
        for index in range(members.start, members.stop):
            add("device", index, "device", name, link)
    return result
