"""Fitting the default model's experts to some of the training pages."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from pgm_pages._base.arrays import Bools, Floats, log, normalise
from pgm_pages.documents.table import Documents
from pgm_pages.features.counts import Matrix
from pgm_pages.features.reader import Features
from pgm_pages.sequence.training.headings import learn_headings
from pgm_pages.sequence.training.logistic import fit_logistic
from pgm_pages.sources.experts import Experts
from pgm_pages.sources.linear import Linear
from pgm_pages.sources.position import Position

PAGE_COST, OPENING_COST = 3.0, 8.0
"""The inverse strength of each logistic model's prior, for features of the sizes below."""
PAGE_BLOCKS = {"words": 1.0, "first": 0.4, "top": 0.4, "layout": 0.07}
OPENING_BLOCKS = {"words": 0.5, "first": 1.0, "top": 1.0, "layout": 0.07}
BEFORE_BLOCKS = {"last": 0.7, "layout": 0.06}

# A page whose label was filled in teaches only if the model is this sure of it.
_CONFIDENT = 0.7
_NEARLY_ALL = 0.9
_PRIOR_WORDS, _BACKGROUND_SHARE = 100, 0.5


@dataclass(frozen=True, eq=False)
class Design:
    """Blocks of features side by side, each scaled, with a constant at the end."""

    features: Features
    here: dict[str, float]
    before: dict[str, float]
    cost: float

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

    def fit(self, targets: Floats, priors: Floats, use: Bools, seed: int | None) -> Floats:
        """Weights whose scores are log-likelihood ratios: what the features add to `priors`.

        Rare classes are weighted up by the square root of their rarity, and so are their priors.
        """
        labels = targets.argmax(axis=1)
        use = use & (targets.max(axis=1) > _CONFIDENT) & (priors[np.arange(len(use)), labels] > 0)
        shares = normalise(np.bincount(labels[use], minlength=targets.shape[1]) + 1.0)
        balance = shares**-0.5 / np.sqrt(shares).sum()
        offsets, costs = log(priors * balance), self.cost * balance[labels] * use
        return fit_logistic(self.matrix, labels, offsets, costs, np.random.default_rng(seed))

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
        return Design(self.features, PAGE_BLOCKS, {}, PAGE_COST)

    @cached_property
    def opening_design(self) -> Design:
        return Design(self.features, OPENING_BLOCKS, BEFORE_BLOCKS, OPENING_COST)

    def fit(self, beliefs: Floats, openings: Floats, use: Bools) -> Experts:
        """From (T, K) probabilities that a page has each category, and that it opens it."""
        membership = beliefs * use[:, None]
        prior = normalise(membership.sum(axis=0) + 1)
        page = self.page_design.fit(beliefs, np.tile(prior, (len(use), 1)), use, self.seed)

        steps = use.copy()
        steps[self.documents.offsets[:-1]] = False
        outcomes = np.column_stack([openings, 1 - openings.sum(axis=1)])
        # What the grammar already expects is not for the features to learn again. Nor can a
        # section open within itself: a new chapter is no example against the start of the text.
        before = np.roll(beliefs, 1, axis=0)
        expected = (before * steps[:, None]).T @ outcomes + 0.5
        np.fill_diagonal(expected, 0)
        priors = normalise(expected)[before.argmax(axis=1)]
        opening = self.opening_design.fit(outcomes, priors, steps, self.seed)

        counts = (self.log_counts.T @ membership).T
        background = normalise(counts.sum(axis=0) + 0.5)
        own = normalise(counts + _PRIOR_WORDS * background)
        words = (1 - _BACKGROUND_SHARE) * own + _BACKGROUND_SHARE * background
        return Experts(
            prior=prior,
            relative=self._one_main_category(beliefs),
            page=self.page_design.linear(page - (page @ prior)[:, None]),
            opening=self.opening_design.linear(opening[:, :-1] - opening[:, -1:]),
            words=words.astype(np.float32),
            background=background,
            sections=np.zeros((2 * len(prior) + 1, len(prior))),
            position=Position.estimate(self.documents, membership),
            headings=learn_headings(self.documents, self.features.lines, beliefs, openings, use),
        )

    def _one_main_category(self, beliefs: Floats) -> bool:
        """Whether one category has most of the pages of nearly every training document."""
        pages = np.add.reduceat(beliefs, self.documents.offsets[:-1])
        leads = pages > self.documents.lengths[:, None] / 2
        return bool(leads.sum(axis=0).max() >= _NEARLY_ALL * (len(pages) + 1))
