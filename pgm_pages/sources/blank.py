"""What a blank page is, which needs no learning."""

import numpy as np

from pgm_pages.documents.labels import Category, LabelMatcher
from pgm_pages.features.pages import PageFeatures
from pgm_pages.sources.base import Potentials, Source

FULL_PAGE = 30
_NATS = 200.0
"""Enough to overrule every other source, while a pin still overrules it."""


class Blank(Source, stored_as="blank"):
    """A page with no text is blank, and one with thirty words of three letters or more is not."""

    reads = "page"
    fixed, adds_up = True, False

    def __init__(self, category: Category = "blank") -> None:
        self.category = category

    def potentials(self, features: PageFeatures) -> Potentials:
        scores = np.zeros((len(features), len(self.categories)), np.float32)
        blank = LabelMatcher(self.categories).position(self.category)
        scores[features.length == 0] = -_NATS
        scores[:, blank] = -_NATS * (features.long_words >= FULL_PAGE)
        return Potentials(scores)
