"""Log-linear models of a page's words and layout, which come apart into one term a feature."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from pgm_pages._base.arrays import Floats, Ints, log, normalise
from pgm_pages._base.storage import require, storable
from pgm_pages.features.counts import Matrix
from pgm_pages.features.extractor import HINGES, FeatureExtractor
from pgm_pages.features.pages import PageFeatures
from pgm_pages.sources.base import Contribution, On, Potentials, Source
from pgm_pages.sources.naive_bayes import word_contributions
from pgm_pages.sources.solver import fit_logistic
from pgm_pages.sources.training import TrainingSet

_WORD_KINDS = {"words": "word", "first": "top", "top": "top", "last": "bottom"}


@storable("linear")
@dataclass(frozen=True, eq=False)
class Linear:
    """bias + the sum over blocks of features @ weights. Blocks are named as in `Blocks`."""

    bias: Floats
    here: dict[str, Floats]
    """Weights on the page itself."""
    before: dict[str, Floats]
    """Weights on the page before it."""

    def check(self, extractor: FeatureExtractor, outputs: int) -> None:
        require(self.bias.shape == (outputs,), "weights")
        for block, weights in [*self.here.items(), *self.before.items()]:
            rows = {"layout": HINGES * len(extractor.scaler.names)}.get(block, len(extractor.idf))
            require(block in {*_WORD_KINDS, "layout"}, "weights")
            require(weights.shape == (rows, outputs) and np.isfinite(weights).all(), "weights")

    def scores(self, extractor: FeatureExtractor, features: PageFeatures) -> Floats:
        """(T, outputs). A document's first page has no page before it."""
        blocks, total = extractor.blocks(features), np.tile(self.bias, (len(features), 1))
        for block, weights in self.before.items():
            total[1:] += (getattr(blocks, block) @ weights)[:-1]
        total[features.documents.offsets[:-1]] = self.bias
        for block, weights in self.here.items():
            total += getattr(blocks, block) @ weights
        return total

    def contributions(
        self, extractor: FeatureExtractor, features: PageFeatures, t: int
    ) -> Iterator[Contribution]:
        blocks = extractor.blocks(features)
        for by_block, at, suffix in [(self.here, t, ""), (self.before, t - 1, " (page before)")]:
            for block, weights in by_block.items() if at >= 0 else []:
                if block == "layout":
                    terms = (blocks.layout[at, :, None] * weights).reshape(
                        -1, HINGES, len(self.bias)
                    )
                    named = zip(extractor.scaler.names, terms.sum(axis=1), strict=True)
                    parts: Iterator[Contribution] = (
                        Contribution("layout", *pair) for pair in named
                    )
                else:
                    matrix, kind = getattr(blocks, block), _WORD_KINDS[block]
                    parts = word_contributions(extractor.vocabulary, matrix, at, weights, kind)
                page = int(features.documents.numbers[at])
                yield from (part._replace(name=part.name + suffix, page=page) for part in parts)


@dataclass(frozen=True, eq=False)
class DesignMatrix:
    """Blocks of features side by side, each scaled, with a constant at the end."""

    training: TrainingSet
    here: dict[str, float]
    before: dict[str, float]

    @classmethod
    def of(cls, training: TrainingSet, here: dict[str, float], before: dict[str, float]) -> Self:
        key = "design", *here.items(), *before.items()
        return training.features.derived(key, lambda: cls(training, here, before))

    @cached_property
    def matrix(self) -> Matrix:
        features = self.training.features
        blocks, pages = self.training.extractor.blocks(features), np.arange(len(features))
        follows = np.diff(features.documents.document, prepend=-1) == 0
        parts = [
            sparse.diags_array(np.float32(size) * (follows | (not lag)))
            @ sparse.csr_array(getattr(blocks, name))[pages - lag]
            for lag, sizes in enumerate([self.here, self.before])
            for name, size in sizes.items()
        ]
        return sparse.hstack(
            [*parts, sparse.csr_array(np.ones((len(pages), 1), np.float32))], "csr"
        )

    def fit(self, rows: Ints, classes: Ints, costs: Floats, priors: Floats) -> Floats:
        """Weights whose scores are log-likelihood ratios: what the features add to `priors`."""
        random = np.random.default_rng(self.training.seed)
        return fit_logistic(self.matrix[rows], classes, log(priors), costs, random)

    def linear(self, weights: Floats) -> Linear:
        blocks, at = self.training.extractor.blocks(self.training.features), 0
        parts: list[dict[str, Floats]] = [{}, {}]
        for part, sizes in zip(parts, [self.here, self.before], strict=True):
            for name, size in sizes.items():
                width = getattr(blocks, name).shape[1]
                # Half precision is ample, and makes a saved model half the size.
                part[name] = (size * weights[at : at + width]).astype(np.float16).astype(np.float32)
                at += width
        return Linear(weights[-1].astype(np.float32), *parts)


class LogLinear(Source):
    """A source whose one potential is a `Linear` function of the extractor's features."""

    proven = True
    remainder = "bias", "base rate"
    extractor: FeatureExtractor
    linear: Linear

    def potentials(self, features: PageFeatures) -> Potentials:
        return Potentials(**dict.fromkeys(self.first_weights, self.scores(features)))

    def scores(self, features: PageFeatures) -> Floats:
        return features.derived(self.linear, lambda: self.linear.scores(self.extractor, features))

    def contributions(self, features: PageFeatures, on: On, t: int) -> Iterator[Contribution]:
        return self.linear.contributions(self.extractor, features, t)

    def check(self) -> None:
        self.linear.check(
            self.extractor, 1 if "start" in self.first_weights else len(self.categories)
        )


class Logistic(LogLinear, stored_as="logistic"):
    """What the page looks like: its words, its first words, its layout and any `measures`."""

    reads = "page"
    first_weights = {"page": 0.6}

    def learn(self, training: TrainingSet) -> None:
        self.extractor, self.linear = training.extractor, training.learned(Logistic, self._linear)

    @staticmethod
    def _linear(training: TrainingSet) -> Linear:
        sizes = {"words": 1.0, "first": 0.4, "top": 0.4, "layout": 0.07}
        design = DesignMatrix.of(training, sizes, {})
        rows, classes, weights, balance = training.examples(training.beliefs, training.use)
        priors = np.tile(training.prior * balance, (len(rows), 1))
        learned = design.fit(rows, classes, 3 * weights, priors)
        return design.linear(learned - (learned @ training.prior)[:, None])


_AT_A_BOUNDARY = (
    {"words": 0.5, "first": 1.0, "top": 1.0, "layout": 0.07},
    {"last": 0.7, "layout": 0.06},
)


class Opening(LogLinear, stored_as="opening"):
    """Whether the top of the page, and the foot of the page before, look like a part opening."""

    reads = "past"
    first_weights = {"change": 1.7}
    remainder = "bias", "a change of section"

    def learn(self, training: TrainingSet) -> None:
        design = DesignMatrix.of(training, *_AT_A_BOUNDARY)
        outcomes = np.column_stack([training.openings, 1 - training.openings.sum(axis=1)])
        rows, classes, weights, balance = training.examples(outcomes, training.steps)
        # What the grammar already expects is not for the features to learn again. Nor can a part
        # open within itself: a new chapter is no example against the start of the text.
        before = np.roll(training.parts, 1, axis=0)
        expected = (before.T * training.steps) @ outcomes + 0.5
        np.fill_diagonal(expected, 0)
        priors = normalise(expected)[before[rows].argmax(axis=1)] * balance
        possible = priors[np.arange(len(rows)), classes] > 0
        learned = design.fit(rows, classes, 8 * weights * possible, priors)
        self.extractor = training.extractor
        self.linear = design.linear(learned[:, :-1] - learned[:, -1:])


class StartWords(LogLinear, stored_as="start words"):
    """Whether the top of the page, and the foot of the page before, look like a section's start."""

    reads = "past"
    first_weights = {"start": 0.5}

    def applies(self, training: TrainingSet) -> bool:
        return training.knows_starts

    def learn(self, training: TrainingSet) -> None:
        design = DesignMatrix.of(training, *_AT_A_BOUNDARY)
        rows, classes, weights, balance = training.start_examples()
        learned = design.fit(rows, classes, 2 * weights, np.tile(1 / balance, (len(rows), 1)))
        self.extractor = training.extractor
        self.linear = design.linear(learned[:, 1:] - learned[:, :1])
