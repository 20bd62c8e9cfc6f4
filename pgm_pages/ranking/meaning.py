"""Evidence from sentence embeddings: how near a text's vector lies to each category's records."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from pgm_pages._base.arrays import Bools, Floats, Ints
from pgm_pages._base.storage import require, storable
from pgm_pages.errors import SettingError
from pgm_pages.ranking.encoder import encoder, unit
from pgm_pages.ranking.inputs import Records

MAX_EMBEDDED = 200
"""Records embedded for each source of each category."""
_CONCENTRATION = 20
_BLOCK_CELLS = 1 << 23


@storable("ranking embeddings")
@dataclass(frozen=True, eq=False)
class Meaning:
    """A kernel density on the sphere for each source of each category.

    similarity(x) = log mean over the source's records r of exp(k x . r), over k
    """

    model: str
    centre: Floats
    """The mean vector of the main source, which is taken from each text's."""
    vectors: Floats
    """Centred unit vectors of records, by category and within that by source."""
    sizes: Ints
    """Categories x sources: how many of `vectors` each has."""
    weights: Floats
    """For each source."""

    def __post_init__(self) -> None:
        require(isinstance(self.model, str) and (self.sizes >= 0).all(), "embeddings")
        require(self.vectors.shape == (self.sizes.sum(), len(self.centre)), "embeddings")
        require(self.sizes.shape[1:] == self.weights.shape, "embeddings")

    def evidence(self, texts: list[str]) -> Floats:
        """Texts x categories."""
        vectors = encoder(self.model).encode(texts)
        if vectors.shape[1] != len(self.centre):
            raise SettingError(f"{self.model} is not the embedding model that was used in training")
        return self.similarities(vectors) @ self.weights

    def similarities(self, vectors: Floats) -> Floats:
        """Texts x categories x sources. A source that a category lacks agrees with its others."""
        present = self.sizes > 0
        sizes = self.sizes[present]
        near = np.zeros((len(vectors), *present.shape))
        block = max(_BLOCK_CELLS // len(self.vectors), 1)
        for first in range(0, len(vectors), block):
            texts = unit(vectors[first : first + block] - self.centre).astype(np.float32)
            kernels = np.exp(_CONCENTRATION * texts @ self._single.T)
            sums = np.add.reduceat(kernels, np.cumsum(sizes) - sizes, axis=1)
            near[first : first + block, present] = np.log(sums / sizes) / _CONCENTRATION
        near -= present * near.sum(axis=1, keepdims=True) / present.sum(axis=0).clip(1)
        return np.where(present, near, (near.sum(axis=2) / present.sum(axis=1).clip(1))[..., None])

    @cached_property
    def _single(self) -> Floats:
        return self.vectors.astype(np.float32)


class Vectors:
    """The embeddings of the training records: the `wanted` rows, and `MAX_EMBEDDED` a cell."""

    def __init__(self, model: str, records: Records, wanted: Bools) -> None:
        self._model = str(Path(model).resolve()) if Path(model).is_dir() else model
        self._records = records
        cells = pd.Series(records.cell).sample(frac=1, random_state=0)
        turn = cells.groupby(cells).cumcount().sort_index().to_numpy()
        self._rows = np.flatnonzero(wanted | (turn < MAX_EMBEDDED))
        texts = records.texts.take(self._rows).dictionary_encode()
        distinct = encoder(self._model).encode(texts.dictionary.to_pylist())
        self._vectors = distinct[texts.indices.to_numpy()]

    def similarities(self, rows: Ints, texts: list[str], training: Bools) -> list[Floats]:
        """Those of some rows, and those of other texts, to the `training` rows alone."""
        meaning = self.meaning(np.zeros(len(self._records.sources)), training)
        own = self._vectors[np.searchsorted(self._rows, rows)]
        return [meaning.similarities(own), meaning.similarities(encoder(self._model).encode(texts))]

    def meaning(self, weights: Floats, training: Bools) -> Meaning:
        records = self._records
        kept = np.flatnonzero(training[self._rows])
        kept = kept[np.argsort(records.cell[self._rows[kept]], kind="stable")]
        rows, vectors = self._rows[kept], self._vectors[kept]
        source = records.source[rows]
        centres = pd.DataFrame(vectors).groupby(source).mean().reindex(range(len(records.sources)))
        by_source = centres.fillna(0).to_numpy()
        return Meaning(
            self._model,
            by_source[records.main_source],
            unit(vectors - by_source[source]).astype(np.float16),
            records.sizes(np.isin(np.arange(len(records)), rows)).astype(np.int64),
            weights,
        )
