"""Named columns as a matrix of standard scores."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pgm_pages._base.arrays import Floats, kernel
from pgm_pages._base.storage import require, storable
from pgm_pages.features.layout import Columns

MAX_SCORE = 5.0
MIN_SPREAD = 0.15
"""Of a yes-or-no column, so that a rare one is not blown up."""


@storable("scaler")
@dataclass(frozen=True, eq=False)
class Scaler:
    """
    >>> columns = {"lines": np.array([10.0, 30.0, np.nan]), "constant": np.ones(3)}
    >>> Scaler.learn(columns).scores(columns).tolist()
    [[-1.0], [1.0], [0.0]]
    """

    names: list[str]
    centres: Floats
    scales: Floats

    def __post_init__(self) -> None:
        require(self.centres.shape == self.scales.shape == (len(self.names),), "scaler")
        require((self.scales > 0).all(), "scales")

    @classmethod
    def learn(cls, columns: Columns) -> Self:
        """From the columns that vary."""
        kept = {}
        for name, values in columns.items():
            known = values[values == values].astype(float)
            if known.size and np.ptp(known) > 1e-9:
                is_flag = ((known == 0) | (known == 1)).all()
                kept[name] = known.mean(), max(known.std(), MIN_SPREAD * is_flag)
        centres, scales = np.array([*kept.values()]).reshape(-1, 2).T
        return cls(list(kept), centres.copy(), scales.copy())

    def scores(self, columns: Columns) -> Floats:
        """(pages, names), kept within `MAX_SCORE`, and 0 where a value is missing."""
        scores = np.empty((len(self.names), len(next(iter(columns.values())))), np.float32)
        for row, name in zip(scores, self.names, strict=True):
            row[:] = columns[name]
        _standardise(scores, self.centres.astype(np.float32), self.scales.astype(np.float32))
        return scores.T


@kernel
def _standardise(values: Floats, centres: Floats, scales: Floats) -> None:
    limit = np.float32(MAX_SCORE)
    for row in range(len(values)):
        own, centre, scale = values[row], centres[row], scales[row]
        for page in range(len(own)):
            score = (own[page] - centre) / scale
            own[page] = min(max(score, -limit), limit) if score == score else np.float32(0)
