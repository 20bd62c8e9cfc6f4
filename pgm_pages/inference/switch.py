"""The switch B_t, which is 1 where a section starts, and how to sum it out of the chain.

P(B_t = 1) is `staying[k]` if the page goes on in a part of category k, and `changing[k]` if it
opens one. With a log score r for B_t = 1, a prior p leaves the factor 1 - p + p exp(r) behind.
That depends only on the part and on whether it changed, so the chain stays exact and no larger.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pgm_pages._base.arrays import Floats, Ints
from pgm_pages._base.storage import require, storable
from pgm_pages.inference.chain import MAX_OPENING, Chain, Evidence

LEAST_PRIOR = 1e-4
MAX_SCORE = 30.0


@storable("switch")
@dataclass(frozen=True, eq=False)
class Switch:
    """`likelihoods` is (T, 2): of each page's evidence, given that B_t is 0 and that it is 1."""

    staying: Floats
    changing: Floats

    def __post_init__(self) -> None:
        priors = np.array([self.staying, self.changing])
        require(priors.ndim == 2 and ((priors > 0) & (priors < 1)).all(), "switch")

    @classmethod
    def at_changes(cls, categories: int) -> Self:
        """For a model that has seen no outline: a section is a part, unless somebody says not."""
        return cls(np.full(categories, LEAST_PRIOR), np.full(categories, 1 - LEAST_PRIOR))

    def summed_out(
        self, chain: Chain, evidence: Evidence, likelihoods: Floats, offsets: Ints
    ) -> Evidence:
        """The evidence on the chain alone. A document's first page opens its part."""
        stay, change = (np.log(_mixture(p, likelihoods)) for p in (self.staying, self.changing))
        stay[offsets[:-1]] = change[offsets[:-1]]
        page, opening = evidence.page, change - stay
        if chain.host is None and page.shape == stay.shape:
            page = page + stay
        else:
            page = page[:, chain.columns(page.shape[1])] + stay[:, chain.part]
        if evidence.opening is not None:
            opening = (opening + evidence.opening).clip(-MAX_OPENING, MAX_OPENING)
        return Evidence(page, opening)

    def posterior(self, stays: Floats, openings: Floats, likelihoods: Floats) -> Floats:
        """(T, 2): P(B_t), from the (T, K) probabilities of going on in a part and of opening it."""
        joint = np.zeros_like(likelihoods)
        for prior, mass in [(self.staying, stays), (self.changing, openings)]:
            joint += mass / _mixture(prior, likelihoods) @ np.column_stack([1 - prior, prior])
        return np.asarray((joint * likelihoods).clip(0, 1))


def start_likelihoods(scores: Floats, pins: Ints | None = None) -> Floats:
    """(T, 2), from log scores for B_t = 1, and pins that are 1, 0 or else -1 for unknown."""
    likelihoods = np.column_stack(
        [np.ones(len(scores)), np.exp(scores.clip(-MAX_SCORE, MAX_SCORE))]
    )
    return likelihoods if pins is None else likelihoods * (pins[:, None] != [1, 0])


def _mixture(prior: Floats, likelihoods: Floats) -> Floats:
    return np.asarray(likelihoods @ np.array([1 - prior, prior]))
