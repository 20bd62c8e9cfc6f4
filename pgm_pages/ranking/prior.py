"""Each category's prior odds, for a short text and for a long one.

They are learned as a regression's intercepts are, so they also correct a network that favours its
category too much. Catalogues have summaries mostly for recent scholarly books, so the two differ.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pgm_pages._base.arrays import Floats, Ints
from pgm_pages._base.storage import require, storable
from pgm_pages.features.counts import Matrix


@storable("ranking prior")
@dataclass(frozen=True, eq=False)
class Prior:
    log_odds: Floats
    """Two rows, short and long, by categories: against the average one, per unit of spread."""
    lengths: Floats
    """The typical number of known words in each. Between them, the rows are interpolated."""

    def __post_init__(self) -> None:
        require(self.log_odds.ndim == len(self.log_odds) == len(self.lengths) == 2, "prior")
        require(np.isfinite(self.log_odds).all() and (self.lengths >= 1).all(), "prior")

    def of(self, known_words: Ints, spreads: Floats) -> Floats:
        """Texts x categories. A text with no known word gets zeros."""
        return np.asarray((self.shares(known_words) * spreads) @ self.log_odds)

    def shares(self, known_words: Ints) -> Floats:
        """Texts x 2: how far each is a short text and how far a long one."""
        long = np.interp(np.log(np.maximum(known_words, 1)), np.log(self.lengths), (0, 1))
        return np.asarray(np.array([1 - long, long]) * (known_words > 0)).T


def prior_features(sizes: Floats) -> Matrix:
    """Categories x features: their numbers of records in each source, and a column for each."""
    logs = np.log1p(sizes)
    logs -= logs.mean(axis=0)
    by_size = sparse.csr_array(np.hstack([logs, (logs**2 - logs.var(axis=0)) / 2]))
    return sparse.hstack([by_size, sparse.eye_array(len(sizes))], format="csr")
