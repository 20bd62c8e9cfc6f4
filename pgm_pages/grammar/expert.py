"""A grammar that somebody drew: its missing edges are hard constraints."""

from collections.abc import Iterable
from typing import Any

import networkx as nx
import numpy as np

from pgm_pages._base.arrays import Floats, normalise
from pgm_pages.documents.labels import Category, LabelMatcher, as_category, sorted_categories
from pgm_pages.errors import SettingError, listing
from pgm_pages.grammar.graph import END, MAX_STATES, START, Boundary, Grammar, Graph, State


def expert_grammar(graph: Graph, labels: Iterable[Category] = ()) -> Grammar:
    """The grammar of a graph, in which a node without `category` is its own.

    Without START any state may come first, and without END any may come last. Each edge weighs
    its `probability` if it has one, or else one pseudo-count plus its `count`.
    """
    _check(graph)
    category_of = {
        as_category(node): as_category(category)
        for node, attributes in graph.nodes(data=True)
        if not isinstance(node, Boundary)
        for category in [attributes.get("category", node)]
    }
    categories = sorted_categories(category_of.values())
    missing = [label for label in labels if label not in categories]
    if missing:
        raise SettingError(
            f"the grammar has no state for {listing(missing)}; it has {listing(categories, 40)}"
        )
    position = {category: index for index, category in enumerate(categories)}
    states = sorted(category_of, key=lambda state: position[category_of[state]])
    index: dict[State, int] = {START: -1, END: -1} | {state: i for i, state in enumerate(states)}
    counts, weights = np.zeros((2, len(states) + 1, len(states) + 1))
    if START not in graph:
        weights[-1, :-1] = 1
    for source, target, attributes in graph.edges(data=True):
        edge = index[source], index[target]
        counts[edge] = _number(attributes, "count", 0, source, target)
        weights[edge] = _number(attributes, "probability", 1 + counts[edge], source, target)
    _check_ways_on(weights, [*states, START])
    category = np.array([position[category_of[state]] for state in states], np.int64)
    hosts = [graph.nodes[state].get("host", category_of[state]) for state in states]
    host = np.array([*map(LabelMatcher(categories).position, hosts)], np.int64)
    own = (host == category).all()
    return Grammar(categories, states, category, counts, normalise(weights), None if own else host)


def _check(graph: Graph) -> None:
    if not isinstance(graph, nx.DiGraph) or graph.is_multigraph():
        raise SettingError(f"a grammar must be a networkx.DiGraph, not {type(graph).__name__}")
    states = [node for node in graph if not isinstance(node, Boundary)]
    if not 0 < len(states) <= MAX_STATES:
        raise SettingError(f"a grammar needs 1 to {MAX_STATES} states; this has {len(states)}")
    if (START in graph and graph.in_degree(START)) or (END in graph and graph.out_degree(END)):
        raise SettingError("no edge of a grammar may enter START or leave END")
    if graph.has_edge(START, END):
        raise SettingError("a grammar cannot go straight from START to END: a document has pages")
    if START in graph and END in graph and not nx.has_path(graph, START, END):
        raise SettingError("the grammar has no path from START to END")


def _number(
    attributes: dict[str, Any], name: str, default: float, source: State, target: State
) -> float:
    value = attributes.get(name, default)
    if not (isinstance(value, int | float | np.number) and 0 <= value < np.inf):
        raise SettingError(f"the edge {source!r} -> {target!r} has the {name} {value!r}")
    return float(value)


def _check_ways_on(weights: Floats, sources: list[State]) -> None:
    stuck = [sources[row] for row in np.flatnonzero(weights.sum(axis=1) == 0)]
    if stuck:
        raise SettingError(
            f"no edge of the grammar leaves {listing(stuck)}: add one to END, or a self-loop"
        )
