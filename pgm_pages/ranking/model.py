"""A fitted ranker's parameters, and the scores that they give to texts."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from pgm_pages._base.arrays import Floats, Ints, softmax
from pgm_pages._base.storage import migration, require, storable
from pgm_pages.documents.labels import Category, LabelMatcher, names_index
from pgm_pages.features.tokens import tokenize
from pgm_pages.ranking.embeddings import EmbeddingScore
from pgm_pages.ranking.networks import Networks
from pgm_pages.ranking.scheme import Scheme, is_uri
from pgm_pages.ranking.temperature import Temperature, centred, spread
from pgm_pages.ranking.terms import Lexicon

# A batch's texts x categories scores stay in the processor's cache.
_BATCH_CELLS = 1 << 19


class Scores(NamedTuple):
    log_likelihood: Floats
    """Texts x categories: the log probability of all the evidence in each network."""
    embedding: Floats | None
    """The part of that which the embedding brings."""
    temperature: Floats
    """A column."""
    known_words: Ints

    @property
    def tempered(self) -> Floats:
        """Log posterior odds against the average category."""
        return centred(self.log_likelihood) / self.temperature

    @property
    def probabilities(self) -> Floats:
        return softmax(self.tempered)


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

    def __post_init__(self) -> None:
        size = len(set(self.categories))
        require(size == len(self.categories) == len(self.captions) > 0, "categories")
        require(size == len(self.networks.start), "networks")
        require(len(self.lexicon) == len(self.networks.base), "terms")
        require(isinstance(self.temperature, Temperature), "temperature")
        require(self.embedding is None or len(self.embedding.sizes) == size, "embeddings")
        require(self.scheme is None or len(self.scheme.parents) == size, "scheme")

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
        scores = self.networks.log_likelihood(encoded)
        spreads = spread(centred(scores))
        temperature = self.temperature.of(spreads, encoded.known_words)
        if self.embedding is None:
            return Scores(scores, None, temperature, encoded.known_words)
        embedding = np.zeros_like(scores)
        if (rows := np.flatnonzero(encoded.known_words)).size:
            # Scaled by the spread, the embedding keeps its say beside any number of words.
            near = spreads[rows] * self.embedding.evidence(texts.take(rows).to_pylist())
            embedding[rows] = near - near.max(axis=1, keepdims=True)
        return Scores(scores + embedding, embedding, temperature, encoded.known_words)


@migration("ranking model")
def _format_1(meaning: EmbeddingScore | None, **rest: Any) -> RankingModel:
    return RankingModel(embedding=meaning, **rest)
