"""One document's result: its posterior, given as much as can be applied of what a person said."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import entr

from pgm_pages._base.arrays import Floats, Ints
from pgm_pages.documents import fingerprints
from pgm_pages.documents.annotations import Annotation, Annotations
from pgm_pages.documents.known import known_evidence
from pgm_pages.documents.labels import Category, names_index
from pgm_pages.documents.table import Documents
from pgm_pages.errors import ImpossibleEvidenceError, InputError, listing
from pgm_pages.review import outlines
from pgm_pages.sequence.model import naming_dead_ends
from pgm_pages.sequence.posterior import Posterior

if TYPE_CHECKING:
    from pgm_pages.sequence.classifier import PageClassifier

Pins = dict[int, Category]
"""Labels by page number."""

_KEPT = 3


@dataclass(frozen=True, eq=False)
class Result:
    """What is believed of a document's pages. Arrays are in reading order."""

    pages: Documents
    categories: list[Category]
    """Those of the model, and any others that a person has given."""
    posterior: Posterior | None
    """None without a model. It is given the pins of the model's own categories."""
    pins: Pins
    marks: dict[int, Annotation]
    """The last that was said, of each page, about a section starting there."""
    notices: list[str]
    """What the reviewer must be told."""
    unapplied: list[str]
    """Those of the notices that are about annotations."""

    @cached_property
    def pinned(self) -> Ints:
        """Each page's pin as a position in `categories`, or -1."""
        position = {category: k for k, category in enumerate(self.categories)}
        pinned = np.full(len(self.pages), -1)
        at = np.searchsorted(self.pages.numbers, list(self.pins))
        pinned[at] = [position[label] for label in self.pins.values()]
        return pinned

    @cached_property
    def path(self) -> Ints:
        """Each page's label as a position in `categories`, or -1."""
        if self.posterior is None:
            return self.pinned
        inferred = names_index(self.categories).get_indexer(pd.Index(self.posterior.path))
        return np.where(self.pinned >= 0, self.pinned, inferred)

    @cached_property
    def marginals(self) -> Floats:
        """(T, K). Without a model, the row of a page without a pin is zero."""
        marginals: Floats = np.zeros((len(self.pages), len(self.categories)))
        if self.posterior is not None:
            marginals = self.widened(self.posterior.marginals)
        pinned = np.flatnonzero(self.pinned >= 0)
        marginals[pinned] = self.pinned[pinned, None] == np.arange(len(self.categories))
        return marginals

    @cached_property
    def confidence(self) -> Floats:
        """The probability of each page's label."""
        chosen = self.path[:, None] == np.arange(len(self.categories))
        return np.asarray((self.marginals * chosen).sum(axis=1))

    @cached_property
    def information(self) -> Floats:
        """Bits that each page's label would give; -1 where it has been given."""
        return np.where(self.pinned < 0, entr(self.marginals).sum(axis=1) / np.log(2), -1)

    @cached_property
    def outline(self) -> pd.DataFrame:
        """What `PageClassifier.outline` gives, with the titles, levels and cuts that were given."""
        labels = [*self.categories, None]
        predicted = outlines.predicted(self.posterior, self.marks) if self.posterior else None
        return outlines.edited(predicted, self.pages, self.marks, [labels[k] for k in self.path])

    def widened(self, table: pd.DataFrame) -> Floats:
        """One of the posterior's tables, with a column for each of `categories`."""
        return table.reindex(columns=names_index(self.categories), fill_value=0).to_numpy(
            float, True
        )

    def table(self) -> pd.DataFrame:
        """What `classify` gives: `document`, `page`, `label` and its `probability`."""
        pages, labelled = self.pages, self.path >= 0
        labels = [*self.categories, *[None] * (not labelled.all())]
        table = pd.DataFrame(
            {
                "document": names_index(pages.names).take(pages.document),
                "page": pages.numbers,
                "label": names_index(labels).take(self.path),
                "probability": np.where(labelled, self.confidence, np.nan),
            }
        )
        for name in ("printed_page", "page_id"):
            if name in pages.table:
                table[name] = pages.column(name).array
        return table


class OpenDocument:
    """A document whose pages the model has read, so that each new pin costs only inference."""

    def __init__(
        self,
        model: "PageClassifier | None",
        pages: Documents,
        complete: bool,
        notices: Sequence[str] = (),
    ) -> None:
        self.pages, self._unpinned, self._notices = pages, None, list(notices)
        if model is not None:
            self._unpinned = Posterior.of(model.model_, pages.table, complete=complete)
            self._notices += self._unpinned.notices
        self._learned = [] if model is None else model.grammar_.categories
        # Checking a pin, answering it and moving from page to page need the same posterior.
        self._inferred = lru_cache(_KEPT)(self._infer)

    @cached_property
    def digest(self) -> str:
        return fingerprints.digest(self.pages)

    def result(
        self, said: Annotations, categories: Sequence[Category], weight: float | None = None
    ) -> Result:
        """Annotations that do not fit the text or the model are left out, with a notice."""
        wanted: Pins = {}
        marks: dict[int, Annotation] = {}
        unapplied = []
        if said.among(self.pages.names):
            try:
                wanted = said.labels(self.pages, categories, self.digest)
                marks = outlines.marks_of(said, self.pages, self.digest)
            except InputError as error:
                unapplied.append(f"Not applied: {error}")
        known = set(categories)
        pins = self._possible({}, sorted(p for p in wanted.items() if p[1] in known))
        for page, label in sorted(wanted.items() - pins.items()):
            reason = f"unknown label {label!r}; the model has {listing(categories, 40)}"
            if label in known:
                reason = self.obstacle(pins, {page: label}) or ""
            unapplied.append(f"The correction of page {page} to {label} is not applied: {reason}")
        posterior = self._given(pins, weight, marks)
        notices = self._notices + unapplied
        return Result(self.pages, list(categories), posterior, pins, marks, notices, unapplied)

    def obstacle(self, pins: Pins, more: Pins) -> str | None:
        """What stops `more` from joining some pins that are possible, if anything does."""
        if (reason := self._dead_end(pins | more)) is None:
            return None
        if alone := self._dead_end(more):
            return f"it fails at {alone}"
        others = [pin for pin in pins.items() if pin[0] not in more]
        others.sort(key=lambda pin: min(abs(pin[0] - page) for page in more))
        compatible = self._possible(more, others)
        page, label = next(pin for pin in others if pin[0] not in compatible)
        return f"the pin of page {page} as {label} rules it out. It fails at {reason}"

    def _possible(self, pins: Pins, more: Sequence[tuple[int, Category]]) -> Pins:
        """`pins` and, in order, each of `more` that those before it allow."""
        if self._dead_end(pins | dict(more)) is None:
            return pins | dict(more)
        if (half := len(more) // 2) == 0:
            return pins
        return self._possible(self._possible(pins, more[:half]), more[half:])

    def _dead_end(self, pins: Pins) -> str | None:
        try:
            self._given(pins, None, {})
        except ImpossibleEvidenceError as error:
            return str(error).removeprefix(f"document {self.pages.names[0]!r}, ")
        return None

    def _given(
        self, pins: Pins, weight: float | None, marks: dict[int, Annotation]
    ) -> Posterior | None:
        if self._unpinned is None:
            return None
        model, learned = self._unpinned.model, set(self._learned)
        evidence = frozenset(pin for pin in pins.items() if pin[1] in learned)
        # A model that has seen no outline would take each start for a change of category.
        starts = frozenset((page, bool(m.start)) for page, m in marks.items() if model.switch)
        weight = model.evidence_weight if weight is None else weight
        if not (evidence or starts) and weight == model.evidence_weight:
            return self._unpinned
        return self._inferred(self._unpinned, evidence, starts, weight)

    def _infer(
        self,
        unpinned: Posterior,
        evidence: frozenset[tuple[int, Category]],
        starts: frozenset[tuple[int, bool]],
        weight: float,
    ) -> Posterior:
        try:
            return unpinned.given(dict(evidence), weight, dict(starts) or None)
        except ImpossibleEvidenceError:
            # Find the dead end again, to name it without the advice that is meant for programmers.
            known = known_evidence(dict(evidence), self.pages, self._learned)
            trellis = unpinned.trellis.given(known)
            with naming_dead_ends(unpinned.model.grammar, self.pages, trellis, advice=""):
                trellis.forward()
            raise
