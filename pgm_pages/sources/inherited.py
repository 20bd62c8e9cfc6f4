"""A source of the model that training started from."""

from collections.abc import Iterator
from typing import Self

from pgm_pages._base.arrays import Floats, Ints
from pgm_pages._base.storage import require
from pgm_pages.documents.labels import Category
from pgm_pages.features.pages import PageFeatures
from pgm_pages.sources.base import Contribution, On, Potentials, Source
from pgm_pages.sources.training import TrainingSet


class Inherited(Source, stored_as="inherited"):
    """It learns no more. A new category is scored as the old one that its pages were taken for."""

    fixed = True

    def __init__(self, source: Source, categories: list[Category], columns: Ints) -> None:
        self.source, self.categories, self.columns = source, categories, columns
        self.name, self.reads = f"{source.name} (inherited)", source.reads
        self.first_weights, self.remainder = dict(source.first_weights), source.remainder

    @property
    def help(self) -> str:
        return self.source.help

    def fitted(self, training: TrainingSet) -> Self:
        return self

    def potentials(self, features: PageFeatures) -> Potentials:
        page, change, start = self.source.potentials(features)
        page, change = (x if x is None else x[:, self.columns] for x in (page, change))
        return Potentials(page, change, start)

    def contributions(self, features: PageFeatures, on: On, t: int) -> Iterator[Contribution]:
        for part in self.source.contributions(features, on, t):
            scores: Floats = part.scores if on == "start" else part.scores[self.columns]
            yield part._replace(scores=scores)

    def check(self) -> None:
        require(self.columns.shape == (len(self.categories),), "columns")
        require(set(self.columns.tolist()) <= set(range(len(self.source.categories))), "columns")
