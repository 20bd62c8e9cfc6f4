"""What a picture of a grammar says: its nodes in reading order, and the steps worth drawing."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from pgm_pages._base.arrays import Floats, Ints, normalise
from pgm_pages.documents.known import label_evidence
from pgm_pages.documents.labels import Category, LabelMatcher
from pgm_pages.errors import InputError, listing
from pgm_pages.grammar import Grammar
from pgm_pages.inference import Evidence, NoPathError, Trellis

SEEN = 0.5
"""The least count of a step that training has taken. EM's counts are fractions."""
LIKELY = 0.15
"""A step this probable is drawn even if training never took it, as after an edit."""
_SWEEPS = 3


class Walk(NamedTuple):
    """A document's way through a grammar."""

    pages: Sequence[object]
    categories: Ints
    states: Ints | None
    """None if no path through the states gives these categories."""
    complete: bool = True


def walk_of(grammar: Grammar, path: Iterable[Category]) -> Walk:
    """Read a sequence of states, or of categories, for which the likeliest states are found."""
    names = list(path)
    by_page = isinstance(path, pd.Series) and path.index.name == "page"
    pages = list(
        path.index if isinstance(path, pd.Series) and by_page else range(1, len(names) + 1)
    )
    if not names:
        raise InputError("the path is empty")
    state, category = LabelMatcher(grammar.states).find, LabelMatcher(grammar.categories).find
    states = [state(name) for name in names]
    if None not in states:
        return Walk(pages, grammar.category[np.array(states)], np.array(states))
    labels = [
        category(name) if known is None else grammar.category[known]
        for name, known in zip(names, states, strict=True)
    ]
    if None in labels:
        wrong = labels.index(None)
        raise InputError(
            f"page {pages[wrong]} of the path is {names[wrong]!r}, which is neither a state nor "
            f"one of the categories {listing(grammar.categories)}"
        )
    evidence = Evidence(label_evidence(np.array(labels), len(grammar.categories)))
    try:
        found = Trellis(grammar.chain, evidence, np.array([0, len(names)])).max_product().states
    except NoPathError:
        found = None
    return Walk(pages, np.array(labels), found)


@dataclass(frozen=True, eq=False)
class Steps:
    """A grammar's states, or its categories, as nodes 1 to N. START is 0 and END is N + 1."""

    node: Ints
    """Each state's node."""
    counts: Floats
    probabilities: Floats

    @classmethod
    def of(cls, grammar: Grammar, collapse: bool, fold: bool = False) -> "Steps":
        """A node's steps are those of its states, weighted by how often each is visited.

        With `fold`, a state that interrupts a part shares the node of that part's own state.
        """
        group = grammar.category if collapse else np.arange(len(grammar.states))
        if fold:
            group = np.unique(_hosts(grammar), return_inverse=True)[1]
        size = group.max() + 1
        visits = np.maximum(grammar.counts.sum(axis=1, keepdims=True), 1e-9)

        def pooled(table: Floats, node: Ints) -> Floats:
            totals = np.zeros((size + 2, size + 2))
            np.add.at(totals, np.ix_(np.append(node, 0), np.append(node, size + 1)), table)
            return totals

        traffic = visits * grammar.probabilities
        node = _reading_order(pooled(traffic, group + 1))[group + 1]
        return cls(node, pooled(grammar.counts, node), normalise(pooled(traffic, node)))

    @property
    def end(self) -> int:
        return len(self.counts) - 1

    def taken(self, nodes: Ints, complete: bool) -> np.ndarray:
        """The steps that a walk over these nodes takes."""
        stops = [self.end] if complete and self.probabilities[:, -1].any() else []
        taken = np.zeros(self.counts.shape, bool)
        for step in pairwise([*([0] if complete else []), *nodes, *stops]):
            taken[step] = True
        return taken

    def attested(self) -> np.ndarray:
        """Every possible step, unless smoothing has made a crowd of them possible."""
        possible = self.probabilities > 0
        unseen = possible & (self.counts < SEEN) & (self.probabilities < LIKELY)
        smoothed = self.counts.any() and unseen.sum() > self.end
        return possible & ~unseen if smoothed else possible

    def commonest(self, steps: np.ndarray, number: int) -> np.ndarray:
        """About so many of these steps, with each node's loop and main ways in and out."""
        traffic = steps * (self.counts + self.probabilities)
        np.fill_diagonal(traffic, 0)
        nodes = np.arange(len(traffic))
        kept = np.eye(len(traffic), dtype=bool)
        kept[nodes, traffic.argmax(axis=1)] = kept[traffic.argmax(axis=0), nodes] = True
        kept &= steps
        others = np.argsort(-(traffic * ~kept), axis=None, stable=True)
        kept.flat[others[: max(number - kept.sum(), 0)]] = True
        return np.asarray(kept & steps)


def _hosts(grammar: Grammar) -> Ints:
    """Each state itself or, for an interruption, the state of its part that most leads to it."""
    chain = grammar.chain
    guest = chain.part != chain.category
    steps = grammar.counts[:-1, :-1] + 1e-9 * chain.transitions
    # One interruption may follow another, as a plate does a blank.
    arrivals = steps + steps @ (chain.transitions * guest[:, None])
    fits = ~guest[:, None] & (chain.category[:, None] == chain.part)
    hosts = np.where(fits, arrivals, -1).argmax(axis=0)
    return np.where(guest & fits.any(axis=0), hosts, np.arange(len(guest)))


def _reading_order(traffic: Floats) -> Ints:
    """Each node's place in an order that few of the steps run against.

    Next comes the node with the least share of its arrivals from nodes that are still to come.
    Then each in turn moves to wherever the least traffic runs backwards.
    """
    between = traffic - np.diag(traffic.diagonal())
    arrivals = normalise(between.T)
    arrivals[-1] = 0
    pending = arrivals.sum(axis=1) + ~arrivals.any(axis=1)
    pending[0], pending[-1] = -1, 2
    order = []
    for _ in range(len(traffic)):
        node = int(pending.round(9).argmin())
        order.append(node)
        pending -= arrivals[:, node]
        pending[node] = np.inf
    for node in order[1:-1] * _SWEEPS:
        here = order.index(node)
        del order[here]
        # The traffic that the node gains in the right direction by going after each other one.
        gains = (between[order, node] - between[node, order]).cumsum()[:-1].round(6)
        order.insert(int(gains.argmax()) + 1 if gains.max() > gains[here - 1] else here, node)
    return np.argsort(order)
