"""Changing a grammar's probabilities: by hand, or by pruning."""

from collections.abc import Mapping
from itertools import pairwise

import networkx as nx
import numpy as np

from pgm_pages._base.arrays import Bools, normalise, with_entries
from pgm_pages.errors import SettingError
from pgm_pages.grammar.graph import END, START, Grammar, State


def with_transitions(grammar: Grammar, changes: Mapping[tuple[State, State], float]) -> Grammar:
    """Set the probabilities given, and rescale the rest of each of their rows."""
    rows: dict[int, dict[int, float]] = {}
    for edge, probability in changes.items():
        if not (isinstance(edge, tuple) and len(edge) == 2) or edge == (START, END):
            raise SettingError(f"a transition is a pair of states, (from, to), not {edge!r}")
        if edge[1] is END and not grammar.has_end:
            raise SettingError("this grammar has no END: a document may stop in any state")
        rows.setdefault(grammar.row(edge[0]), {})[grammar.column(edge[1])] = probability
    table = grammar.probabilities.copy()
    for row, entries in rows.items():
        table[row] = with_entries(table[row], entries, f"transitions from {grammar.sources[row]!r}")
    edited = grammar.with_probabilities(table)
    if grammar.has_end and not edited.has_end:
        raise SettingError("that deletes the last edge to END, so that no document could finish")
    return edited


def pruned(grammar: Grammar, threshold: float, keep: Bools) -> Grammar:
    """Drop the edges under `threshold`, but for `keep` and those that the states depend on:
    each one's most probable route from START and to END."""
    table = grammar.probabilities
    keep = keep | (table >= threshold) | (table == table.max(axis=1, keepdims=True))

    def cost(_source: State, _target: State, edge: dict[str, float]) -> float:
        return max(0.0, -float(np.log(edge["probability"])))

    routes = list(nx.single_source_dijkstra_path(grammar.graph, START, weight=cost).values())
    if grammar.has_end:
        backwards = nx.single_source_dijkstra_path(grammar.graph.reverse(False), END, weight=cost)
        routes += [route[::-1] for route in backwards.values()]
    for source, target in {step for route in routes for step in pairwise(route)}:
        keep[grammar.row(source), grammar.column(target)] = True
    return grammar.with_probabilities(normalise(table * keep))
