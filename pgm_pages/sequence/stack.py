"""How far the default model trusts each of its sources, for each kind of input."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pgm_pages._base.arrays import Bools, Floats, Ints
from pgm_pages._base.storage import require, storable
from pgm_pages.features.pages import PageFeatures
from pgm_pages.features.vocabulary import Vocabulary
from pgm_pages.sources.base import READS
from pgm_pages.sources.position import wholeness

TEXT, COUNTS = 0, 1
PAGE, PAST, DOCUMENT = range(len(READS))

UNFAMILIAR_SHARE, UNFAMILIAR_WEIGHT = 0.3, 0.25
_MIN_WORDS_TO_JUDGE = 30


@storable("common words")
@dataclass(frozen=True, eq=False)
class CommonWords:
    """The terms that make up half of the training text. A document with few of them is foreign."""

    vocabulary: Vocabulary
    terms: Ints
    share: float
    """Of the words of a training document that has few of them."""

    def __post_init__(self) -> None:
        require(((self.terms >= 0) & (self.terms < len(self.vocabulary))).all(), "common words")

    @classmethod
    def learn(cls, features: PageFeatures, vocabulary: Vocabulary) -> Self:
        totals = features.counts(vocabulary).sum(axis=0)
        ranked = np.argsort(-totals, kind="stable")
        terms = ranked[: np.searchsorted(totals[ranked].cumsum(), totals.sum() / 2) + 1]
        common, words = cls(vocabulary, terms, 0.0)._counts(features)
        return cls(vocabulary, terms, float(np.quantile(common / words.clip(1), 0.1)))

    def unfamiliar(self, features: PageFeatures) -> Bools:
        """For each document."""
        common, words = self._counts(features)
        rare = common < UNFAMILIAR_SHARE * self.share * words
        return np.asarray(rare & (words >= _MIN_WORDS_TO_JUDGE))

    def _counts(self, features: PageFeatures) -> tuple[Floats, Floats]:
        is_common = np.bincount(self.terms, minlength=len(self.vocabulary)).astype(float)
        firsts = features.documents.offsets[:-1]
        common = features.counts(self.vocabulary) @ is_common
        return np.add.reduceat(common, firsts), np.add.reduceat(features.length, firsts)


@storable("stack")
@dataclass(frozen=True, eq=False)
class Stack:
    weights: Floats
    """(2, 3, potentials, K): for text and for counts; and for the sources that read only the page,
    those that also read the past, and all. A start's weight is the same in every column."""
    knows_text: bool
    shortest: int
    """The fewest pages in a training document."""
    common: CommonWords | None
    """None if no document counts as unfamiliar."""

    def __post_init__(self) -> None:
        require(self.weights.ndim == 4 and self.weights.shape[:2] == (2, len(READS)), "weights")
        require(np.isfinite(self.weights).all() and self.shortest > 0, "weights")

    def for_documents(self, features: PageFeatures, reach: int) -> Floats:
        """(documents, potentials, K). An excerpt has no whole document for a source to read."""
        weights = self.weights[np.where(features.has_text, TEXT, COUNTS)]
        if reach != DOCUMENT:
            return weights[:, reach]
        whole = (2 * wholeness(features, self.shortest) - 1).clip(0)[:, None, None]
        trust = np.where(self._unfamiliar(features), UNFAMILIAR_WEIGHT, 1)[:, None, None]
        return np.asarray(trust * (whole * weights[:, DOCUMENT] + (1 - whole) * weights[:, PAST]))

    def notices(self, features: PageFeatures) -> list[str]:
        causes = {
            "is unlike the training data, with few of its common words (another language, or "
            "unreadable OCR?), so its labels are little more than guesses": self._unfamiliar(
                features
            ),
            "comes as word counts, so the model lacks the evidence of headings, of the top and "
            "bottom of each page, and of line layout": ~features.has_text & self.knows_text,
        }
        names = features.documents.names
        return [
            f"document {names[document]!r} {cause}"
            for cause, flagged in causes.items()
            for document in np.flatnonzero(flagged)
        ]

    def _unfamiliar(self, features: PageFeatures) -> Bools:
        if (common := self.common) is None:
            return np.zeros(len(features.documents.names), bool)
        return features.derived(common, lambda: common.unfamiliar(features))
