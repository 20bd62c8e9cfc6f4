"""Whether the pages from each page on continue those before it."""

import numpy as np

from pgm_pages._base.arrays import Bools, Floats
from pgm_pages.features.context import window_means
from pgm_pages.features.pages import PageFeatures
from pgm_pages.features.printed import MAX_INSERTED

REACH = 20
"""In pages with text."""
_COMMON = 0.05


def shared_words(features: PageFeatures) -> Floats:
    """How many uncommon words recur across the step into each page, against the steps around."""
    documents, words = features.documents, features.bags.tokens.words
    counts = features.bags.count(np.arange(len(words)), len(words)).tocsc()
    page = counts.indices.astype(np.int64)
    word = np.repeat(np.arange(len(words)), np.diff(counts.indptr))
    _, group, pages = np.unique(
        word * len(documents.names) + documents.document[page],
        return_inverse=True,
        return_counts=True,
    )
    uncommon = pages[group] <= np.maximum(5, _COMMON * documents.lengths[documents.document[page]])
    full = np.cumsum(features.length >= 30)
    links = (np.diff(group) == 0) & uncommon[1:] & (np.diff(full[page]) <= REACH)
    steps = np.bincount(page[:-1][links] + 1, minlength=len(features) + 1)
    steps -= np.bincount(page[1:][links] + 1, minlength=len(features) + 1)
    crossing = np.cumsum(steps)[:-1, None] + 5.0
    (around,) = window_means(crossing, documents, [(-3 * REACH, 3 * REACH)])
    return np.asarray(np.log(crossing / around)[:, 0].clip(-2, 0.5))


def numbers_go_on(features: PageFeatures) -> Bools:
    """Whether the printed numbers on both sides of the step into each page are of one series."""
    numbers, here = features.numbers, np.arange(len(features))
    read = np.flatnonzero(numbers.line >= 0)
    if not read.size:
        return np.zeros(len(features), bool)
    after = np.searchsorted(read, here)
    a, b = read[(after - 1).clip(0)], read[after.clip(max=len(read) - 1)]
    rise = numbers.number[b] - numbers.number[a]
    same = (numbers.style[a] == numbers.style[b]) & (np.abs(rise - (b - a)) <= MAX_INSERTED)
    return np.asarray(
        same & (rise > 0) & (np.diff(features.documents.document[[a, b]], axis=0)[0] == 0)
    )
