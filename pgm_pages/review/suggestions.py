"""Which page to ask about next."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from pgm_pages._base.arrays import Floats
from pgm_pages.review.summaries import Summary

Place: TypeAlias = tuple[int, int]
"""A document's position, and a page's position in it."""

_POOL, _POOL_DOCUMENTS = 2000, 200
_DIMENSIONS = 30
_WORDS = 20_000


def most_informative(summaries: Mapping[int, Summary], skip: Collection[Place]) -> Place | None:
    """The page without a pin whose label has the highest entropy."""
    best, most = None, -1.0
    for index, summary in summaries.items():
        bits = summary.information.copy()
        bits[[t for document, t in skip if document == index and t < len(bits)]] = -1
        if bits.size and bits.max() > most:
            best, most = (index, int(bits.argmax())), bits.max()
    return best


class Coverage:
    """How well the labelled pages stand for a sample of all pages, by latent semantic analysis.

    A model is often sure of a kind of page that it has never seen, so entropy will not find one.
    The page that adds most to the facility-location function, sum_j max_i similarity(i, j), will.
    """

    def __init__(self, sizes: Sequence[int], text_of: Callable[[Place], str]) -> None:
        from sklearn.decomposition import TruncatedSVD
        from sklearn.feature_extraction.text import TfidfVectorizer

        random, self._text_of = np.random.default_rng(0), text_of
        documents = random.permutation(np.flatnonzero(sizes))[:_POOL_DOCUMENTS].tolist()
        places = [(index, t) for index in sorted(documents) for t in range(sizes[index])]
        self.pool = [places[i] for i in np.sort(random.permutation(len(places))[:_POOL])]
        self._words = TfidfVectorizer(sublinear_tf=True, max_features=_WORDS, preprocessor=_marked)
        counts = self._words.fit_transform(map(text_of, self.pool))
        self._svd = TruncatedSVD(min(_DIMENSIONS, *counts.shape), random_state=0)
        with np.errstate(invalid="ignore", divide="ignore"):  # pages may all be alike
            vectors = self._svd.fit_transform(counts)
        self._mean = vectors.mean(axis=0)
        self._pooled = self._unit(vectors)
        self._vectors = dict(zip(self.pool, self._pooled, strict=True))
        self._similarity = self._pooled @ self._pooled.T

    def most_novel(self, summaries: Mapping[int, Summary], skip: Collection[Place]) -> Place | None:
        """The page that stands for the most pages that are unlike any labelled one."""
        labelled = [(index, t) for index, summary in summaries.items() for t in summary.pins]
        if new := [place for place in labelled if place not in self._vectors]:
            vectors = self._svd.transform(self._words.transform(map(self._text_of, new)))
            self._vectors |= zip(new, self._unit(vectors), strict=True)
        known = np.array([self._vectors[place] for place in labelled], np.float32)
        covered = (self._pooled @ known.reshape(-1, len(self._mean)).T).max(axis=1, initial=0)
        gains = np.maximum(self._similarity, covered).sum(axis=1) - covered.sum()
        closed = {*labelled, *skip}
        ranked = (self.pool[i] for i in np.argsort(-gains, kind="stable"))
        return next((place for place in ranked if place not in closed), None)

    def _unit(self, vectors: Floats) -> Floats:
        centred = vectors - self._mean
        lengths = np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-9)
        return np.asarray(centred / lengths, np.float32)


def _marked(text: str) -> str:
    """With two words that make empty pages alike, and leave no vocabulary empty."""
    return f"anypage {text.lower() if text.strip() else 'emptypage'} anytext"
