"""The trails between two nodes of a network, and what blocks them."""

from collections.abc import Collection, Hashable, Iterable
from itertools import islice
from typing import NamedTuple, TypeAlias

import networkx as nx

from pgm_pages.errors import InputError, listing

Dag: TypeAlias = "nx.DiGraph[Hashable]"


class Trail(NamedTuple):
    nodes: list[Hashable]
    blocked_at: Hashable | None
    """The first node that is given, or is a collider with no given descendant; None if active."""


def trails(
    network: Dag, a: Hashable, b: Hashable, given: Collection[Hashable] = (), most: int = 4
) -> list[Trail]:
    """The shortest active trail, unless the nodes are d-separated, and then the shortest others.

    >>> rain = nx.DiGraph([("rain", "wet"), ("hose", "wet")])
    >>> trails(rain, "rain", "hose")[0].blocked_at, trails(rain, "rain", "hose", ["wet"])[0]
    ('wet', Trail(nodes=['rain', 'wet', 'hose'], blocked_at=None))
    """
    require_nodes(network, [a, b, *given])
    if a == b or a in given or b in given:
        raise InputError("d-separation is between two different nodes, neither of them given")
    opened = set(given).union(*(nx.ancestors(network, node) for node in given))

    def passes(before: Hashable, node: Hashable, after: Hashable) -> bool:
        collider = network.has_edge(before, node) and network.has_edge(after, node)
        return node in opened if collider else node not in given

    def blocker(path: list[Hashable]) -> Hashable | None:
        triples = zip(path, path[1:], path[2:], strict=False)
        return next((triple[1] for triple in triples if not passes(*triple)), None)

    # Whether a trail may go on depends on the arc that it came by, so search over arcs.
    skeleton: nx.Graph[Hashable] = nx.Graph(list(network.edges))
    skeleton.add_nodes_from((a, b))
    walks, seen, found = [[a, node] for node in skeleton[a]], set(), []
    for walk in walks:
        before, node = walk[-2:]
        if node == b:
            found.append(walk)
            break
        onward = [n for n in skeleton[node] if n not in walk and (node, n) not in seen]
        for after in (after for after in onward if passes(before, node, after)):
            seen.add((node, after))
            walks.append([*walk, after])
    if nx.has_path(skeleton, a, b):
        shortest = islice(nx.shortest_simple_paths(skeleton, a, b), most)
        found += [path for path in shortest if path not in found]
    return [Trail(path, blocker(path)) for path in found[:most]]


def require_nodes(network: Dag, nodes: Iterable[Hashable]) -> None:
    for node in nodes:
        if node not in network:
            raise InputError(f"the network has no node {node!r}; it has {listing(network)}")
