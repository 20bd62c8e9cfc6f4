"""Grammar induction by state merging.

Start from one path per training document, with a state for each page, and merge two states of
one category when they are neighbours, or share a predecessor or a successor (a V). A merge never
disables another, so the fixed point does not depend on the order.

>>> graph = path_graph(np.array([0, 0, 1, 0, 1]), np.array([0, 3, 5]))
>>> [merge.rule for merge in merge_states(graph)]
['neighbours', 'shared predecessor', 'shared successor']
>>> graph.edges[0, 2]["count"]
2
"""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from pgm_pages._base.arrays import Ints
from pgm_pages.grammar.graph import END, START, Graph, State


class Merge(NamedTuple):
    rule: str
    """One of "neighbours", "shared predecessor" and "shared successor"."""
    kept: State
    absorbed: State
    shared: State | None
    """The tip of the V."""


def path_graph(labels: Ints, offsets: Ints) -> Graph:
    """The grammar that accepts just these documents. Node t is page t; `category` is its label."""
    import networkx as nx  # slow to import, and labelling does not need it

    graph: Graph = nx.DiGraph()
    graph.add_nodes_from([START, END])
    graph.add_nodes_from((page, {"category": label}) for page, label in enumerate(labels.tolist()))
    for first, stop in pairwise(offsets):
        nx.add_path(graph, [START, *range(first, stop), END], count=1)
    return graph


def merge_states(graph: Graph) -> Iterator[Merge]:
    """Merge in place until no rule applies. Each merge is yielded just before it is made."""
    pending = deque(graph)
    # Neighbours go first, as in the paper: each run of one label becomes one state.
    for page in [node for node in graph if node not in (START, END)]:
        for before in list(graph.pred[page]):
            if _category(graph, before) == _category(graph, page):
                yield Merge("neighbours", before, page, None)
                _absorb(graph, before, page)
    while pending:
        node = pending.popleft()
        for merge in _merges_around(graph, node):
            if merge.kept in graph and merge.absorbed in graph:
                yield merge
                _absorb(graph, merge.kept, merge.absorbed)
                pending.extend([merge.kept, node])


def merged_states(labels: Ints, offsets: Ints) -> tuple[Ints, Ints]:
    """Each page's state at the fixed point, and each state's category."""
    # A run of one label would merge at once, so one of its pages can stand for it.
    opens = np.diff(labels, prepend=-1) != 0
    opens[offsets[:-1]] = True
    run = np.cumsum(opens) - 1
    graph = path_graph(labels[opens], np.append(run[offsets[:-1]], run[-1] + 1))
    from networkx.utils import UnionFind

    groups: UnionFind[State] = UnionFind(range(run[-1] + 1))
    for merge in merge_states(graph):
        groups.union(merge.kept, merge.absorbed)
    group = np.array([groups[index] for index in range(run[-1] + 1)])
    return numbered_states(group[run], labels, offsets)


def numbered_states(group: Ints, labels: Ints, offsets: Ints) -> tuple[Ints, Ints]:
    """Number groups of pages by category, then by where in a document they tend to be."""
    _, first, group = np.unique(group, return_index=True, return_inverse=True)
    lengths = np.diff(offsets)
    place = (np.arange(len(labels)) - np.repeat(offsets[:-1], lengths)) / np.repeat(
        lengths, lengths
    )
    order = np.lexsort((np.bincount(group, place) / np.bincount(group), labels[first]))
    return np.argsort(order)[group], labels[first][order]


def _category(graph: Graph, node: State) -> State:
    category: State = graph.nodes[node].get("category", node)
    return category


def _merges_around(graph: Graph, node: State) -> list[Merge]:
    if node not in graph:
        return []
    return [
        Merge("neighbours", node, other, None)
        for other in chain(graph.pred[node], graph.succ[node])
        if other != node and _category(graph, other) == _category(graph, node)
    ] or [
        *_v_merges(graph, graph.succ[node], "shared predecessor", node),
        *_v_merges(graph, graph.pred[node], "shared successor", node),
    ]


def _v_merges(graph: Graph, arms: Iterable[State], rule: str, tip: State) -> Iterator[Merge]:
    first: dict[State, State] = {}
    for arm in arms:
        kept = first.setdefault(_category(graph, arm), arm)
        if kept != arm:
            yield Merge(rule, kept, arm, tip)


def _absorb(graph: Graph, kept: State, absorbed: State) -> None:
    steps = {(source, absorbed): edge["count"] for source, edge in graph.pred[absorbed].items()}
    steps |= {(absorbed, target): edge["count"] for target, edge in graph.succ[absorbed].items()}
    graph.remove_node(absorbed)
    for ends, count in steps.items():
        source, target = (kept if end == absorbed else end for end in ends)
        before = graph.get_edge_data(source, target, {"count": 0})["count"]
        graph.add_edge(source, target, count=before + count)
