"""The probabilities that some other classifier has given."""

from collections.abc import Mapping

import numpy as np

from pgm_pages.documents.labels import Category, LabelMatcher
from pgm_pages.errors import InputError, SettingError
from pgm_pages.features.pages import PageFeatures
from pgm_pages.sources.base import Potentials, Reads, Source

_LEAST = 1e-4
"""No outside classifier can rule a category out."""


class Scores(Source, stored_as="scores"):
    """What an outside classifier says of the page.

    `columns` maps categories to columns of probabilities. The categories left out share what
    remains of 1, and a missing cell counts as left out. Pass `reads="document"` if that
    classifier looked at other pages.
    """

    adds_up = False
    first_weights = {"page": 0.3}

    def __init__(
        self, columns: Mapping[Category, str], name: str = "scores", reads: Reads = "page"
    ) -> None:
        if not (isinstance(columns, Mapping) and columns):
            raise SettingError(f"Scores takes a dict from categories to columns, not {columns!r}")
        self.columns, self.name, self.reads = dict(columns), name, reads

    def potentials(self, features: PageFeatures) -> Potentials:
        documents, names = features.documents, list(self.columns.values())
        given = documents.measures(names)
        for page, column in np.argwhere((given < 0) | (given > 1 + 1e-6))[:1]:
            raise InputError(
                f"{documents.place(page)}: `{names[column]}` is {given[page, column]:g}, "
                "not a probability"
            )
        table = np.full((len(documents), len(self.categories)), np.nan)
        table[:, [*map(LabelMatcher(self.categories).position, self.columns)]] = given
        missing = np.isnan(table)
        rest = (1 - np.nansum(table, axis=1)) / missing.sum(axis=1).clip(1)
        scores = np.log(np.maximum(np.where(missing, rest[:, None], table), _LEAST))
        return Potentials(scores - scores.max(axis=1, keepdims=True))
