"""The default model's experts, and the signals that they give about each page and each step."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from pgm_pages._base.arrays import Floats, Ints, softmax
from pgm_pages._base.storage import require, storable
from pgm_pages.documents.table import Documents
from pgm_pages.features.layout import document_medians
from pgm_pages.features.reader import Features, Reader
from pgm_pages.sources import Term
from pgm_pages.sources.headings import Headings, printed_line
from pgm_pages.sources.linear import Linear
from pgm_pages.sources.position import Position


class SignalName(NamedTuple):
    name: str
    on_step: bool
    first_weight: float
    """Where learning starts, and all that a single training document gets."""
    every_page: bool = False
    """Whether it speaks on every page, so that its errors add up along a section."""


SIGNALS = (
    SignalName("base rate", False, 0.0, every_page=True),
    SignalName("logistic", False, 0.6, every_page=True),
    SignalName("veto", False, 0.5, every_page=True),
    SignalName("naive Bayes", False, 2.0, every_page=True),
    SignalName("sections", False, 0.3, every_page=True),
    SignalName("rest of the document", False, 0.0, every_page=True),
    SignalName("distance from the start", False, 0.4, every_page=True),
    SignalName("distance from the end", False, 0.4, every_page=True),
    SignalName("fragment", False, 1.0),
    SignalName("heading", False, 3.0),
    SignalName("heading further down", False, -1.0),
    SignalName("base rate", True, 1.0),
    SignalName("logistic", True, 1.0),
    SignalName("shift in words", True, 0.5),
    SignalName("heading", True, 2.5),
    SignalName("heading further down", True, 0.5),
    SignalName("no heading", True, 0.5),
)

# The typical page of a document this short is only half known.
_SHORT_DOCUMENT = 5
_SHIFT_PAGES = 5
_VETO_NATS = 3.0


class Signal(NamedTuple):
    scores: Floats
    """(T, K)."""
    terms: Callable[[int], Iterable[Term]]
    """The parts of one page's scores."""


@storable("experts")
@dataclass(frozen=True, eq=False)
class Experts:
    prior: Floats
    """(K,): each category's share of the pages."""
    relative: bool
    """Whether a page is judged by how it differs from its document's typical page.

    Where nearly all documents are mostly of one category, as books are mostly text, the typical
    page says nothing but the book's subject, and that would add up over hundreds of pages.
    """
    page: Linear
    """Which category a page has."""
    opening: Linear
    """Whether a section of each category opens on a page, against none opening."""
    words: Floats
    """(K, terms): Naive Bayes' word probabilities."""
    background: Floats
    """(terms,): the same for all pages together."""
    position: Position
    headings: Headings
    sections: Floats
    """(2K + 1, K): from the logistic and Naive Bayes scores, and a constant, to corrected scores.

    Fitted to the means of whole held-out sections, it learns which differences survive averaging:
    novel against history does, history against biography much less.
    """

    @property
    def categories(self) -> int:
        return len(self.words)

    def check(self, reader: Reader) -> None:
        for linear in (self.page, self.opening):
            linear.check(reader, self.categories)
        self.headings.check(self.categories)
        require(self.words.shape[1:] == self.background.shape == reader.idf.shape, "word tables")
        require(self.prior.shape == (self.categories,) and self.prior.min() > 0, "prior")
        require(self.sections.shape == (2 * self.categories + 1, self.categories), "sections")
        require(self.position.log_ratios.shape[2] == self.categories, "position")

    def signals(
        self, reader: Reader, documents: Documents, features: Features, complete: bool
    ) -> list[Signal]:
        """One for each of `SIGNALS`."""

        def linear(model: Linear) -> Signal:
            return Signal(model.scores(features), partial(model.terms, reader, features))

        def heading(scores: Floats, lines: Ints) -> Signal:
            def terms(t: int) -> Iterator[Term]:
                for k in np.flatnonzero(scores[t]):
                    line = printed_line(documents, features.lines, lines[t, k])
                    yield Term("heading", line, scores[t] * (np.arange(self.categories) == k))

            return Signal(scores, terms)

        seen = self.headings.find(features.lines, documents)
        headings = heading(seen.step, seen.step_line), heading(seen.own, seen.own_line)
        ones = _whole("bias", "base rate", np.broadcast_to(1.0, seen.step.shape))
        start, end = self.position.scores(documents, complete)
        # A few pages cannot say what the rest of their document is like.
        whole = self.position.wholeness(documents, complete)
        silence = np.log(self.headings.unannounced) * (seen.step_line < 0)
        logistic, bayes = linear(self.page), linear(_naive_bayes(self, reader))
        # Weak preferences between look-alike categories deserve less trust than a plain "no".
        odds = logistic.scores + np.log(self.prior) / 2
        veto = np.minimum(odds - odds.max(axis=1, keepdims=True) + _VETO_NATS, 0)
        shift = _shift(bayes.scores, documents)
        if self.relative:
            logistic, bayes = (_against_document(s, documents, whole) for s in (logistic, bayes))
            rest = np.zeros_like(veto)
        else:
            votes = np.add.reduceat(
                softmax(logistic.scores + np.log(self.prior)), documents.offsets[:-1]
            )
            shares = votes / documents.lengths[:, None]
            rest = whole * np.log((shares + 0.01) / (self.prior + 0.01))[documents.document]
        return [
            ones,
            logistic,
            _whole("bias", "a category that the page is plainly not", veto),
            bayes,
            _corrected(logistic, bayes, self.sections),
            _whole("document", "what the other pages look like", rest),
            _whole("position", "distance from the start", start),
            _whole("position", "distance from the end", end),
            _whole(
                "position", "too few pages to be whole", self.position.fragment(documents, complete)
            ),
            *headings,
            ones,
            linear(self.opening),
            _whole("document", "shift in words", shift),
            *headings,
            _whole("bias", "no heading", silence),
        ]


def _whole(kind: str, name: str, scores: Floats) -> Signal:
    return Signal(scores, lambda t: [Term(kind, name, scores[t])])


def _against_document(signal: Signal, documents: Documents, whole: Floats) -> Signal:
    known = documents.lengths / (documents.lengths + _SHORT_DOCUMENT)
    typical = document_medians(signal.scores, documents.offsets) * known[:, None]
    correction = _whole(
        "document", "the document's typical page", -whole * typical[documents.document]
    )
    return Signal(
        signal.scores + correction.scores, lambda t: [*signal.terms(t), *correction.terms(t)]
    )


def _corrected(logistic: Signal, bayes: Signal, table: Floats) -> Signal:
    parts = list(zip((logistic, bayes), np.split(table[:-1], 2), strict=True))

    def terms(t: int) -> Iterator[Term]:
        yield Term("bias", "base rate", table[-1])
        for signal, matrix in parts:
            yield from (term._replace(scores=term.scores @ matrix) for term in signal.terms(t))

    return Signal(sum((signal.scores @ matrix for signal, matrix in parts), table[-1]), terms)


def _shift(scores: Floats, documents: Documents) -> Floats:
    """The mean over a few pages from each page on, less the mean over the few before it."""
    here = np.arange(len(scores))
    first = np.maximum(here - _SHIFT_PAGES, documents.offsets[documents.document])
    stop = np.minimum(here + _SHIFT_PAGES, documents.offsets[documents.document + 1])
    sums = np.cumulative_sum(scores, axis=0, include_initial=True)
    after = (sums[stop] - sums[:-1]) / (stop - here)[:, None]
    return np.asarray(after - (sums[:-1] - sums[first]) / np.maximum(here - first, 1)[:, None])


@lru_cache(maxsize=2)
def _naive_bayes(experts: Experts, reader: Reader) -> Linear:
    """Naive Bayes on log counts, as weights for the reader's features."""
    ratios = np.maximum(experts.words, 1e-30) / experts.background
    log_ratios = np.log(ratios) - experts.prior @ np.log(ratios)
    weights = np.ascontiguousarray((log_ratios / reader.idf).T, np.float32)
    return Linear(np.zeros(experts.categories), {"words": weights}, {})
