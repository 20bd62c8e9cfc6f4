"""A page as the log-linear sources read it: weighted words and layout, on the training scales."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from pgm_pages._base.arrays import Floats, Ints, kernel, offsets_of, runs
from pgm_pages._base.storage import require, storable
from pgm_pages.features.counts import Bags, Matrix
from pgm_pages.features.layout import Columns
from pgm_pages.features.pages import PageFeatures
from pgm_pages.features.scaling import Scaler
from pgm_pages.features.tokens import Tokens
from pgm_pages.features.vocabulary import Vocabulary

FIRST_WORDS, TOP_WORDS, LAST_WORDS = 3, 16, 5
HINGES = 4
"""Each layout value becomes this many columns, so that a linear model can bend its effect."""

_KNEE = 1.5


class Blocks(NamedTuple):
    """A row for each page. What a page cannot give, such as word order from counts, is 0."""

    words: Matrix
    """log(1 + count) * idf, scaled to about unit length."""
    first: Matrix
    top: Matrix
    last: Matrix
    layout: Floats
    """(pages, values * HINGES)."""


@storable("feature extractor")
@dataclass(frozen=True, eq=False)
class FeatureExtractor:
    vocabulary: Vocabulary
    idf: Floats
    measures: list[str]
    scaler: Scaler

    def __post_init__(self) -> None:
        require(self.idf.shape == (len(self.vocabulary),) and (self.idf > 0).all(), "word weights")

    @classmethod
    def learn(cls, features: PageFeatures, vocabulary: Vocabulary, measures: list[str]) -> Self:
        pages = features.counts(vocabulary).count_nonzero(axis=0)
        idf = 1 + np.log((len(features) + 1) / (pages + 1))
        return cls(
            vocabulary, idf, measures, Scaler.learn(_columns(features, vocabulary, measures))
        )

    def blocks(self, features: PageFeatures) -> Blocks:
        return features.derived(self, lambda: self._extract(features))

    def columns(self, features: PageFeatures) -> Columns:
        return _columns(features, self.vocabulary, self.measures)

    def _extract(self, features: PageFeatures) -> Blocks:
        ids, offsets, spellings = features.bags.tokens
        ordered = np.diff(offsets) * ~features.as_counts

        def edge(words: int, at_top: bool) -> Matrix:
            taken = np.minimum(ordered, words)
            chosen = ids[runs(offsets[:-1] if at_top else offsets[1:] - taken, taken)]
            bags = Bags(Tokens(chosen, offsets_of(taken), spellings))
            return self._weighted(bags.count(features.columns_in(self.vocabulary), len(self.idf)))

        return Blocks(
            words=self._weighted(features.counts(self.vocabulary)),
            first=edge(FIRST_WORDS, at_top=True),
            top=edge(TOP_WORDS, at_top=True),
            last=edge(LAST_WORDS, at_top=False),
            layout=hinged(self.scaler.scores(self.columns(features))),
        )

    def _weighted(self, counts: Matrix) -> Matrix:
        values = np.log1p(counts.data, dtype=np.float32)
        _weigh(values, counts.indices, counts.indptr, self.idf)
        return sparse.csr_array((values, counts.indices, counts.indptr), counts.shape)


def hinged(scores: Floats) -> Floats:
    """Each standard score's part above 0, below 0, above the knee and below it."""
    by_value = scores.T
    parts = np.empty((len(by_value), HINGES, len(scores)), np.float32)
    np.maximum(by_value, 0, out=parts[:, 0])
    np.minimum(by_value, 0, out=parts[:, 1])
    np.maximum(by_value - _KNEE, 0, out=parts[:, 2])
    np.minimum(by_value + _KNEE, 0, out=parts[:, 3])
    return parts.reshape(-1, len(scores)).T


def _columns(features: PageFeatures, vocabulary: Vocabulary, measures: list[str]) -> Columns:
    distinct = np.diff(features.counts(vocabulary).indptr)
    return features.layout(measures) | {"variety of words": distinct / (features.length + 5)}


@kernel
def _weigh(values: Floats, columns: Ints, pointers: Ints, idf: Floats) -> None:
    for row in range(len(pointers) - 1):
        # Without this start, a page of one word would weigh as much as a full page.
        square = 25.0
        entries = range(np.uint64(pointers[row]), np.uint64(pointers[row + 1]))
        for entry in entries:
            values[entry] *= idf[np.uint32(columns[entry])]
            square += values[entry] ** 2
        scale = square**-0.5
        for entry in entries:
            values[entry] *= scale
