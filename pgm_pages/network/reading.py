"""Reading a grammar's tables back from a network that was changed in pgmpy."""

import re
from collections.abc import Hashable
from typing import Any

import numpy as np
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork, DynamicBayesianNetwork

from pgm_pages._base.arrays import Floats, with_entries
from pgm_pages.errors import InputError, listing
from pgm_pages.grammar import Grammar
from pgm_pages.network.chains import Template, dynamic_network


def grammar_from_network(template: Template, network: Any) -> Grammar:
    """The model's grammar with the start, transition and end tables of one of its networks."""
    if not isinstance(network, DiscreteBayesianNetwork | DynamicBayesianNetwork):
        raise InputError("`network` must come from this model's `unroll` or `to_dbn`")
    grammar = template.grammar
    cpds = {_name(cpd.variable): cpd for cpd in network.cpds}
    slices = _check_the_rest(template, network, cpds)
    states = template.states
    tables = [_table(cpds, f"X_{t}", states, f"X_{t - 1}" if t > 1 else None) for t in slices]
    for t, later in enumerate(tables[2:], 3):
        if not np.allclose(later, tables[1], rtol=1e-9, atol=0):
            odd = 2 if len(tables) > 3 and np.allclose(tables[2], tables[-1]) and t == 3 else t
            raise InputError(
                f"the table of X_{odd} differs from that of X_{t if odd == 2 else 2}: the slices "
                "are tied, so give X_2 and every later X the same table"
            )
    size = len(grammar.states)
    steps = tables[1] if len(tables) > 1 else template.transitions
    if grammar.has_end and (tables[0][0, -1] or steps[-1, :-1].any()):
        raise InputError("X_1 cannot be END, and in X_2 nothing can follow END")
    table = np.zeros_like(grammar.probabilities)
    table[:, : len(states)] = np.vstack([steps[:size], tables[0]])
    if "End" in cpds:
        ends = _table(cpds, "End", [0, 1], f"X_{slices[-1]}", states)[:size, 1]
        # An excerpt's End is 1 throughout, and its start is free: neither is the model's.
        if (ends == 1).all() and not (grammar.chain.end == 1).all():
            raise InputError("End is 1 in every state, as for an excerpt: unroll a whole document")
        _merge_ends(grammar, table, ends)
    return grammar.with_probabilities(table)


def _name(node: Any) -> str:
    """A dynamic network's (X, 0) is the unrolled network's X_1."""
    return node if isinstance(node, str) else f"{node[0]}_{node[1] + 1}"


def _check_the_rest(template: Template, network: Any, cpds: dict[str, TabularCPD]) -> range:
    """Refuse any change that the grammar cannot take over. Return the network's slices."""
    parents = {_name(node): set(map(_name, network.predecessors(node))) for node in network}
    pages = sum(re.fullmatch(r"X_\d+", node) is not None for node in parents)
    own = {tuple(cpd.variable): cpd for cpd in dynamic_network(template).cpds}
    for node, found in parents.items():
        match = re.fullmatch(r"(W)_(\d+)_\d+", node) or re.fullmatch(r"(.+)_(\d+)", node)
        kind, t = (match[1], int(match[2])) if match else (node, pages)
        original, emitter = own.get((kind, min(t - 1, 1))), "C" if template.tied else "X"
        by_kind = {
            "End": [("X", 0)],
            "D": [(emitter, 0)],
            "H": [(template.part, -1), (template.part, 0)],
            "S": [("B", 0)],
            "L": [("X" if f"X_{t}" in found else "C", 0)],
        }
        if original is not None:
            arcs = [
                (parent[0], parent[1] - original.variable[1]) for parent in original.variables[1:]
            ]
        elif kind in template.sources or kind in by_kind or kind == "B":
            arcs = by_kind.get(kind, [(template.part, -1), (template.part, 0)][t == 1 :])
        else:
            raise InputError(f"the node {node} is not part of the model")
        expected = {f"{parent}_{t + step}" for parent, step in arcs}
        # A source has no change to speak of on a first page.
        if found != expected and not (t == 1 and kind in template.sources and found < expected):
            raise InputError(
                f"the arcs into {node} have changed: its parents are [{listing(sorted(found))}], "
                f"and must be [{listing(sorted(expected))}]"
            )
        is_parameter = kind in ("C", "P", "B", "W") or isinstance(network, DynamicBayesianNetwork)
        if is_parameter and kind != "X" and original is not None and node in cpds:
            values = cpds[node].values
            if values.shape != original.values.shape or not np.allclose(values, original.values):
                hint = "; change words with `emissions=`" if kind == "W" else ""
                raise InputError(
                    f"the table of {node} has changed, and only X and End are read{hint}"
                )
    if not pages:
        raise InputError("the network has no node X_1")
    return range(1, pages + 1)


def _table(
    cpds: dict[str, TabularCPD],
    node: str,
    states: list[Any],
    parent: str | None,
    parent_states: list[Hashable] | None = None,
) -> Floats:
    """(parent's states, node's states), in the model's order whatever the table's own."""
    cpd = cpds.get(node)
    if cpd is None or [*map(_name, cpd.variables[1:])] != ([parent] if parent else []):
        raise InputError(f"{node} needs a table, with {parent or 'nothing'} as its parent")
    values = np.asarray(cpd.values, float)
    for axis, wanted in enumerate([states, parent_states or states][: values.ndim]):
        names = cpd.state_names[cpd.variables[axis]]
        if set(names) == set(wanted):
            values = values.take([names.index(name) for name in wanted], axis)
        elif names != list(range(len(wanted))):
            raise InputError(f"the table of {node} must be over the states {listing(wanted)}")
    rows = values.reshape(len(states), -1).T
    if not ((rows >= 0).all() and np.allclose(rows.sum(axis=1), 1, atol=1e-6)):
        raise InputError(f"the table of {node} has a column that is not a distribution")
    return np.asarray(rows / rows.sum(axis=1, keepdims=True))


def _merge_ends(grammar: Grammar, table: Floats, ends: Floats) -> None:
    """The chance of stopping stands both in End and in the transitions: take whichever changed."""
    original = grammar.chain.end
    for row in np.flatnonzero(~np.isclose(ends, original) & ~np.isclose(ends, table[:-1, -1])):
        state = grammar.states[row]
        if not np.isclose(table[row, -1], original[row]):
            raise InputError(f"End and X_2 disagree on the chance of stopping in {state!r}")
        table[row] = with_entries(table[row], {-1: ends[row]}, f"transitions from {state!r}")
