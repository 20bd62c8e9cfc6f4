"""From a page's features to log-likelihoods. Nothing here knows of transitions."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol, Self

from pgm_pages.arrays import Floats
from pgm_pages.features.vocabulary import Vocabulary
from pgm_pages.inference import Evidence
from pgm_pages.pages import Documents


class Term(NamedTuple):
    """One named part of the evidence."""

    kind: str
    name: str
    scores: Floats
    """Its log-likelihood for each column of the evidence."""


class Terms(NamedTuple):
    """The parts that add up to one page's `Evidence`."""

    page: list[Term]
    opening: list[Term]


class EvidenceModel(Protocol):
    """What a page classifier needs from a model of pages."""

    @property
    def vocabulary(self) -> Vocabulary: ...

    @property
    def probabilities(self) -> Floats:
        """(columns, terms): P(term | category), or given the state if emissions are untied."""

    def evidence(self, documents: Documents, complete: bool) -> Evidence: ...

    def terms(self, document: Documents, complete: bool, positions: range) -> list[Terms]:
        """The evidence on some pages of one document, taken apart."""

    def with_words(self, changes: Mapping[int, Mapping[int, float]]) -> Self:
        """A copy with some probabilities set, by column and term."""
