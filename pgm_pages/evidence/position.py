"""What a page's distance from the two ends of its document says about it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pgm_pages.arrays import Floats, Ints, normalise
from pgm_pages.pages import Documents
from pgm_pages.storage import require, storable

_BINS = 24
_PRIOR_PAGES = 5


@storable("position")
@dataclass(frozen=True, eq=False)
class Position:
    """log P(distance | category) / P(distance). Being a ratio, it is simply 0 for an excerpt."""

    log_ratios: Floats
    """(2, bins, K): from the start, and from the end."""

    def __post_init__(self) -> None:
        require(self.log_ratios.ndim == 3 and self.log_ratios.shape[:2] == (2, _BINS), "position")

    @classmethod
    def estimate(cls, documents: Documents, membership: Floats) -> Self:
        steps = np.arange(_BINS)
        blur = normalise(np.exp(-0.5 * (steps[:, None] - steps) ** 2))
        tables = []
        for bins in _bins(documents):
            pages = membership.T @ blur[bins]
            overall = normalise(pages.sum(axis=0) + 0.1)
            tables.append(np.log(normalise(pages + _PRIOR_PAGES * overall) / overall).T)
        return cls(np.array(tables))

    def scores(self, documents: Documents) -> list[Floats]:
        return [table[bins] for table, bins in zip(self.log_ratios, _bins(documents), strict=True)]


def _bins(documents: Documents) -> Ints:
    """Two bins for each doubling of the distance."""
    pages = np.arange(len(documents))
    first, stop = documents.offsets[documents.document], documents.offsets[documents.document + 1]
    distances = np.array([pages - first + 1, stop - pages])
    return np.asarray(np.minimum(np.round(2 * np.log2(distances)), _BINS - 1), int)
