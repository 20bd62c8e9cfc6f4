"""What can be said of a page without reading it: how common each category is, and where."""

from typing import Literal

import numpy as np

from pgm_pages._base.arrays import Floats, Ints, normalise
from pgm_pages._base.storage import require
from pgm_pages.errors import SettingError
from pgm_pages.features.pages import PageFeatures
from pgm_pages.sources.base import Potentials, Source
from pgm_pages.sources.training import TrainingSet

_BINS = 24
_PRIOR_PAGES = 5
_SLACK = 2


def wholeness(features: PageFeatures, shortest: int) -> Floats:
    """For each document, 1 if it is whole, fading to 0 for an excerpt or a mere fragment."""
    return np.asarray(
        np.minimum(1, _SLACK * features.documents.lengths / shortest) * features.complete
    )


class BaseRate(Source, stored_as="base rate"):
    """A constant for each category, which corrects how often the other sources favour it."""

    reads = "page"
    first_weights = {"page": 0.0, "change": 1.9}
    proven = True
    remainder = "bias", "base rate"

    def learn(self, training: TrainingSet) -> None:
        if training.knows_starts:
            self.first_weights = {**self.first_weights, "start": 0.0}

    def potentials(self, features: PageFeatures) -> Potentials:
        ones = np.broadcast_to(np.float32(1), (len(features), len(self.categories)))
        return Potentials(ones, ones, ones[:, :1])


class Position(Source, stored_as="distance"):
    """How far the page is from one end of its document.

    The score is log P(distance | category) / P(distance). It fades out in a document that is far
    shorter or longer than any in training.
    """

    first_weights = {"page": 0.4}
    proven = True
    remainder = "position", ""
    log_ratios: Floats
    """(bins, K)."""
    shortest: int
    longest: int

    def __init__(self, end: Literal["start", "end"]) -> None:
        if end not in ("start", "end"):
            raise SettingError(f"a position is from the 'start' or the 'end', not {end!r}")
        self.end, self.name = end, f"distance from the {end}"

    def learn(self, training: TrainingSet) -> None:
        steps, lengths = np.arange(_BINS), training.features.documents.lengths
        blur = normalise(np.exp(-0.5 * (steps[:, None] - steps) ** 2))
        pages = (training.beliefs.T * training.use) @ blur[self._bins(training.features)]
        overall = normalise(pages.sum(axis=0) + 0.1)
        self.log_ratios = np.log(normalise(pages + _PRIOR_PAGES * overall) / overall).T
        self.shortest, self.longest = int(lengths.min()), int(lengths.max())

    def potentials(self, features: PageFeatures) -> Potentials:
        documents = features.documents
        trust = wholeness(features, self.shortest) * (
            _SLACK * self.longest / documents.lengths
        ).clip(0, 1)
        return Potentials(trust[documents.document, None] * self.log_ratios[self._bins(features)])

    def check(self) -> None:
        require(self.log_ratios.shape == (_BINS, len(self.categories)), "position")
        require(0 < self.shortest <= self.longest, "lengths")

    def _bins(self, features: PageFeatures) -> Ints:
        """Two bins for each doubling of the distance."""
        documents, pages = features.documents, np.arange(len(features))
        if self.end == "start":
            distance = pages - documents.offsets[documents.document] + 1
        else:
            distance = documents.offsets[documents.document + 1] - pages
        return np.asarray(np.minimum(np.round(2 * np.log2(distance)), _BINS - 1), int)


class Fragment(Source, stored_as="fragment"):
    """A document far shorter than any in training is likelier a few loose pages than all covers."""

    fixed, adds_up = True, False
    remainder = "position", "too few pages to be whole"
    ends: Floats
    """(2, K): what undoes the grammar's preference for a first page, and for a last one."""
    shortest: int

    def learn(self, training: TrainingSet) -> None:
        documents = training.features.documents
        beliefs = training.beliefs * training.use[:, None]
        edges = beliefs[[documents.offsets[:-1], documents.offsets[1:] - 1], :].sum(axis=1)
        self.ends = np.log(training.prior / normalise(edges + 1 / len(self.categories)))
        self.shortest = int(documents.lengths.min())

    def potentials(self, features: PageFeatures) -> Potentials:
        offsets, scores = features.documents.offsets, np.zeros((len(features), self.ends.shape[1]))
        fragment = (1 - wholeness(features, self.shortest)[:, None]) * features.complete
        scores[offsets[:-1]] += fragment * self.ends[0]
        scores[offsets[1:] - 1] += fragment * self.ends[1]
        return Potentials(scores)

    def check(self) -> None:
        require(self.ends.shape == (2, len(self.categories)) and self.shortest > 0, "ends")
