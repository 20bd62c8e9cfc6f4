"""The paper's estimates: add-one emissions (4), and transitions from information (5, 6)."""

import numpy as np

from pgm_pages._base.arrays import Floats, normalise
from pgm_pages.features.counts import Matrix
from pgm_pages.ranking.inputs import Records
from pgm_pages.ranking.networks import Networks, stored_multipliers


def classic_networks(
    records: Records, counts: Matrix, *, transitions: bool, shared_vocabulary: bool
) -> Networks:
    """P(w | s, c) = (1 + N(w, s, c)) / (|V| + sum of N(., s, c))"""
    sizes = records.sizes()
    tallies = records.membership(np.ones(len(records))) @ counts
    words = records.sizes(counts.sum(axis=1))
    vocabulary = np.full(sizes.shape, counts.shape[1])
    if not shared_vocabulary:
        own = np.diff(tallies.indptr).reshape(sizes.shape)
        vocabulary = np.where(own > 0, own, vocabulary)
    if transitions:
        information = records.sizes(okapi_weights(counts).sum(axis=1))
        start = np.tile(_shares(information.sum(axis=0) / sizes.sum(axis=0)), (len(sizes), 1))
        steps = _shares(information / np.maximum(sizes, 1))
    else:
        start = steps = _shares(np.sign(words))
    return Networks(
        records.sources,
        start,
        steps,
        np.ones(sizes.shape),
        vocabulary + words,
        np.ones(counts.shape[1]),
        *stored_multipliers(tallies.T.tocsr()),
    )


def okapi_weights(counts: Matrix) -> Matrix:
    """Records x terms: TF times IDF.

    TF = tf / (tf + 0.5 + 1.5 length / mean length);  IDF = log((N + 0.5) / df) / log(N + 1)
    """
    lengths = counts.sum(axis=1)
    length = np.repeat(lengths / lengths.mean(), np.diff(counts.indptr))
    frequency = np.bincount(counts.indices)[counts.indices]
    weights = counts.copy()
    weights.data /= counts.data + 0.5 + 1.5 * length
    weights.data *= np.log((len(lengths) + 0.5) / frequency) / np.log(len(lengths) + 1)
    return weights


def _shares(amounts: Floats) -> Floats:
    """Each source's share of its row. They are equal for a category with no words at all."""
    return normalise(amounts + ~amounts.any(axis=-1, keepdims=True))
