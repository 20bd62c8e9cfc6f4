"""Evidence from sentence embeddings: how near a text's vector lies to each category's records."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from pgm_pages.arrays import Bools, Floats, Ints
from pgm_pages.errors import SettingError
from pgm_pages.ranking.encoder import encoder, unit
from pgm_pages.ranking.inputs import Records
from pgm_pages.storage import require, storable

MAX_EMBEDDED = 60
"""Records embedded for each source of each category: more hardly move their mean."""
_SHRINKAGE = 2.0


@storable("ranking embeddings")
@dataclass(frozen=True, eq=False)
class Meaning:
    """A von Mises-Fisher likelihood: a whitened unit vector times each category's direction."""

    model: str
    centre: Floats
    whitening: Floats
    directions: Floats
    """Categories x dimensions."""

    def __post_init__(self) -> None:
        size = len(self.centre)
        require(self.whitening.shape == (size, size), "embeddings")
        require(self.directions.shape[1:] == (size,) and isinstance(self.model, str), "embeddings")

    def similarities(self, texts: list[str]) -> Floats:
        """Texts x categories."""
        vectors = encoder(self.model).encode(texts)
        if vectors.shape[1] != len(self.centre):
            raise SettingError(f"{self.model} is not the embedding model that was used in training")
        return unit((vectors - self.centre) @ self.whitening) @ self.directions.T


class Vectors:
    """The embeddings of the training records, up to `MAX_EMBEDDED` in each cell."""

    def __init__(self, model: str, records: Records, wanted: Bools) -> None:
        """`wanted` rows are embedded whatever their number."""
        self._model = str(Path(model).resolve()) if Path(model).is_dir() else model
        self._records = records
        cells = pd.Series(records.cell).sample(frac=1, random_state=0)
        turn = cells.groupby(cells).cumcount().sort_index().to_numpy()
        self._rows = np.flatnonzero(wanted | (turn < MAX_EMBEDDED))
        self._vectors = encoder(self._model).encode(records.texts.take(self._rows).to_pylist())

    def similarities(self, rows: Ints, texts: list[str], training: Bools) -> Floats:
        """For some rows, then for as many other texts: texts x categories x sources.

        Only the `training` rows say where the categories lie.
        """
        centre, whitening, directions = self._fit(training)
        own = self._vectors[np.searchsorted(self._rows, rows)]
        vectors = np.stack([own, encoder(self._model).encode(texts)])
        return np.tensordot(unit((vectors - centre) @ whitening), directions, axes=(2, 2))

    def meaning(self, source_weights: Floats) -> Meaning:
        centre, whitening, directions = self._fit(np.ones(len(self._records), bool))
        return Meaning(self._model, centre, whitening, source_weights @ directions)

    def _fit(self, training: Bools) -> tuple[Floats, Floats, Floats]:
        records, main = self._records, self._records.main_source
        used = np.zeros(len(records))
        used[self._rows] = training[self._rows]
        sizes = records.sizes(used)[..., None]
        sums = records.membership(used)[:, self._rows] @ self._vectors
        means = sums.reshape(*sizes.shape[:2], -1) / sizes.clip(1)
        present = sizes > 0
        centres = means.sum(axis=0) / present.sum(axis=0).clip(1)

        # Directions in which one category's texts differ among themselves count for less.
        own = training[self._rows] & (records.source[self._rows] == main)
        residuals = self._vectors[own] - means[records.category[self._rows[own]], main]
        variances, axes = np.linalg.eigh(residuals.T @ residuals)
        variances = variances.clip(0) / max(variances.mean(), 1e-9)
        whitening = axes / np.sqrt(variances + _SHRINKAGE)

        directions = unit((means - centres) * present @ whitening)
        stand_in = unit(directions.sum(axis=1, keepdims=True))
        return centres[main], whitening, np.where(present, directions, stand_in)
