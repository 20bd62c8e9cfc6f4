"""Learning how much to trust each signal, on documents that its expert has not seen.

The loss is the negative conditional log-likelihood of the known labels, both as whole sequences
and page by page. The first makes the best path right, and the second the printed probability
honest: alone, the first counts a hundred confidently wrong pages as one mistake.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pgm_pages._base.arrays import Floats, Ints, offsets_of, runs
from pgm_pages.documents.known import label_evidence
from pgm_pages.inference import Chain, Evidence, Trellis
from pgm_pages.inference.chain import MAX_OPENING
from pgm_pages.sources.experts import SIGNALS

STEPS, BATCH_PAGES = 300, 2000
SEQUENCE_WEIGHT = 0.05
HIDDEN_HEADINGS = 0.15
CAUTION = 0.7
"""The weights are fitted to the very documents that they are judged on. Those that add up over a
section are scaled back by this much, which makes the probabilities honest on new documents."""

# No one page may cost more than -log of this.
FLOOR = 1e-4
_NAMES, _ON_STEP, _FIRST_WEIGHTS, _EVERY_PAGE = map(np.array, zip(*SIGNALS, strict=True))
_ON_PAGE = ~_ON_STEP
_ABOUT_HEADINGS = np.flatnonzero(np.strings.find(_NAMES, "heading") >= 0)
_NUDGE = 1e-7


@dataclass(frozen=True, eq=False)
class HeldOut:
    """One fold: its documents' signals and its grammar, both learned from the other folds."""

    signals: Floats
    """(T, signals, K)."""
    labels: Ints
    offsets: Ints
    chain: Chain

    def trellis(self, weights: Floats) -> Trellis:
        pages = _ON_PAGE.sum()
        page, step = (
            np.einsum("tsk,sk->tk", self.signals[:, part], weights[part].astype(np.float32))
            for part in (slice(pages), slice(pages, None))
        )
        return Trellis(
            self.chain, Evidence(page, step.clip(-MAX_OPENING, MAX_OPENING)), self.offsets
        )

    def known(self) -> Floats:
        return label_evidence(self.labels, self.signals.shape[2])

    def batch(self, random: np.random.Generator) -> "HeldOut":
        """Some documents, with a few of their headings hidden: in use, OCR will garble some, and
        editors will reword others."""
        order = random.permutation(len(self.offsets) - 1)
        lengths = np.diff(self.offsets)[order]
        enough = np.searchsorted(lengths.cumsum(), BATCH_PAGES) + 1
        pages = runs(self.offsets[order[:enough]], lengths[:enough])
        signals = self.signals[pages]
        hidden = np.flatnonzero(random.random(len(pages)) < HIDDEN_HEADINGS)
        signals[np.ix_(hidden, _ABOUT_HEADINGS)] = self._without_headings
        return HeldOut(signals, self.labels[pages], offsets_of(lengths[:enough]), self.chain)

    @cached_property
    def _without_headings(self) -> Floats:
        return np.asarray(self.signals[:, _ABOUT_HEADINGS].min(axis=0))

    def gradient(self, weights: Floats, page_weight: float) -> Floats:
        """Of the loss. Every derivative of a chain is a difference between two posteriors."""
        trellis, known = self.trellis(weights), self.known()

        def expected(extra: Floats | None) -> Floats:
            sums = trellis.given(extra).sum_product(openings=True)
            sums.openings[self.offsets[:-1]] = 0
            return np.array([self.chain.by_category(sums.marginals), sums.openings])

        free = expected(None)
        # d sum_t log P(label_t) is how the posterior moves as the labels are nudged by 1 / P.
        truth = np.exp(known) * (self.labels >= 0)[:, None]
        nudged = expected(_NUDGE * truth / ((free[0] * truth).sum(axis=1, keepdims=True) + FLOOR))
        by_evidence = (
            SEQUENCE_WEIGHT * (free - expected(known)) + page_weight * (free - nudged) / _NUDGE
        )
        both = np.einsum("tsk,ptk->psk", self.signals, by_evidence.astype(np.float32))
        return np.asarray(np.where(_ON_PAGE[:, None], both[0], both[1]))


def default_weights(section_length: float, categories: int) -> Floats:
    """Where learning starts, and all there is for a single document."""
    weights = _FIRST_WEIGHTS / np.where(_EVERY_PAGE, np.sqrt(section_length), 1)
    return np.asarray(np.tile(weights[:, None], categories))


def learn_weights(folds: list[HeldOut], section_length: float, seed: int | None) -> Floats:
    """(signals, K): a weight for each signal, plus a small correction per category (Adam)."""
    random = np.random.default_rng(seed)
    pages, categories = sum(len(fold.labels) for fold in folds), folds[0].signals.shape[2]
    squares = sum(np.einsum("tsk,tsk->s", fold.signals, fold.signals) for fold in folds)
    units = 1 / np.maximum(np.sqrt(squares / (pages * categories)), 1)[:, None]
    start = default_weights(section_length, categories)
    # Column 0 is the shared weight. A correction that adds up over a section is kept very small.
    rate = np.where(_EVERY_PAGE, 0.015, 0.15)[:, None] * np.append(1, np.full(categories, 0.5))
    by_category = np.select([_EVERY_PAGE, _NAMES == "base rate"], [3000, 2], 30)
    ridge = np.column_stack([np.ones(len(rate)), np.tile(by_category[:, None], categories)])
    change, mean, square = np.zeros((3, *rate.shape))

    def weights() -> Floats:
        return np.asarray(start + units * (change[:, :1] + change[:, 1:]))

    for step in range(STEPS):
        batch = folds[step % len(folds)].batch(random)
        gradient = batch.gradient(weights(), 1 / np.sqrt(section_length))
        gradient = gradient * units * pages / len(batch.labels)
        gradient = np.column_stack([gradient.sum(axis=1), gradient]) + ridge * change
        mean += 0.1 * (gradient - mean)
        square += 0.02 * (gradient**2 - square)
        spread = np.sqrt(square / (1 - 0.98 ** (step + 1))) + 1e-8
        change -= rate * min(1, 2 * (1 - step / STEPS)) * mean / spread
    learned = weights() * np.where(_EVERY_PAGE, CAUTION, 1)[:, None]
    # However few the documents, a category's own words never count against it.
    learned[_NAMES == "naive Bayes"] = np.maximum(learned[_NAMES == "naive Bayes"], 0.01)
    return np.asarray(learned)
