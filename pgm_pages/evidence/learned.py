"""The default evidence: a weighted sum of what several small models say of a page and a step."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from pgm_pages.arrays import Bools, Floats, softmax
from pgm_pages.errors import PgmPagesWarning, SettingError
from pgm_pages.evidence import Term, Terms
from pgm_pages.evidence.headings import Headings, Sightings, printed_line
from pgm_pages.evidence.linear import Linear
from pgm_pages.evidence.multinomial import Multinomial
from pgm_pages.evidence.position import Position
from pgm_pages.features.reader import Features, Reader
from pgm_pages.features.vocabulary import Vocabulary
from pgm_pages.inference.chain import MAX_OPENING, Evidence
from pgm_pages.pages import Documents
from pgm_pages.storage import require, storable

PAGE_SIGNALS = (
    "base rate",
    "logistic",
    "naive Bayes",
    "rest of the document",
    "distance from the start",
    "distance from the end",
    "heading",
    "overridden heading",
    "heading on the page",
)
STEP_SIGNALS = ("base rate", "logistic", "heading", "overridden heading", "heading on the page")

UNFAMILIAR_SHARE = 0.3
"""A document is unlike the training data if common words are this much rarer in it."""
UNFAMILIAR_WEIGHT = 0.25

_MIN_WORDS_TO_JUDGE = 30
_STEP_LIMIT = 0.9 * MAX_OPENING


@storable("experts")
@dataclass(frozen=True, eq=False)
class Experts:
    """The models whose opinions, or signals, are weighed."""

    prior: Floats
    """(K,)."""
    page: Linear
    """Which category the page has."""
    opening: Linear
    """Whether a section of each category opens on it, against none opening."""
    words: Floats
    """(K, terms): Naive Bayes' word probabilities."""
    background: Floats
    """(terms,): the same for all pages."""
    position: Position
    headings: Headings


@dataclass(frozen=True, eq=False)
class Signals:
    """What the experts say of some pages: a (T, K) array for each name in the lists above."""

    page: list[Floats]
    step: list[Floats]
    sightings: Sightings

    @classmethod
    def of(
        cls,
        experts: Experts,
        bayes: Linear,
        documents: Documents,
        features: Features,
        complete: bool,
    ) -> Self:
        logistic = experts.page.scores(features)
        # Long pages say more about the document than short ones.
        weights = features.length[:, None] + 1
        votes = softmax(logistic + np.log(experts.prior)) * weights
        shares = np.add.reduceat(votes, documents.offsets[:-1])
        shares /= np.add.reduceat(weights, documents.offsets[:-1])
        rest = np.log((shares + 0.01) / (experts.prior + 0.01))[documents.document]
        places = [scores * complete for scores in experts.position.scores(documents)]
        sightings = experts.headings.find(features.lines, documents, len(experts.prior))
        ones, headings = np.broadcast_to(1.0, logistic.shape), sightings[:3]
        page = [ones, logistic, bayes.scores(features), rest, *places, *headings]
        return cls(page, [ones, experts.opening.scores(features), *headings], sightings)


def naive_bayes(experts: Experts, reader: Reader) -> Linear:
    """Naive Bayes on log counts, as weights for the reader's features."""
    ratios = np.maximum(experts.words, 1e-30) / experts.background
    weights = np.ascontiguousarray((np.log(ratios) / reader.idf).T, np.float32)
    return Linear(np.zeros(len(experts.prior)), {"words": weights}, {})


@storable("learned evidence")
@dataclass(frozen=True, eq=False)
class LearnedEvidence:
    reader: Reader
    experts: Experts
    text_weights: Floats | None
    """(signals, K), page signals first; None if training had only counts."""
    counts_weights: Floats
    """The same for documents that come as counts."""

    def __post_init__(self) -> None:
        experts, size = self.experts, len(self.experts.prior)
        for linear in (experts.page, experts.opening):
            linear.check(self.reader, size)
        experts.headings.check(size)
        require(experts.words.shape == (size, *experts.background.shape), "word probabilities")
        require(experts.background.shape == self.reader.idf.shape, "word probabilities")
        require(experts.position.log_ratios.shape[2] == size, "position")
        for weights in (self.text_weights, self.counts_weights):
            shape = len(PAGE_SIGNALS + STEP_SIGNALS), size
            require(weights is None or weights.shape == shape, "signal weights")

    @property
    def vocabulary(self) -> Vocabulary:
        return self.reader.vocabulary

    @property
    def probabilities(self) -> Floats:
        return self.experts.words

    def with_words(self, changes: Mapping[int, Mapping[int, float]]) -> Self:
        if any(p == 0 for entries in changes.values() for p in entries.values()):
            raise SettingError("the default model rules nothing out: give a probability above 0")
        words = Multinomial(self.vocabulary, self.probabilities).with_words(changes)
        return replace(self, experts=replace(self.experts, words=words.probabilities))

    def evidence(self, documents: Documents, complete: bool) -> Evidence:
        features = self.reader.read(documents)
        self._warn(documents, features)
        signals = Signals.of(self.experts, self._bayes, documents, features, complete)
        weights = self._weights(documents, features)
        totals = np.zeros((2, len(documents), len(self.experts.prior)))
        for index, signal in enumerate([*signals.page, *signals.step]):
            weight = weights[0, index] if len(weights) == 1 else weights[documents.document, index]
            totals[int(index >= len(signals.page))] += weight * signal
        return Evidence(totals[0], totals[1].clip(-_STEP_LIMIT, _STEP_LIMIT))

    def terms(self, document: Documents, complete: bool, positions: range) -> list[Terms]:
        features = self.reader.read(document)
        signals = Signals.of(self.experts, self._bayes, document, features, complete)
        page_weights, step_weights = np.split(
            self._weights(document, features)[0], [len(PAGE_SIGNALS)]
        )

        def parts(t: int, on_step: bool) -> Iterator[Term]:
            names, values = (
                (STEP_SIGNALS, signals.step) if on_step else (PAGE_SIGNALS, signals.page)
            )
            linear = {"logistic": self.experts.opening if on_step else self.experts.page}
            linear["naive Bayes"] = self._bayes
            weights = step_weights if on_step else page_weights
            for name, signal, weight in zip(names, values, weights, strict=True):
                if name in linear:
                    terms = linear[name].terms(self.reader, features, t)
                elif "heading" in name:
                    sightings = signals.sightings
                    lines = sightings.own_line if name.endswith("page") else sightings.step_line
                    terms = _heading_terms(document, features, signal[t], lines[t])
                else:
                    kind = {"b": "bias", "r": "document", "d": "position"}[name[0]]
                    terms = iter([Term(kind, name, signal[t])])
                for kind, label, scores in terms:
                    if on_step and kind != "heading":
                        kind, label = "opening", _OPENING_NAMES[kind].format(label)
                    yield Term(kind, label, weight * scores)

        return [Terms(_merged(parts(t, False)), _merged(parts(t, True))) for t in positions]

    def heading_table(self, categories: pd.Index) -> pd.DataFrame:
        headings = self.experts.headings
        columns = {
            "heading": headings.printed,
            "category": categories.take(headings.category),
            "reliability": headings.reliability,
            "whole_line": headings.whole,
            "capitals": headings.capitals,
        }
        return pd.DataFrame(columns).sort_values("reliability", ascending=False, ignore_index=True)

    def weight_table(self, categories: pd.Index) -> pd.DataFrame:
        names = [("page", name) for name in PAGE_SIGNALS] + [
            ("step", name) for name in STEP_SIGNALS
        ]
        index = pd.MultiIndex.from_tuples(names, names=["on", "signal"])
        weights = self.counts_weights if self.text_weights is None else self.text_weights
        return pd.DataFrame(weights, index, categories)

    @cached_property
    def _bayes(self) -> Linear:
        return naive_bayes(self.experts, self.reader)

    def _unfamiliar(self, documents: Documents, features: Features) -> Bools:
        words, common = (
            np.bincount(documents.document, x) for x in (features.length, features.common)
        )
        rare = common < UNFAMILIAR_SHARE * self.reader.common_share * words
        return np.asarray(rare & (words >= _MIN_WORDS_TO_JUDGE))

    def _weights(self, documents: Documents, features: Features) -> Floats:
        """(documents, signals, K), or (1, signals, K) if they are the same for all."""
        as_text = features.has_text[documents.offsets[:-1]]
        trust = np.where(self._unfamiliar(documents, features), UNFAMILIAR_WEIGHT, 1.0)
        if np.ptp(trust) == 0 and as_text.all() == as_text.any():
            as_text, trust = as_text[:1], trust[:1]
        text_weights = self.counts_weights if self.text_weights is None else self.text_weights
        return trust[:, None, None] * np.where(
            as_text[:, None, None], text_weights, self.counts_weights
        )

    def _warn(self, documents: Documents, features: Features) -> None:
        lacking = ~features.has_text[documents.offsets[:-1]] & (self.text_weights is not None)
        for flagged, message in [
            (
                self._unfamiliar(documents, features),
                "is unlike the training data, with few of its common words (another language, or "
                "unreadable OCR?), so its labels are little more than guesses",
            ),
            (
                lacking,
                "comes as word counts, so the model lacks the evidence of headings, of the top and "
                "bottom of each page, and of line layout",
            ),
        ]:
            for document in np.flatnonzero(flagged):
                text = f"document {documents.names[document]!r} {message}"
                warnings.warn(text, PgmPagesWarning, stacklevel=2)


_OPENING_NAMES = {
    "bias": "a change of section, with no heading",
    "word": "the words of the page",
    "top": "the top of the page",
    "bottom": "the bottom of the page before",
    "layout": "the layout of the two pages",
}


def _heading_terms(
    document: Documents, features: Features, signal: Floats, lines: np.ndarray
) -> Iterator[Term]:
    for category in np.flatnonzero(signal):
        only = signal * (np.arange(len(signal)) == category)
        yield Term("heading", printed_line(document, features.lines, lines[category]), only)


def _merged(terms: Iterable[Term]) -> list[Term]:
    """One term for each kind and name, without those that say nothing."""
    totals: dict[tuple[str, str], Floats] = {}
    for kind, name, scores in terms:
        totals[kind, name] = totals.get((kind, name), 0.0) + scores
    return [Term(kind, name, scores) for (kind, name), scores in totals.items() if scores.any()]
