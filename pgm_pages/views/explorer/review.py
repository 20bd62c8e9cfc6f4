"""One document under review: its posterior, given the corrections that can be applied."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from pgm_pages.documents import fingerprints
from pgm_pages.documents.annotations import Annotations
from pgm_pages.documents.known import known_evidence
from pgm_pages.documents.labels import Category
from pgm_pages.documents.table import Documents
from pgm_pages.errors import ImpossibleEvidenceError, InputError, PgmPagesWarning
from pgm_pages.review import CorrectionsFile
from pgm_pages.sequence.model import naming_dead_ends
from pgm_pages.sequence.posterior import Posterior

if TYPE_CHECKING:
    from pgm_pages.sequence.classifier import PageClassifier

_KEPT = 3


class Review(NamedTuple):
    posterior: Posterior
    pins: dict[int, Category]
    notices: list[str]
    """What the reviewer must be told, such as which corrections were not applied."""
    unapplied: Sequence[str] = ()
    """Those of the notices that are about corrections."""


class OpenDocument:
    """A document whose pages the model has read, so that each new pin costs only inference."""

    def __init__(self, model: "PageClassifier", pages: Documents, complete: bool) -> None:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", PgmPagesWarning)
            self._unpinned = model.posterior(pages.table, complete=complete)
        self._cautions = [str(w.message) for w in caught if w.category is PgmPagesWarning]
        self.pages = self._unpinned.document
        self._categories = model.grammar_.categories
        self._name = fingerprints.name_of(self.pages)
        # Checking a pin, answering it and moving from page to page need the same posterior.
        self._inferred = lru_cache(_KEPT)(self._infer)

    def review(self, corrections: Annotations, weight: float | None = None) -> Review:
        """Corrections that do not fit the text or the model stay in their file, with a notice."""
        notices = []
        try:
            pins = self._pins(corrections)
        except InputError as error:
            pins = {}
            notices.append(f"Not applied: {error}")
        with suppress(InputError, ImpossibleEvidenceError):
            return Review(self._given(pins, weight), pins, self._cautions + notices, notices)
        applied: dict[int, Category] = {}
        for page, label in pins.items():
            try:
                self._given(applied | {page: label}, weight)
                applied[page] = label
            except (InputError, ImpossibleEvidenceError) as error:
                notices.append(f"The correction of page {page} to {label} is not applied: {error}")
        return Review(self._given(applied, weight), applied, self._cautions + notices, notices)

    def pin(self, file: CorrectionsFile, page: int, label: Category) -> Category:
        """Save a label, or remove it with None, and return the one that it replaces.

        A label that the grammar or another pin rules out raises, and changes nothing.
        """
        with file.locked() as corrections:
            previous = self._pins(corrections).get(page)
            if label is not None:
                try:
                    self._given(self.review(corrections).pins | {page: label}, None)
                except ImpossibleEvidenceError as error:
                    reason = str(error).removeprefix(f"document {self.pages.names[0]!r}, ")
                    raise ImpossibleEvidenceError(
                        f"Page {page} cannot be {label}, so nothing changed. It fails at {reason}"
                    ) from None
            if label != previous:
                file.change(self._name, self._digest, page, label)
        return previous

    def _pins(self, corrections: Annotations) -> dict[int, Category]:
        if not corrections.among([self._name]):
            return {}
        return corrections.labels(self.pages, self._categories, self._digest)

    def _given(self, pins: dict[int, Category], weight: float | None) -> Posterior:
        own = self._unpinned.model.evidence_weight
        weight = own if weight is None else weight
        if not pins and weight == own:
            return self._unpinned
        return self._inferred(frozenset(pins.items()), weight)

    def _infer(self, pinned: frozenset[tuple[int, Category]], weight: float) -> Posterior:
        unpinned, pins = self._unpinned, dict(pinned)
        try:
            return unpinned.given(pins, weight)
        except ImpossibleEvidenceError:
            # Find the dead end again, to name it without the advice that is meant for programmers.
            trellis = unpinned.trellis.given(known_evidence(pins, self.pages, self._categories))
            with naming_dead_ends(unpinned.model.grammar, self.pages, trellis, advice=""):
                trellis.forward()
            raise

    @cached_property
    def _digest(self) -> str:
        return fingerprints.digest(self.pages)
