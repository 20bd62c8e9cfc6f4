"""The generative half of Naive Bayes: a page is a bag of words drawn from its category."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from pgm_pages._base.arrays import Floats, log, normalise, with_entries
from pgm_pages._base.storage import require, storable
from pgm_pages.documents.table import Documents
from pgm_pages.features.counts import Bags, Matrix
from pgm_pages.features.vocabulary import Vocabulary
from pgm_pages.inference import Evidence
from pgm_pages.sources import Term, Terms


@storable("multinomial")
@dataclass(frozen=True, eq=False)
class Multinomial:
    """Equation (5): P(page | c) is the product of P(word | c) over the page's words."""

    vocabulary: Vocabulary
    probabilities: Floats
    """(columns, terms)."""

    def __post_init__(self) -> None:
        table = self.probabilities
        require(table.ndim == 2 and table.shape[1] == len(self.vocabulary), "emissions")
        require(
            (table >= 0).all() and (not table.size or np.allclose(table.sum(1), 1)), "emissions"
        )

    @classmethod
    def estimate(
        cls, vocabulary: Vocabulary, counts: Matrix, membership: Floats, pseudo_count: float = 1
    ) -> Self:
        """Equation (7): P(w | c) = (1 + N(w, c)) / (|V| + sum_w N(w, c)).

        `membership` is (pages, columns): how much of each page counts towards each column.
        """
        return cls(vocabulary, normalise((counts.T @ membership).T + pseudo_count))

    @cached_property
    def log_probabilities(self) -> Floats:
        """(terms, columns)."""
        return np.ascontiguousarray(log(self.probabilities).T)

    def log_likelihoods(self, counts: Matrix) -> Floats:
        return np.asarray(counts @ self.log_probabilities)

    def evidence(self, documents: Documents, complete: bool) -> Evidence:
        return Evidence(self.log_likelihoods(self.vocabulary.count(Bags.of(documents))))

    def terms(self, document: Documents, complete: bool, positions: range) -> list[Terms]:
        counts = self.vocabulary.count(Bags.of(document.excerpt(positions)))
        return [
            Terms(word_terms(self.vocabulary, counts, row, self.log_probabilities), [])
            for row in range(len(positions))
        ]

    def with_words(self, changes: Mapping[int, Mapping[int, float]]) -> Self:
        table = self.probabilities.copy()
        for column, entries in changes.items():
            table[column] = with_entries(table[column], entries, "the word probabilities")
        return replace(self, probabilities=table)


def word_terms(
    vocabulary: Vocabulary, counts: Matrix, row: int, weights: Floats, kind: str = "word"
) -> list[Term]:
    """The parts of `counts[row] @ weights`, one for each word on that page."""
    entries = slice(*counts.indptr[row : row + 2])
    return [
        Term(kind, vocabulary.readable[term], count * weights[term])
        for term, count in zip(counts.indices[entries], counts.data[entries], strict=True)
    ]
