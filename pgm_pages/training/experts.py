"""Fitting the default model's experts to some of the training pages."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from pgm_pages.arrays import Bools, Floats, normalise
from pgm_pages.evidence.learned import Experts
from pgm_pages.evidence.linear import Linear
from pgm_pages.evidence.position import Position
from pgm_pages.features.counts import Matrix
from pgm_pages.features.reader import Features
from pgm_pages.pages import Documents
from pgm_pages.training.headings import learn_headings
from pgm_pages.training.logistic import fit_logistic

COST = 3.0
"""The inverse strength of the logistic models' prior, for features of the sizes below."""
PAGE_BLOCKS = {"words": 1.0, "first": 0.4, "top": 0.4, "layout": 0.1}
OPENING_BLOCKS = {"words": 0.5, "first": 1.0, "top": 1.0, "layout": 0.12}
BEFORE_BLOCKS = {"last": 0.7, "layout": 0.09}

# A page whose label was filled in teaches only if the model is this sure of it.
_CONFIDENT = 0.7
_PRIOR_WORDS, _BACKGROUND_SHARE = 100, 0.5


@dataclass(frozen=True, eq=False)
class Design:
    """Blocks of features side by side, each scaled, with a constant at the end."""

    features: Features
    here: dict[str, float]
    before: dict[str, float]

    @cached_property
    def matrix(self) -> Matrix:
        pages = len(self.features.length)
        blocks = [
            sparse.csr_array(getattr(self.features, name))[np.arange(pages) - lag]
            * np.float32(size)
            for lag, sizes in enumerate([self.here, self.before])
            for name, size in sizes.items()
        ]
        return sparse.hstack([*blocks, sparse.csr_array(np.ones((pages, 1), np.float32))], "csr")

    def fit(self, targets: Floats, use: Bools, seed: int | None) -> tuple[Floats, Floats]:
        """Weights whose scores are log-likelihood ratios, up to a constant a page; and the prior.

        Rare classes are weighted up by the square root of their rarity, and that is undone after.
        """
        labels = targets.argmax(axis=1)
        use = use & (targets.max(axis=1) > _CONFIDENT)
        prior = normalise(np.bincount(labels[use], minlength=targets.shape[1]) + 1.0)
        balance = prior**-0.5 / np.sqrt(prior).sum()
        costs = COST * balance[labels] * use
        weights = fit_logistic(self.matrix, labels, costs, len(prior), np.random.default_rng(seed))
        weights[-1] -= np.log(balance * prior)
        return weights, prior

    def linear(self, weights: Floats) -> Linear:
        at = 0
        parts: list[dict[str, Floats]] = [{}, {}]
        for part, sizes in zip(parts, [self.here, self.before], strict=True):
            for name, size in sizes.items():
                width = getattr(self.features, name).shape[1]
                # Half precision is ample, and makes a saved model half the size.
                part[name] = (size * weights[at : at + width]).astype(np.float16).astype(np.float32)
                at += width
        return Linear(weights[-1].copy(), *parts)


@dataclass(frozen=True, eq=False)
class ExpertTrainer:
    documents: Documents
    features: Features
    log_counts: Matrix
    seed: int | None

    @cached_property
    def page_design(self) -> Design:
        return Design(self.features, PAGE_BLOCKS, {})

    @cached_property
    def opening_design(self) -> Design:
        return Design(self.features, OPENING_BLOCKS, BEFORE_BLOCKS)

    def fit(self, beliefs: Floats, openings: Floats, use: Bools) -> Experts:
        """From (T, K) probabilities that a page has each category, and that it opens it."""
        page, prior = self.page_design.fit(beliefs, use, self.seed)
        steps = use.copy()
        steps[self.documents.offsets[:-1]] = False
        outcomes = np.column_stack([openings, 1 - openings.sum(axis=1)])
        opening, _ = self.opening_design.fit(outcomes, steps, self.seed)

        membership = beliefs * use[:, None]
        counts = (self.log_counts.T @ membership).T
        background = normalise(counts.sum(axis=0) + 0.5)
        own = normalise(counts + _PRIOR_WORDS * background)
        words = (1 - _BACKGROUND_SHARE) * own + _BACKGROUND_SHARE * background
        return Experts(
            prior=prior,
            page=self.page_design.linear(page - (page @ prior)[:, None]),
            opening=self.opening_design.linear(opening[:, :-1] - opening[:, -1:]),
            words=words.astype(np.float32),
            background=background,
            position=Position.estimate(self.documents, membership),
            headings=learn_headings(self.documents, self.features.lines, beliefs, openings, use),
        )
