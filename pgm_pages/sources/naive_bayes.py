"""A page as a bag of words, drawn from its category's distribution."""

import copy
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Self

import numpy as np

from pgm_pages._base.arrays import Floats, log, normalise, with_entries
from pgm_pages._base.storage import require
from pgm_pages.errors import SettingError
from pgm_pages.features.counts import Matrix
from pgm_pages.features.extractor import FeatureExtractor
from pgm_pages.features.pages import PageFeatures
from pgm_pages.features.vocabulary import Vocabulary
from pgm_pages.sources.base import Contribution, Emission, On, Potentials, Source
from pgm_pages.sources.training import TrainingSet

_PRIOR_WORDS, _BACKGROUND_SHARE = 100, 0.5


class WordTable(Source):
    """A source with a table of P(word | category), which `emissions_` shows and `edit` changes."""

    # A slot is not among the `vars`, so it is not saved.
    __slots__ = ("_weighed",)
    _weighed: tuple[Floats, Floats]

    reads = "page"
    vocabulary: Vocabulary
    probabilities: Floats
    """(categories or states, terms)."""

    @property
    def weights(self) -> Floats:
        """(terms, categories or states): what a word adds to a score. Computed once a table."""
        if not hasattr(self, "_weighed") or self._weighed[0] is not self.probabilities:
            self._weighed = self.probabilities, np.ascontiguousarray(self._weights())
        return self._weighed[1]

    def _weights(self) -> Floats:
        return log(self.probabilities).T

    def with_words(self, changes: Mapping[int, Mapping[int, float]]) -> Self:
        edited = copy.copy(self)
        edited.probabilities = table = self.probabilities.copy()
        for row, entries in changes.items():
            table[row] = with_entries(table[row], entries, "the word probabilities")
        return edited

    def check(self) -> None:
        table = self.probabilities
        require(table.ndim == 2 and table.shape[1] == len(self.vocabulary), "emissions")
        require((table >= 0).all(), "emissions")
        require(not table.size or np.allclose(table.sum(axis=1), 1, atol=1e-3), "emissions")


class NaiveBayes(Emission, WordTable, stored_as="naive Bayes"):
    """How probable the page's words are in each category, one word at a time.

    Equations (5) and (7) of Frasconi, Soda and Vullo (2001): P(page | c) is the product of
    P(w | c) = (1 + N(w, c)) / (|V| + sum_w N(w, c)) over the page's words.
    """

    name = "naive Bayes"
    first_weights = {"page": 0.1}

    def learn(self, training: TrainingSet) -> None:
        self.vocabulary = training.vocabulary
        super().learn(training)

    def estimate(self, features: PageFeatures, membership: Floats, pseudo_count: float) -> None:
        counts = (features.counts(self.vocabulary).T @ membership).T + pseudo_count
        self.probabilities = normalise(counts + ~counts.any(axis=1, keepdims=True))

    def log_prior(self, features: PageFeatures, pseudo_count: float) -> float:
        return float(pseudo_count * log(self.probabilities).sum()) if pseudo_count else 0.0

    def log_likelihoods(self, features: PageFeatures) -> Floats:
        return np.asarray(features.counts(self.vocabulary) @ self.weights)

    def contributions(self, features: PageFeatures, on: On, t: int) -> Iterable[Contribution]:
        counts = features.counts(self.vocabulary)
        return word_contributions(self.vocabulary, counts, t, self.weights)

    def sample(self, rows: np.ndarray, words: int, random: np.random.Generator) -> dict[str, Any]:
        terms = np.array(self.vocabulary.readable, object)
        if not terms.size:
            return {"text": [""] * len(rows)}
        drawn = np.empty((len(rows), words), np.intp)
        for row, probabilities in enumerate(normalise(self.probabilities)):
            here = rows == row
            drawn[here] = random.choice(len(terms), (int(here.sum()), words), p=probabilities)
        return {"text": [" ".join(page) for page in terms[drawn]]}


class DampedNaiveBayes(WordTable, stored_as="damped naive Bayes"):
    """How much commoner the page's words are in each category than in all the pages.

    It reads log counts, scaled so that every page has about the same say, and each category's
    words are smoothed halfway to those of all.
    """

    name = "naive Bayes"
    proven = True
    first_weights = {"page": 2.0}
    extractor: FeatureExtractor
    prior: Floats

    def learn(self, training: TrainingSet) -> None:
        self.vocabulary, self.extractor = training.vocabulary, training.extractor
        log_counts = training.features.counts(self.vocabulary).log1p()
        counts = (log_counts.T @ (training.beliefs * training.use[:, None])).T
        background = normalise(counts.sum(axis=0) + 0.5)
        own = normalise(counts + _PRIOR_WORDS * background)
        mixed = (1 - _BACKGROUND_SHARE) * own + _BACKGROUND_SHARE * background
        self.probabilities, self.prior = mixed.astype(np.float32), training.prior

    def with_words(self, changes: Mapping[int, Mapping[int, float]]) -> Self:
        if any(p == 0 for entries in changes.values() for p in entries.values()):
            raise SettingError("the default model rules nothing out: give a probability above 0")
        return super().with_words(changes)

    def potentials(self, features: PageFeatures) -> Potentials:
        return Potentials(self.scores(features))

    def scores(self, features: PageFeatures) -> Floats:
        return np.asarray(self.extractor.blocks(features).words @ self.weights)

    def contributions(self, features: PageFeatures, on: On, t: int) -> Iterable[Contribution]:
        words = self.extractor.blocks(features).words
        return word_contributions(self.vocabulary, words, t, self.weights)

    def check(self) -> None:
        super().check()
        require(
            self.prior.shape == (len(self.categories),) == self.probabilities.shape[:1], "prior"
        )
        require(self.extractor.vocabulary is self.vocabulary, "vocabulary")

    def _weights(self) -> Floats:
        logs = np.log(np.maximum(self.probabilities, np.float32(1e-30)))
        logs -= self.prior.astype(np.float32) @ logs
        return np.asarray((logs / self.extractor.idf.astype(np.float32)).T)


def word_contributions(
    vocabulary: Vocabulary, counts: Matrix, row: int, weights: Floats, kind: str = "word"
) -> Iterator[Contribution]:
    """The parts of `counts[row] @ weights`, one for each word on that page."""
    entries = slice(*counts.indptr[row : row + 2])
    for term, count in zip(counts.indices[entries], counts.data[entries], strict=True):
        yield Contribution(kind, vocabulary.readable[term], count * weights[term])
