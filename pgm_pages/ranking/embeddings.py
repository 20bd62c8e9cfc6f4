"""Evidence from sentence embeddings: how near a text's vector lies to each category's records."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pgm_pages._base.arrays import Bools, Floats, Ints
from pgm_pages._base.storage import migration, require, storable
from pgm_pages.errors import SettingError
from pgm_pages.ranking.encoder import Encoder, unit
from pgm_pages.ranking.inputs import Records

MAX_EMBEDDED = 200
"""Records embedded for each source of each category."""
_CONCENTRATION = 20
_BLOCK_CELLS = 1 << 23


@storable("embedding score")
@dataclass(frozen=True, eq=False)
class EmbeddingScore:
    """A kernel density on the sphere for each source of each category.

    similarity(x) = log mean over the source's records r of exp(k x . r), over k
    """

    names: list[str]
    """The encoder's folder, or its name and revision on the hub; then any that may stand in."""
    centre: Floats
    """The mean vector of the main source, which is taken from each text's."""
    vectors: Floats
    """Centred unit vectors of records, by category and within that by source."""
    sizes: Ints
    """Categories x sources: how many of `vectors` each has."""
    weights: Floats
    """For each source. Beside a prior, there is a row for short texts and one for long."""

    def __post_init__(self) -> None:
        require(
            all(isinstance(name, str) for name in self.names) and (self.sizes >= 0).all(),
            "embeddings",
        )
        require(self.vectors.shape == (self.sizes.sum(), len(self.centre)), "embeddings")
        require(self.sizes.shape[1:] == self.weights.shape[-1:], "embeddings")

    def evidence(self, texts: list[str], shares: Floats) -> Floats:
        """Texts x categories. `shares` are the prior's."""
        vectors = self.encoder.encode(texts)
        if vectors.shape[1] != len(self.centre):
            raise SettingError(f"{self.encoder.name} is not the model that was used in training")
        weights = self.weights if self.weights.ndim == 1 else (shares @ self.weights)[:, None]
        return np.asarray(np.vecdot(self.similarities(vectors), weights))

    def similarities(self, vectors: Floats) -> Floats:
        """Texts x categories x sources. A source that a category lacks agrees with its others."""
        present = self.sizes > 0
        sizes = self.sizes[present]
        near = np.zeros((len(vectors), *present.shape))
        records = self.vectors.astype(np.float32).T
        block = max(_BLOCK_CELLS // len(self.vectors), 1)
        for first in range(0, len(vectors), block):
            texts = unit(vectors[first : first + block] - self.centre).astype(np.float32)
            kernels = np.exp(_CONCENTRATION * texts @ records)
            sums = np.add.reduceat(kernels, np.cumsum(sizes) - sizes, axis=1)
            near[first : first + block, present] = np.log(sums / sizes) / _CONCENTRATION
        near -= present * near.sum(axis=1, keepdims=True) / present.sum(axis=0).clip(1)
        return np.where(present, near, (near.sum(axis=2) / present.sum(axis=1).clip(1))[..., None])

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder(*self.names)


@migration("ranking embeddings")
def _format_1(model: str, **rest: Any) -> EmbeddingScore:
    """Format 1 took a `sentence-transformers/` name to mean that model or else its conversion."""
    conversion = model.replace("sentence-transformers/", "Xenova/")
    return EmbeddingScore([model, conversion] if conversion != model else [model], **rest)


class Vectors:
    """The embeddings of the training records: the `wanted` rows, and `MAX_EMBEDDED` a cell."""

    def __init__(self, model: str, records: Records, wanted: Bools) -> None:
        self._encoder = Encoder(model)
        self._records = records
        cells = pd.Series(records.cell).sample(frac=1, random_state=0)
        turn = cells.groupby(cells).cumcount().sort_index().to_numpy()
        self._rows = np.flatnonzero(wanted | (turn < MAX_EMBEDDED))
        texts = records.texts.take(self._rows).dictionary_encode()
        distinct = self._encoder.encode(texts.dictionary.to_pylist())
        self._vectors = distinct[texts.indices.to_numpy()]

    def similarities(self, rows: Ints, texts: list[str], training: Bools) -> list[Floats]:
        """Those of some rows, and those of other texts, to the `training` rows alone."""
        embedding = self.embedding(np.zeros(len(self._records.sources)), training)
        own = self._vectors[np.searchsorted(self._rows, rows)]
        return [embedding.similarities(own), embedding.similarities(self._encoder.encode(texts))]

    def embedding(self, weights: Floats, training: Bools) -> EmbeddingScore:
        records = self._records
        kept = np.flatnonzero(training[self._rows])
        kept = kept[np.argsort(records.cell[self._rows[kept]], kind="stable")]
        rows, vectors = self._rows[kept], self._vectors[kept]
        source = records.source[rows]
        centres = pd.DataFrame(vectors).groupby(source).mean().reindex(range(len(records.sources)))
        by_source = centres.fillna(0).to_numpy()
        return EmbeddingScore(
            [self._encoder.name],
            by_source[records.main_source],
            unit(vectors - by_source[source]).astype(np.float16),
            records.sizes(np.isin(np.arange(len(records)), rows)).astype(np.int64),
            weights,
        )
