"""Where the pages of one category begin and end, and how many there are."""

from typing import NamedTuple

import numpy as np

from pgm_pages._base.arrays import Floats
from pgm_pages.inference.trellis import Trellis

_NEGLIGIBLE = 1e-60
"""A count less probable than this is dropped, so that a long document takes linear time."""


class Extent(NamedTuple):
    """Each is (T,), and sums to the probability that the category occurs."""

    first: Floats
    last: Floats
    length: Floats
    """Of 1 to T pages, whether or not they are consecutive."""


def extent(trellis: Trellis, category: int) -> Extent:
    """The posterior of a category's first page, last page and number of pages, in one document.

    Given all the evidence, the states are still a Markov chain. Its forward pass, with the number
    of the category's pages so far as part of the state, gives `length` and `first`.
    """
    inside = trellis.chain.category == category
    marginals, onward = trellis.sum_product().marginals, trellis.log_onward()
    pages = len(marginals)
    first, last, length = np.zeros(pages), np.zeros(pages), np.zeros(pages + 1)

    # Row n is P(X_t, and `fewest` + n of the category's pages so far).
    counted, fewest = marginals[:1], 0
    for t in range(pages):
        arrived = counted @ trellis.posterior_step(t, onward) if t else counted
        first[t] = 0 if fewest else arrived[0] @ inside
        counted = np.zeros((len(arrived) + 1, len(inside)))
        counted[:-1] = arrived * ~inside
        counted[1:] += arrived * inside
        kept = np.flatnonzero(counted.sum(axis=1) > _NEGLIGIBLE)
        counted, fewest = counted[kept[0] : kept[-1] + 1], fewest + kept[0]
    length[fewest : fewest + len(counted)] = counted.sum(axis=1)

    never_again = np.ones(len(inside))
    for t in reversed(range(pages)):
        last[t] = marginals[t] @ (never_again * inside)
        never_again = trellis.posterior_step(t, onward) @ (never_again * ~inside)
    return Extent(first, last, length[1:])
