"""A fitted ranker's parameters, and the scores that they give to texts."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from pgm_pages._base.arrays import Floats, Ints
from pgm_pages._base.storage import migration, require, storable
from pgm_pages.documents.labels import Category, LabelMatcher, names_index
from pgm_pages.features.tokens import tokenize
from pgm_pages.ranking.embeddings import EmbeddingScore
from pgm_pages.ranking.networks import Networks
from pgm_pages.ranking.prior import Prior
from pgm_pages.ranking.scheme import Scheme, is_uri
from pgm_pages.ranking.temperature import Temperature, centred, spread
from pgm_pages.ranking.terms import Lexicon

# A batch's texts x categories scores take 16 MB; larger batches would share more of their words.
_BATCH_CELLS = 1 << 21


class Scores(NamedTuple):
    log_likelihood: Floats
    """Texts x categories: the log probability of all the evidence in each network."""
    embedding: Floats | None
    """The part of that which the embedding brings."""
    prior: Floats | None
    """What is added to that for each category, before the temperature."""
    temperature: Floats
    """A column."""
    tempered: Floats
    """Log posterior odds against the average category."""
    known_words: Ints

    @property
    def probabilities(self) -> Floats:
        odds: Floats = self.tempered - self.tempered.max(axis=1, keepdims=True)
        np.exp(odds, out=odds)
        odds /= odds.sum(axis=1, keepdims=True)
        return odds


@storable("category model")
@dataclass(frozen=True, eq=False)
class RankingModel:
    categories: list[Category]
    captions: list[str]
    """What each category stands for, or ''."""
    lexicon: Lexicon
    networks: Networks
    temperature: Temperature
    embedding: EmbeddingScore | None
    scheme: Scheme | None = None
    prior: Prior | None = None

    def __post_init__(self) -> None:
        size = len(set(self.categories))
        require(size == len(self.categories) == len(self.captions) > 0, "categories")
        require(size == len(self.networks.start), "networks")
        require(len(self.lexicon) == len(self.networks.base), "terms")
        require(isinstance(self.temperature, Temperature), "temperature")
        require(self.embedding is None or len(self.embedding.sizes) == size, "embeddings")
        require(self.scheme is None or len(self.scheme.parents) == size, "scheme")
        require(self.prior is None or self.prior.log_odds.shape[1] == size, "prior")

    @cached_property
    def index(self) -> pd.Index:
        """The categories, for a table. Making it takes longer than ranking a text does."""
        return names_index(self.categories)

    @cached_property
    def matcher(self) -> LabelMatcher:
        return LabelMatcher(self.categories)

    @cached_property
    def notations(self) -> list[str]:
        """A category that is no URI is its own notation, unless the scheme gives it one."""
        given = self.scheme.notations if self.scheme else [""] * len(self.categories)
        own = ("" if is_uri(category) else str(category) for category in self.categories)
        return [notation or name for notation, name in zip(given, own, strict=True)]

    def batches(self, texts: pa.LargeStringArray) -> Iterator[Scores]:
        """The scores of the texts, a few thousand at a time; at least one batch."""
        size = max(_BATCH_CELLS // max(len(self.categories), 64), 256)
        for first in range(0, max(len(texts), 1), size):
            yield self.scores(texts[first : first + size])

    def scores(self, texts: pa.LargeStringArray) -> Scores:
        encoded = self.lexicon.encode(tokenize(texts))
        likelihood, known_words = self.networks.log_likelihood(encoded), encoded.known_words
        # Scaled by the spread, the embedding and the prior keep their say beside many words.
        spreads, embedding, prior = spread(likelihood), None, None
        if self.embedding is not None:
            embedding = np.zeros_like(likelihood)
            if (rows := np.flatnonzero(known_words)).size:
                shares = self.prior.shares(known_words[rows]) if self.prior else np.empty(0)
                near = spreads[rows] * self.embedding.evidence(texts.take(rows).to_pylist(), shares)
                embedding[rows] = near - near.max(axis=1, keepdims=True)
            likelihood += embedding
        scores = centred(likelihood)
        if self.prior is not None:
            prior = self.prior.of(known_words, spreads)
            scores += prior
        temperature = self.temperature.of(scores, spreads, known_words)
        scores /= temperature
        return Scores(likelihood, embedding, prior, temperature, scores, known_words)


@migration("ranking model")
def _format_1(meaning: EmbeddingScore | None, **rest: Any) -> RankingModel:
    return RankingModel(embedding=meaning, **rest)
