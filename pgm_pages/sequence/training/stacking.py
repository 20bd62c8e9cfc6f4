"""Learning how much to trust each source, on documents that it has not seen.

The loss is the negative conditional log-likelihood of the known labels, both as whole sequences
and page by page. The first makes the best path right, and the second calibrates the printed
probability: alone, the first counts a hundred confidently wrong pages as one mistake.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit, logit

from pgm_pages._base.arrays import Bools, Floats, Ints, offsets_of, runs
from pgm_pages.documents.known import label_evidence
from pgm_pages.inference import Chain, Evidence, Trellis
from pgm_pages.inference.switch import LEAST_PRIOR, Switch, start_likelihoods
from pgm_pages.sequence.scores import MAX_CHANGE, potential_rows
from pgm_pages.sources import BaseRate, Context, Potentials, Source
from pgm_pages.sources.headings import HeadingSource

FLOOR = 0.02
"""No one page may cost more than -log of this."""
SEQUENCE_WEIGHT = 0.3
SHARED_SPREAD, CATEGORY_SPREAD, BASE_RATE_SPREAD = 0.5, 0.4, 1.5
"""The priors' standard deviations: of a weight's logarithm, of a category's own part of that, and
of the base rate in those units."""
_STRETCH, _SHORT_RUN = 50, 10
_OUTSIDE_WEIGHT, _OUTSIDE_SPREAD = 0.03, 2.5
_ONE_MISSED_IN, _FEW_PAGES = 7, 700
_NUDGE = 1e-7


@dataclass(frozen=True, eq=False)
class HeldOut:
    """One fold: its documents' potentials and its grammar, both learned from the other folds."""

    scores: Floats
    """(potentials, T, K)."""
    labels: Ints
    offsets: Ints
    chain: Chain
    copies: int = 1
    """How often each document stands in it."""

    def with_headings_missed(self, rows: Bools) -> "HeldOut":
        """With one page in seven as if it had no heading, as OCR and editors change some.

        A small fold is repeated with other pages each time, so that luck does not choose them.
        """
        pages = len(self.labels)
        copies = int(np.clip(_FEW_PAGES // pages, 1, _ONE_MISSED_IN)) if rows.any() else 1
        scores = np.tile(self.scores, (1, copies, 1))
        missed = (np.arange(pages) + np.arange(copies)[:, None]) % _ONE_MISSED_IN == 0
        scores[np.ix_(rows, missed.ravel())] = self.scores[rows].min(axis=1, keepdims=True)
        offsets = offsets_of(np.tile(np.diff(self.offsets), copies))
        return HeldOut(scores, np.tile(self.labels, copies), offsets, self.chain, copies)

    def sample(self, pages: int) -> "HeldOut":
        """Evenly spaced documents, with about this many pages in all."""
        lengths = np.diff(self.offsets)
        if len(self.labels) <= pages:
            return self
        number = -(-pages * len(lengths) // len(self.labels))
        chosen = np.unique(np.linspace(0, len(lengths) - 1, number).astype(int))
        kept, offsets = runs(self.offsets[chosen], lengths[chosen]), offsets_of(lengths[chosen])
        return HeldOut(self.scores[:, kept], self.labels[kept], offsets, self.chain)

    @cached_property
    def shares(self) -> Floats:
        """How much each page counts: in a long document less, so that short ones matter too."""
        lengths = np.diff(self.offsets)
        shares = np.repeat(lengths**-0.7, lengths)
        return np.asarray(shares / shares.mean())

    @cached_property
    def known(self) -> Floats:
        return label_evidence(self.labels, self.scores.shape[2])


@dataclass(frozen=True, eq=False)
class Stacker:
    sources: Sequence[Source]
    run_lengths: Floats
    """(K,): the mean number of pages in a part, or an interruption, of each category."""
    typical_run: float
    """The length of the run that a page is in, on average."""
    switch: Switch | None = None
    one_main_category: bool = False
    """Whether one has most of the pages, as the text has in books."""

    @cached_property
    def on(self) -> np.ndarray:
        return np.array([on for _, on in potential_rows(self.sources)])

    def where(self, holds: Callable[[Source], bool]) -> Bools:
        """For each potential, whether something holds of its source."""
        return np.array([holds(self.sources[index]) for index, _ in potential_rows(self.sources)])

    @cached_property
    def fixed(self) -> Bools:
        return self.where(lambda source: source.fixed)

    @cached_property
    def adds_up(self) -> Bools:
        return np.asarray(self.where(lambda source: source.adds_up) & (self.on == "page"))

    @cached_property
    def first_weights(self) -> Floats:
        """(potentials, K): where learning starts, and all there is for a single document."""
        weights = np.array([w for source in self.sources for w in source.first_weights.values()])
        weights = np.tile(weights[:, None], len(self.run_lengths))
        # The pages of a run err together, so each of them must count for less.
        weights[self.adds_up] *= min(1, 2.5 * self.typical_run**-0.8)
        # Where runs are long, most pages that look like an opening are none.
        weights[self.on == "change"] *= self.brevity**0.35
        return weights

    def around_context(self, first: Floats, *, alone: bool) -> Floats:
        """The first weights where `Context` speaks; `alone`, if no inherited source does too.

        Its odds all but settle a category of single pages, and say little within a long run.
        """
        context = next((source for source in self.sources if isinstance(source, Context)), None)
        if context is None:
            return first
        own, first = self.where(lambda source: source is context), first.copy()
        base_rate = self.where(lambda source: isinstance(source, BaseRate))
        first[own & self.adds_up] = weight = 0.7 * self.run_lengths**-1.2
        if alone and self.one_main_category:
            first[
                self.adds_up & self.where(lambda source: source.reads == "page" and source.proven)
            ] *= 0.15
            first[base_rate & self.adds_up] = 0.75 * weight * logit(context.prior[0])
            first[base_rate & (self.on == "change")] = 2.4 - 0.5 * np.log(self.run_lengths)
        return first

    @property
    def brevity(self) -> float:
        """1 where runs are short, and less the longer they are."""
        return min(1.0, _SHORT_RUN / self.typical_run)

    @property
    def freedom(self) -> float:
        """Beside one main category, long runs of the others are too few to learn much from.

        The loss is then mostly by page, and a category's weights stay close to the shared ones.
        """
        return self.brevity if self.one_main_category else 1.0

    def trellis(self, fold: HeldOut, weights: Floats) -> Trellis:
        totals = {on: np.zeros(fold.scores.shape[1:], np.float32) for on in Potentials._fields}
        for on, scores, weight in zip(
            self.on, fold.scores, weights.astype(np.float32), strict=True
        ):
            if weight.any():
                totals[on] += weight * scores
        evidence = Evidence(totals["page"], totals["change"].clip(-MAX_CHANGE, MAX_CHANGE))
        if self.switch:
            likelihoods = start_likelihoods(totals["start"][:, 0].astype(float))
            evidence = self.switch.summed_out(fold.chain, evidence, likelihoods, fold.offsets)
        return Trellis(fold.chain, evidence, fold.offsets)

    def loss(self, fold: HeldOut, weights: Floats) -> tuple[float, Floats]:
        """With its gradient on each stretch of pages.

        Every derivative of a chain is a difference between two posteriors.
        """
        trellis, labelled = self.trellis(fold, weights), fold.labels >= 0

        def expected(extra: Floats | None) -> tuple[Floats, float]:
            sums = trellis.given(extra).sum_product(openings=True)
            sums.openings[fold.offsets[:-1]] = 0
            both = np.array([fold.chain.by_category(sums.marginals), sums.openings])
            return both, float(sums.log_likelihood.sum())

        floor, by_sequence = FLOOR * self.freedom, SEQUENCE_WEIGHT * self.freedom
        (free, total), (held, part) = expected(None), expected(fold.known)
        truth = np.exp(fold.known) * labelled[:, None]
        right = (free[0] * truth).sum(axis=1, keepdims=True) + floor
        # d sum_t log P(label_t) is how the posterior moves as the labels are nudged by 1 / P.
        share = self.typical_run**-0.3 * fold.shares[:, None]
        nudged = expected(_NUDGE * share * truth / right)[0]
        by_page = (share * np.log(right / (1 + floor)))[labelled].sum()
        loss = by_sequence * (total - part) - by_page
        slopes = (by_sequence * (free - held) + (free - nudged) / _NUDGE).astype(np.float32)
        stretches = np.arange(0, len(labelled), max(1, min(_STRETCH, len(labelled) // 20)))
        gradient = np.zeros((len(stretches), *weights.shape))
        for row in np.flatnonzero(self.on != "start"):
            terms = fold.scores[row] * slopes[int(self.on[row] == "change")]
            gradient[:, row] = np.add.reduceat(terms, stretches)
        return float(loss) / fold.copies, gradient / fold.copies

    def learn(
        self, folds: list[HeldOut], first: Floats, used: Bools, rounds: Sequence[int]
    ) -> Floats:
        """Each `used` potential's weight is its first, with a change, and one for each category.

        A weight is scaled, so that it keeps its sign. Only the base rate's is shifted.
        """
        free = used & ~self.fixed & (self.on != "start")
        if not (folds and free.any()):
            return first
        headings = self.where(lambda source: isinstance(source, HeadingSource))
        folds = [fold.with_headings_missed(headings) for fold in folds]
        constant = self.where(lambda source: isinstance(source, BaseRate))[:, None]
        shift = BASE_RATE_SPREAD * np.where(self.adds_up[:, None], self.run_lengths**-0.7, 1)
        by_category = np.full(len(self.run_lengths), CATEGORY_SPREAD * self.freedom)
        deviation = free[:, None] * np.append(SHARED_SPREAD, by_category)
        # A source from outside has to earn its weight, and may earn much.
        outside = self.where(lambda source: not source.proven) & free
        first = first * np.where(outside, _OUTSIDE_WEIGHT, 1)[:, None]
        deviation[outside, 0] = _OUTSIDE_SPREAD

        def weights(change: Floats) -> Floats:
            change = deviation * change.reshape(deviation.shape)
            change = change[:, :1] + change[:, 1:]
            return np.asarray(
                np.where(constant, first + shift * change, first * np.exp(change.clip(max=6)))
            )

        def loss(change: Floats) -> tuple[float, Floats]:
            current = weights(change)
            losses, parts = zip(*(self.loss(fold, current) for fold in folds), strict=True)
            slopes = np.concatenate(parts) * np.where(constant, shift, current)
            slopes = deviation * np.concatenate([slopes.sum(axis=2, keepdims=True), slopes], axis=2)
            return sum(losses), slopes.reshape(len(slopes), -1)

        change = np.zeros(deviation.size)
        for evaluations in rounds:
            change = _minimised(loss, change, evaluations)
        return weights(change)

    def learn_starts(
        self, scores: Floats, starts: Ints, parts: Ints, opens: Bools, weights: Floats, used: Bools
    ) -> tuple["Stacker", Floats]:
        """The start potentials' weights and, unless it has them, the switch's priors.

        That is a logistic regression of B_t on held-out scores, with a constant for each category
        of part and for whether the page opens it. A page with no label has the part -1.
        """
        rows, size = np.flatnonzero(used & (self.on == "start")), len(self.run_lengths)
        x, y = scores[rows][:, starts >= 0].T.astype(float), starts[starts >= 0]
        cell = np.where(parts >= 0, parts + size * opens, 2 * size)[starts >= 0]
        # Without examples, a change of part is as likely a start as not, and a stay seldom is.
        pages = np.bincount(cell, minlength=2 * size + 1) + np.repeat(
            [10, 0.5, 10], [size, size, 1]
        )
        shares = (np.bincount(cell, y, len(pages)) + 0.25) / pages
        if self.switch:
            shares[:-1] = *self.switch.staying, *self.switch.changing
        first = np.append(weights[rows, 0], logit(shares))
        free = np.append(~self.fixed[rows], np.full(len(shares), self.switch is None))

        def objective(change: Floats) -> tuple[float, Floats]:
            slopes, constants = np.split(first + change, [len(rows)])
            odds = x @ slopes + constants[cell]
            errors = expit(odds) - y
            gradient = np.append(errors @ x, np.bincount(cell, errors, len(constants)))
            loss = -log_expit(odds * (2 * y - 1)).sum() + change @ change / 2
            return loss, (gradient + change) * free

        found = first + _lbfgs(objective, len(first), 500)
        weights = weights.copy()
        weights[rows] = found[: len(rows), None]
        priors = expit(found[len(rows) : -1]).clip(LEAST_PRIOR, 1 - LEAST_PRIOR)
        return replace(self, switch=Switch(*np.split(priors, 2))), weights


def _minimised(
    loss: Callable[[Floats], tuple[float, Floats]], start: Floats, evaluations: int
) -> Floats:
    """The minimum of loss(x) + |x|^2 / 2, by L-BFGS, where `loss` gives its gradient in parts.

    The scatter of those parts stands in for the curvature. In coordinates that undo it, L-BFGS
    needs a few dozen steps rather than hundreds.
    """
    at_start = loss(start)
    scale = (1 + np.square(at_start[1]).sum(axis=0)) ** -0.5

    def objective(step: Floats) -> tuple[float, Floats]:
        x = start + scale * step
        value, parts = loss(x) if step.any() else at_start
        return float(value + x @ x / 2), scale * (parts.sum(axis=0) + x)

    return np.asarray(start + scale * _lbfgs(objective, len(start), evaluations))


def _lbfgs(objective: Callable[[Any], Any], size: int, evaluations: int) -> Floats:
    found = minimize(
        objective,
        np.zeros(size),
        jac=True,
        method="L-BFGS-B",
        options={"maxfun": evaluations, "ftol": 1e-5},
    )
    return found.x
