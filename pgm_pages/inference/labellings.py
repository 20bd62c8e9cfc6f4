"""The best few labellings of a document. A labelling is a category for each page."""

import heapq
from typing import NamedTuple

import numpy as np

from pgm_pages._base.arrays import Floats, Ints, log
from pgm_pages.inference.trellis import Trellis


class Labellings(NamedTuple):
    categories: Ints
    """(k, T)."""
    probabilities: Floats
    """(k,): the posterior of each, summed over all the paths that give it."""


def best_labellings(trellis: Trellis, k: int) -> Labellings:
    """The first k distinct labellings of one document, in the order of their best paths.

    Any number of paths may share a labelling, so this partitions labellings (Lawler, 1972). One
    that is not yet listed agrees with a listed one up to some page, and there takes another
    category. Forward and backward maxima score the best path of every such subset at once, so
    each labelling costs three passes over the pages.
    """
    onward, total = trellis.log_onward(maximise=True), trellis.log_likelihood()[0]
    found: list[Ints] = []
    scores: list[float] = []
    # A subset: minus its best score, the labelling that it leaves, on which page, and for what.
    subsets: list[tuple[float, int, int, int]] = []
    prefix: Ints = np.empty(0, np.int64)
    while True:
        labels = trellis.chain.category[_starting_with(trellis, prefix).max_product().states]
        labelled = _starting_with(trellis, labels)
        found.append(labels)
        scores.append(labelled.log_likelihood()[0] - total)
        departures = _departures(labelled, labels, onward)
        departures[: len(prefix)] = -np.inf
        for cell in np.argsort(-departures, axis=None, stable=True)[: k - len(found)].tolist():
            t, category = divmod(cell, departures.shape[1])
            if departures[t, category] > -np.inf:
                heapq.heappush(subsets, (-departures[t, category], len(found) - 1, t, category))
        if len(found) == k or not subsets:
            return Labellings(np.array(found), np.exp(np.minimum(scores, 0)))
        _, parent, t, category = heapq.heappop(subsets)
        prefix = np.append(found[parent][:t], category)


def _starting_with(trellis: Trellis, prefix: Ints) -> Trellis:
    known = np.zeros((trellis.offsets[-1], len(trellis.chain.first_states)))
    known[: len(prefix)] = -np.inf
    known[np.arange(len(prefix)), prefix] = 0
    return trellis.given(known)


def _departures(labelled: Trellis, labels: Ints, onward: Floats) -> Floats:
    """(T, K): the best log score of a path with `labels` before page t, and k instead on t."""
    chain, before = labelled.chain, labelled.log_forward(maximise=True)
    arrivals = np.full(onward.shape, -np.inf)
    arrivals[0] = log(chain.start)
    for state, category in enumerate(chain.category):
        t = np.flatnonzero(labels[:-1] == category) + 1
        steps = log(chain.transitions[state]) + chain.changes[state] * labelled.log_entering[t]
        arrivals[t] = np.maximum(arrivals[t], before[t - 1, state, None] + steps)
    scores: Floats = np.maximum.reduceat(arrivals + onward, chain.first_states, axis=1)
    scores[np.arange(len(labels)), labels] = -np.inf
    return scores
