"""The vocabulary of a training set, and its pages as counts."""

from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from scipy import sparse

from pgm_pages._base.arrays import Floats, Ints
from pgm_pages.documents.table import Documents
from pgm_pages.features.counts import Bags, Matrix
from pgm_pages.features.vocabulary import Vocabulary, best_terms
from pgm_pages.sequence.training import Settings

BATCH_PAGES = 20_000


class WordCounts(NamedTuple):
    """One batch's share of the statistics. They add up, wherever each was counted."""

    words: list[str]
    counts: Matrix

    @classmethod
    def of(cls, documents: Documents) -> "WordCounts":
        bags = Bags.of(documents)
        words = bags.tokens.words
        return cls(words, bags.count(np.arange(len(words)), len(words)))

    def in_terms(self, vocabulary: Vocabulary) -> Matrix:
        columns = vocabulary.columns(self.words)
        known = np.flatnonzero(columns >= 0)
        shape = len(self.words), len(vocabulary)
        term_of_word = sparse.csr_array((np.ones(len(known)), (known, columns[known])), shape)
        return sparse.csr_array(self.counts @ term_of_word)


def count_terms(
    documents: Documents, labels: Ints, settings: Settings
) -> tuple[Vocabulary, Matrix]:
    """Choose the vocabulary, and count it on each page. Batches run wherever joblib sends them."""
    batches = (batch.detached() for batch in documents.batches(BATCH_PAGES))
    parts: list[WordCounts] = Parallel()(delayed(WordCounts.of)(batch) for batch in batches)
    words = [word for part in parts for word in part.words]
    totals: Floats = np.concatenate([part.counts.sum(axis=0) for part in parts])
    vocabulary = Vocabulary.from_totals(words, totals, settings.language, settings.min_count)
    counts = sparse.vstack([part.in_terms(vocabulary) for part in parts], format="csr")
    best = best_terms(counts, labels, settings.max_words, settings.min_gain)
    return vocabulary.keep(best), counts[:, best]
