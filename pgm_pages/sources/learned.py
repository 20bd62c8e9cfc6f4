"""The default evidence: a weighted sum of what several small models say of a page and a step."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import numpy as np
import pandas as pd

from pgm_pages._base.arrays import Bools, Floats
from pgm_pages._base.storage import require, storable
from pgm_pages.documents.table import Documents
from pgm_pages.errors import PgmPagesWarning, SettingError
from pgm_pages.features.reader import Features, Reader
from pgm_pages.features.vocabulary import Vocabulary
from pgm_pages.inference.chain import MAX_OPENING, Evidence
from pgm_pages.sources import Term, Terms
from pgm_pages.sources.experts import SIGNALS, Experts, Signal
from pgm_pages.sources.multinomial import Multinomial

UNFAMILIAR_SHARE = 0.3
"""A document is unlike the training data if common words are this much rarer in it."""
UNFAMILIAR_WEIGHT = 0.25

_MIN_WORDS_TO_JUDGE = 30
_STEP_LIMIT = 0.9 * MAX_OPENING


@storable("learned evidence")
@dataclass(frozen=True, eq=False)
class LearnedEvidence:
    reader: Reader
    experts: Experts
    text_weights: Floats | None
    """(signals, K); None if training had only counts."""
    counts_weights: Floats
    """The same for documents that come as counts."""

    def __post_init__(self) -> None:
        self.experts.check(self.reader)
        shape = len(SIGNALS), self.experts.categories
        require(self.counts_weights.shape == shape, "signal weights")
        require(self.text_weights is None or self.text_weights.shape == shape, "signal weights")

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
        signals = self.experts.signals(self.reader, documents, features, complete)
        weights = self._weights(documents, features)
        totals = np.zeros((2, len(documents), self.experts.categories))
        for index, (name, signal) in enumerate(zip(SIGNALS, signals, strict=True)):
            weight = weights[0, index] if len(weights) == 1 else weights[documents.document, index]
            totals[int(name.on_step)] += weight * signal.scores
        return Evidence(totals[0], totals[1].clip(-_STEP_LIMIT, _STEP_LIMIT))

    def terms(self, document: Documents, complete: bool, positions: range) -> list[Terms]:
        signals, weights = _opinions(self, document, complete)

        def parts(t: int, on_step: bool) -> Iterator[Term]:
            for name, signal, weight in zip(SIGNALS, signals, weights, strict=True):
                for kind, label, scores in signal.terms(t) if name.on_step == on_step else []:
                    if on_step and kind != "heading":
                        kind, label = "opening", _OPENING_NAMES[kind]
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
        names = [("step" if name.on_step else "page", name.name) for name in SIGNALS]
        index = pd.MultiIndex.from_tuples(names, names=["on", "signal"])
        weights = self.counts_weights if self.text_weights is None else self.text_weights
        return pd.DataFrame(weights, index, categories)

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
    "document": "the shift in words around this step",
    "word": "the words of the page",
    "top": "the top of the page",
    "bottom": "the bottom of the page before",
    "layout": "the layout of the two pages",
}


@lru_cache(maxsize=2)
def _opinions(
    model: LearnedEvidence, document: Documents, complete: bool
) -> tuple[list[Signal], Floats]:
    """Kept for a while, as whoever explains one page of a document soon explains the next."""
    features = model.reader.read(document)
    signals = model.experts.signals(model.reader, document, features, complete)
    return signals, model._weights(document, features)[0]


def _merged(terms: Iterable[Term]) -> list[Term]:
    """One term for each kind and name, without those that say nothing."""
    totals: dict[tuple[str, str], Floats] = {}
    for kind, name, scores in terms:
        totals[kind, name] = totals.get((kind, name), 0.0) + scores
    return [Term(kind, name, scores) for (kind, name), scores in totals.items() if scores.any()]
