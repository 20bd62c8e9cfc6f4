"""Sources that judge a page by its place among the others."""

from collections.abc import Iterator

import numpy as np

from pgm_pages._base.arrays import Floats, softmax
from pgm_pages._base.storage import require
from pgm_pages.features.context import context_columns, window_means
from pgm_pages.features.layout import Columns
from pgm_pages.features.pages import PageFeatures
from pgm_pages.features.scaling import Scaler
from pgm_pages.features.section_starts import start_columns
from pgm_pages.sources.base import Contribution, On, Potentials, Source
from pgm_pages.sources.logistic import Logistic
from pgm_pages.sources.perceptron import Perceptron
from pgm_pages.sources.training import TrainingSet

MIN_PAGES = 1000
"""With fewer labelled pages, `Context` has too little to learn from."""
_ONE_AS_COUNTS_IN = 3
_WINDOWS = {
    "the page before": (-1, 0),
    "the next page": (1, 2),
    "the pages before": (-8, 0),
    "the pages after": (1, 9),
    "the whole document": (-(2**31), 2**31),
}
_LEAST = 1e-4


class Context(Source, stored_as="context"):
    """How the page and its neighbours look, its number, and the headings before and after it.

    One small perceptron gives the probability of each category, and of its opening on the page.
    It also reads what `Logistic` says of the pages around, and learns that from held-out scores.
    """

    first_weights = {"page": 0.6, "change": 0.5}
    proven = True
    remainder = "bias", "base rate"
    words: Logistic
    scaler: Scaler
    perceptron: Perceptron
    prior: Floats
    """(2, K): the shares of the pages that have each category, and that open it."""

    def applies(self, training: TrainingSet) -> bool:
        enough = np.count_nonzero(training.labels >= 0) >= MIN_PAGES
        return bool(enough and training.fold.any()) and len(training.categories) > 1

    def learn(self, training: TrainingSet) -> None:
        features, whole = training.features, training.whole or training
        self.words = Logistic().fitted(training)
        self.scaler = whole.learned(Context, lambda _: self._scaler(features))
        goes_on = np.maximum(training.beliefs - training.openings, 0)
        outcomes = np.hstack([goes_on, training.openings])
        rows, classes, weights, balance = training.examples(outcomes, training.use)
        opens = (training.use @ training.openings + 0.5) / (training.use.sum() + 1)
        self.prior = np.array([training.prior, opens])
        inputs = self._held_out_inputs(whole, features)[rows]
        if features.has_text.any():
            # Some examples are given again as word counts, for documents that come that way.
            again = slice(None, None, _ONE_AS_COUNTS_IN)
            inputs = np.vstack(
                [inputs, self._held_out_inputs(whole, features.without_text())[rows[again]]]
            )
            classes, weights = (
                np.append(classes, classes[again]),
                np.append(weights, weights[again]),
            )
        self.perceptron = Perceptron.fit(inputs, classes, weights, balance, 20, training.seed)

    def potentials(self, features: PageFeatures) -> Potentials:
        goes_on, opens = np.split(
            softmax(self.perceptron.scores(self._inputs(features))), 2, axis=1
        )
        return Potentials(*map(_log_odds_ratio, [goes_on + opens, opens], self.prior))

    def contributions(self, features: PageFeatures, on: On, t: int) -> Iterator[Contribution]:
        """Each input's term in the scores, times the slope of the potential in those scores."""
        inputs = features.derived(self, lambda: self._inputs(features))[t]
        scores, size = self.perceptron.scores(inputs[None]).astype(float), len(self.categories)
        own = np.hstack([np.eye(size) * (on == "page"), np.eye(size)]) > 0
        slopes = softmax(np.where(own, scores, -np.inf)) - softmax(np.where(own, -np.inf, scores))
        terms = self.perceptron.terms(inputs) @ slopes.T
        by_column, by_window = np.split(terms, [len(self.scaler.names)])
        for name, term in zip(self.scaler.names, by_column, strict=True):
            yield Contribution("layout", name, term)
        windows = by_window.reshape(-1, size, size).sum(axis=1)
        for name, term in zip(["this page", *_WINDOWS], windows, strict=True):
            yield Contribution("document", f"the look of {name}", term)

    def check(self) -> None:
        size = len(self.categories)
        inputs = len(self.scaler.names) + size * (1 + len(_WINDOWS))
        require(len(self.perceptron.hidden) == inputs, "perceptron")
        require(self.perceptron.output_bias.shape == (2 * size,), "perceptron")
        require(self.prior.shape == (2, size) and self.prior.min() > 0, "prior")

    def _columns(self, features: PageFeatures) -> Columns:
        form: Columns = {"comes as word counts": ~features.has_text[features.documents.document]}
        return self.words.extractor.columns(features) | context_columns(features) | form

    def _scaler(self, features: PageFeatures) -> Scaler:
        both_forms: Columns = {"comes as word counts": np.arange(2)}
        return Scaler.learn(self._columns(features) | both_forms)

    def _held_out_inputs(self, training: TrainingSet, features: PageFeatures) -> Floats:
        def compute(_: TrainingSet) -> Floats:
            scores = np.zeros_like(training.beliefs, np.float32)
            for pages, rest in training.folds:
                scores[pages] = Logistic().fitted(rest).scores(features)[pages]
            return self._inputs(features, scores)

        return training.learned(features, compute)

    def _inputs(self, features: PageFeatures, scores: Floats | None = None) -> Floats:
        scores = self.words.scores(features) if scores is None else scores
        votes = softmax(scores + np.log(self.prior[0], dtype=np.float32) / 2)
        around = window_means(votes, features.documents, list(_WINDOWS.values()))
        own = 1 + np.log(votes + np.float32(1e-4)) / 4
        scaled = features.derived(self.scaler, lambda: self.scaler.scores(self._columns(features)))
        return np.hstack([scaled, own, *(3 * np.sqrt(means.clip(0)) for means in around)])


class RestOfDocument(Source, stored_as="rest of the document"):
    """A category that most of the document's pages resemble says less of any one of them.

    It takes the place of `Context` where that has too little to learn from.
    """

    name = "rest of the document"
    first_weights = {"page": 0.6}
    proven = True
    remainder = "document", "what the other pages look like"
    words: Logistic
    prior: Floats

    def applies(self, training: TrainingSet) -> bool:
        return bool(training.fold.any()) and not Context().applies(training)

    def learn(self, training: TrainingSet) -> None:
        self.words, self.prior = Logistic().fitted(training), training.prior

    def potentials(self, features: PageFeatures) -> Potentials:
        votes = softmax(self.words.scores(features) + np.log(self.prior))
        (shares,) = window_means(votes, features.documents, [_WINDOWS["the whole document"]])
        return Potentials(np.log((self.prior + 0.01) / (shares + 0.01)))

    def check(self) -> None:
        require(self.prior.shape == (len(self.categories),) and self.prior.min() > 0, "prior")


class StartContext(Source, stored_as="start context"):
    """The page's heading: its shape, its number in a series, and whether the contents list it."""

    first_weights = {"start": 0.7}
    proven = True
    remainder = "bias", "base rate"
    scaler: Scaler
    perceptron: Perceptron
    prior: float

    def applies(self, training: TrainingSet) -> bool:
        return training.knows_starts

    def learn(self, training: TrainingSet) -> None:
        features, whole = training.features, training.whole or training
        self.scaler = whole.learned(StartContext, lambda _: Scaler.learn(self._columns(features)))
        rows, classes, weights, balance = training.start_examples()
        inputs = self._inputs(features)[rows]
        self.perceptron = Perceptron.fit(inputs, classes, weights, balance, 6, training.seed)
        self.prior = float(2 * np.log(balance[0] / balance[1]))

    def potentials(self, features: PageFeatures) -> Potentials:
        scores = self.perceptron.scores(self._inputs(features))
        return Potentials(start=np.diff(scores).clip(-12, 8) - self.prior)

    def contributions(self, features: PageFeatures, on: On, t: int) -> Iterator[Contribution]:
        terms = np.diff(self.perceptron.terms(self._inputs(features)[t]))
        return (
            Contribution("layout", *pair) for pair in zip(self.scaler.names, terms, strict=True)
        )

    def check(self) -> None:
        require(len(self.perceptron.hidden) == len(self.scaler.names), "perceptron")
        require(self.perceptron.output_bias.shape == (2,), "perceptron")

    def _columns(self, features: PageFeatures) -> Columns:
        return features.layout() | context_columns(features) | start_columns(features)

    def _inputs(self, features: PageFeatures) -> Floats:
        return features.derived(self.scaler, lambda: self.scaler.scores(self._columns(features)))


def _log_odds_ratio(probabilities: Floats, prior: Floats) -> Floats:
    """How much the odds on each category have risen from the prior's, within limits."""
    ratios = np.array(
        [probabilities / prior, (1 - probabilities).clip(0) / (1 - prior)], np.float32
    )
    return np.asarray(np.log((ratios[0] + _LEAST) / (ratios[1] + _LEAST)))
