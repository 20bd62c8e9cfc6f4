"""What a page's distance from the two ends of its document says about it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pgm_pages._base.arrays import Floats, Ints, normalise
from pgm_pages._base.storage import require, storable
from pgm_pages.documents.table import Documents
from pgm_pages.inference import Chain

_BINS = 24
_PRIOR_PAGES = 5
_SLACK = 2


@storable("position")
@dataclass(frozen=True, eq=False)
class Position:
    """log P(distance | category) / P(distance). Being a ratio, it can fade to 0."""

    log_ratios: Floats
    """(2, bins, K): from the start, and from the end."""
    shortest: int
    longest: int
    """The lengths of the training documents."""
    ends: Floats
    """(2, K): what undoes the grammar's preference for a first page, and for a last one."""

    def __post_init__(self) -> None:
        require(self.log_ratios.ndim == 3 and self.log_ratios.shape[:2] == (2, _BINS), "position")
        require(0 < self.shortest <= self.longest, "lengths")
        require(self.ends.shape == (2, self.log_ratios.shape[2]), "ends")

    @classmethod
    def estimate(cls, documents: Documents, membership: Floats) -> Self:
        steps = np.arange(_BINS)
        blur = normalise(np.exp(-0.5 * (steps[:, None] - steps) ** 2))
        tables = []
        for bins in _bins(documents):
            pages = membership.T @ blur[bins]
            overall = normalise(pages.sum(axis=0) + 0.1)
            tables.append(np.log(normalise(pages + _PRIOR_PAGES * overall) / overall).T)
        lengths = int(documents.lengths.min()), int(documents.lengths.max())
        return cls(np.array(tables), *lengths, np.zeros((2, membership.shape[1])))

    def under(self, chain: Chain, prior: Floats) -> Self:
        """With the `ends` of this chain, whose states are as common as `prior` says."""
        shares = chain.by_category(np.array([prior, chain.start, normalise(prior * chain.end)]))
        return replace(
            self, ends=np.log(shares[0] / np.where(shares[1:] > 0, shares[1:], shares[0]))
        )

    def fragment(self, documents: Documents, complete: bool) -> Floats:
        """A document far shorter than any in training is likelier a loose page than a cover."""
        scores = np.zeros((len(documents), self.ends.shape[1]))
        scores[documents.offsets[:-1]] += self.ends[0]
        scores[documents.offsets[1:] - 1] += self.ends[1]
        return scores * (1 - self.wholeness(documents, complete)) * complete

    def wholeness(self, documents: Documents, complete: bool) -> Floats:
        """(T, 1): 1 in a whole document, fading to 0 in an excerpt or a mere fragment."""
        whole = np.minimum(1, _SLACK * documents.lengths / self.shortest) * complete
        return np.asarray(whole[documents.document, None])

    def scores(self, documents: Documents, complete: bool) -> list[Floats]:
        """Places say less in a document that is far shorter or longer than any in training."""
        usual = np.minimum(1, _SLACK * self.longest / documents.lengths)[documents.document, None]
        trust = usual * self.wholeness(documents, complete)
        return [
            trust * table[bins]
            for table, bins in zip(self.log_ratios, _bins(documents), strict=True)
        ]


def _bins(documents: Documents) -> Ints:
    """Two bins for each doubling of the distance."""
    pages = np.arange(len(documents))
    first, stop = documents.offsets[documents.document], documents.offsets[documents.document + 1]
    distances = np.array([pages - first + 1, stop - pages])
    return np.asarray(np.minimum(np.round(2 * np.log2(distances)), _BINS - 1), int)
