"""Softmax regression on TF-IDF, with a weight only where a category has the term.

Counts cannot tell that two words always come together, so that one adds nothing to the other.
These weights can, and they are a feature of the multipliers.
"""

import numpy as np

from pgm_pages._base.arrays import Floats, Ints, kernel
from pgm_pages.features.counts import Matrix
from pgm_pages.ranking.products import Rows, as_rows

_STEPS = (3.0, 1.5)
"""The step size in each pass of stochastic gradient descent."""
_BALANCE = 0.3


def regression_weights(counts: Matrix, category: Ints, weight: Floats, pattern: Matrix) -> Floats:
    """One for each stored entry of a terms x categories pattern, from some weighted records."""
    idf = np.log((len(category) + 1) / np.bincount(counts.indices).clip(1))
    values = (1 + np.log(counts.data)) * idf[counts.indices]
    record = np.repeat(np.arange(len(category)), np.diff(counts.indptr))
    values /= np.sqrt(np.bincount(record, values**2))[record]
    texts = *as_rows(counts)[:2], values.astype(np.float32)
    weights = *as_rows(pattern)[:2], np.zeros(pattern.nnz, np.float32)
    # The intercepts take up the categories' sizes, after small ones are weighted up a little.
    sizes = np.bincount(category, minlength=pattern.shape[1]).clip(1)
    weight = weight * (sizes.mean() / sizes[category]) ** _BALANCE
    intercepts = ((1 - _BALANCE) * np.log(sizes)).astype(np.float32)
    random = np.random.default_rng(0)
    for step in _STEPS:
        order = random.permutation(len(category))
        _descend(texts, category, step * weight, order, intercepts, weights)
    return weights[2]


@kernel
def _descend(
    texts: Rows, category: Ints, steps: Floats, order: Ints, intercepts: Floats, weights: Rows
) -> None:
    pointers, terms, values = texts
    starts, columns, into = weights
    for text in order:
        slopes = intercepts.copy()
        for at in range(pointers[text], pointers[text + 1]):
            for entry in range(np.uint32(starts[terms[at]]), np.uint32(starts[terms[at] + 1])):
                slopes[np.uint32(columns[entry])] += values[at] * into[entry]
        slopes = np.exp(slopes - slopes.max())
        slopes /= slopes.sum()
        slopes[category[text]] -= 1
        slopes *= np.float32(steps[text])
        for at in range(pointers[text], pointers[text + 1]):
            for entry in range(np.uint32(starts[terms[at]]), np.uint32(starts[terms[at] + 1])):
                into[entry] -= values[at] * slopes[np.uint32(columns[entry])]
