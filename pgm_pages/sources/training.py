"""What a source learns from."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from pgm_pages._base.arrays import Bools, Floats, Ints, normalise
from pgm_pages.documents.labels import Category
from pgm_pages.features.extractor import FeatureExtractor
from pgm_pages.features.pages import PageFeatures
from pgm_pages.features.vocabulary import Vocabulary

MAX_EXAMPLES = 6000
"""Of one class. More pages of plain text teach little, and take most of the time."""
CONFIDENT = 0.7
"""A page whose label was filled in is an example only if the model is this sure of it."""

_Value = TypeVar("_Value")


@dataclass(frozen=True, eq=False)
class TrainingSet:
    features: PageFeatures
    categories: list[Category]
    vocabulary: Vocabulary
    labels: Ints
    """As they were given; -1 where there is none."""
    beliefs: Floats
    """(T, K): the probability of each page's category, which is 1 where it is labelled."""
    parts: Floats
    openings: Floats
    """(T, K): the probability that the page is in a part of each category, and that it opens it."""
    starts: Ints
    """1 where a section starts, 0 where none does, and -1 where that is unknown."""
    use: Bools
    """The pages whose categories may be learned from."""
    fold: Ints
    """Each page's fold for cross-validation."""
    measures: list[str]
    seed: int | None
    whole: "TrainingSet | None" = None
    """The set that this is, less a fold."""
    _learned: dict[Hashable, Any] = field(default_factory=dict, init=False)

    @classmethod
    def of(
        cls,
        features: PageFeatures,
        categories: list[Category],
        vocabulary: Vocabulary,
        labels: Ints,
        beliefs: Floats,
        seed: int | None,
    ) -> "TrainingSet":
        """With no folds and no outline, and with every run of one category as a part."""
        before = np.roll(beliefs, 1, axis=0)
        before[features.documents.offsets[:-1]] = 0
        openings, fold = np.maximum(beliefs - before, 0), np.zeros(len(labels), int)
        use = np.asarray(beliefs.any(axis=1))
        return cls(
            features,
            categories,
            vocabulary,
            labels,
            beliefs,
            beliefs,
            openings,
            fold - 1,
            use,
            fold,
            [],
            seed,
        )

    @cached_property
    def folds(self) -> list[tuple[Bools, "TrainingSet"]]:
        """Each fold's pages, with the set that lacks them; none if there is only one."""
        masks = [self.fold == fold for fold in range(self.fold.max() + 1) if self.fold.any()]
        return [
            (
                mask,
                replace(
                    self, use=self.use & ~mask, starts=np.where(mask, -1, self.starts), whole=self
                ),
            )
            for mask in masks
        ]

    def learned(self, key: Hashable, learn: Callable[["TrainingSet"], _Value]) -> _Value:
        """Something that several sources need, learned for the first."""
        if key not in self._learned:
            self._learned[key] = learn(self)
        value: _Value = self._learned[key]
        return value

    @property
    def extractor(self) -> FeatureExtractor:
        arguments = self.features, self.vocabulary, self.measures
        return self.features.derived("extractor", lambda: FeatureExtractor.learn(*arguments))

    @cached_property
    def prior(self) -> Floats:
        """(K,): each category's share of the pages."""
        return normalise(self.use @ self.beliefs + 1)

    @cached_property
    def steps(self) -> Bools:
        """The usable pages that follow another."""
        return np.asarray(self.use & (np.diff(self.features.documents.document, prepend=-1) == 0))

    @property
    def knows_starts(self) -> bool:
        """Whether some pages are known to start a section, and some known not to."""
        starts = (self.whole or self).starts
        return bool((starts == 1).any() and (starts == 0).any())

    def examples(self, targets: Floats, usable: Bools) -> tuple[Ints, Ints, Floats, Floats]:
        """Rows, their classes and their weights, and the odds by which that favours each class.

        Rare classes are weighted up by the square root of their rarity. Of a very common one, an
        even sample stands for all.
        """
        classes = targets.argmax(axis=1)
        rows = np.flatnonzero(usable & (targets.max(axis=1) > CONFIDENT))
        counts = np.bincount(classes[rows], minlength=targets.shape[1])
        shares = normalise(counts + 1.0)
        balance = shares**-0.5 / np.sqrt(shares).sum()
        kept = np.minimum(1, MAX_EXAMPLES / np.maximum(counts, 1))
        rows = rows[rows * (5**0.5 - 1) / 2 % 1 < kept[classes[rows]]]
        return rows, classes[rows], (balance / kept)[classes[rows]], balance

    def start_examples(self) -> tuple[Ints, Ints, Floats, Floats]:
        return self.examples(np.eye(2)[self.starts.clip(0)], self.starts >= 0)
