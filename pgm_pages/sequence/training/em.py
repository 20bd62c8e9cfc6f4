"""Baum-Welch with label evidence.

Each iteration raises log P(pages, known labels) plus the log of the Dirichlet priors that the
pseudo-counts stand for: pseudo_count * sum log P(w | c), and sum log P(edge) for an expert's edges.
The likelihood alone may fall.
"""

import copy
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from pgm_pages._base.arrays import Bools, Floats, Ints, normalise
from pgm_pages.features.pages import PageFeatures
from pgm_pages.grammar.graph import Grammar, isolated_grammar
from pgm_pages.inference import Evidence, Expectations, Trellis
from pgm_pages.sources import Emission

MAX_ITERATIONS = 200
MIN_GAIN_PER_PAGE = 1e-5
TABLES = ("start", "transitions", "emissions")


class Estimate(NamedTuple):
    grammar: Grammar
    emissions: Sequence[Emission] = ()
    """Empty to learn the grammar from fixed evidence alone."""


class Run(NamedTuple):
    estimate: Estimate
    marginals: Floats
    history: list[float]
    """The objective at the start and after each iteration."""
    converged: bool


@dataclass(frozen=True, eq=False)
class BaumWelch:
    known: Floats
    """(T, K): the evidence of the labels, and of any source that EM leaves alone."""
    offsets: Ints
    features: PageFeatures | None = None
    edge_pseudo_counts: Floats | float = 0.0
    evidence_weight: float = 1.0
    isolated: bool = False
    """Whether all the rows of the grammar are one distribution, as in plain Naive Bayes."""
    tied: bool = True
    pseudo_count: float = 1.0
    frozen: Collection[str] = ()
    """Those of `TABLES` that stay as they start."""
    max_iter: int = MAX_ITERATIONS
    tol: float = MIN_GAIN_PER_PAGE

    def run(self, estimate: Estimate, watch: Callable[[Estimate], None] = lambda _: None) -> Run:
        """`watch` is shown the start, and the estimate after each iteration."""
        history: list[float] = []
        while True:
            watch(estimate)
            expected, objective = self.expect(estimate)
            converged = bool(history) and objective - history[-1] < self.tol * len(self.known)
            history.append(objective)
            if converged or len(history) > self.max_iter:
                return Run(estimate, expected.marginals, history, converged)
            estimate = self.maximise(estimate, expected)

    def expect(self, estimate: Estimate) -> tuple[Expectations, float]:
        """The E-step, and the objective that it finds."""
        log_prior = xlogy(self.edge_pseudo_counts, estimate.grammar.probabilities).sum()
        for source in () if "emissions" in self.frozen else estimate.emissions:
            assert self.features is not None
            log_prior += self._tempered(source.log_prior(self.features, self.pseudo_count))
        expected = self.trellis(estimate).sum_product(transitions=True)
        return expected, float(expected.log_likelihood.sum() + log_prior)

    def trellis(self, estimate: Estimate) -> Trellis:
        grammar = estimate.grammar
        page = np.zeros((len(self.known), len(grammar.categories if self.tied else grammar.states)))
        for source in estimate.emissions:
            assert self.features is not None
            page += self._tempered(source.log_likelihoods(self.features))
        return Trellis(grammar.chain, Evidence(page), self.offsets).given(self.known)

    def maximise(self, estimate: Estimate, expected: Expectations) -> Estimate:
        grammar, marginals = estimate.grammar, expected.marginals
        emissions = [*map(copy.copy, estimate.emissions)]
        for source in () if "emissions" in self.frozen else emissions:
            assert self.features is not None
            membership = grammar.chain.by_category(marginals) if self.tied else marginals
            source.estimate(self.features, membership, self.pseudo_count)
        frozen = self.frozen_rows(grammar)
        if self.isolated:
            learned = isolated_grammar(grammar.categories, marginals.sum(axis=0))
            return Estimate(grammar if frozen.any() else learned, emissions)
        counts = np.zeros_like(grammar.counts)
        counts[:-1, :-1] = expected.transitions
        counts[-1, :-1] = marginals[self.offsets[:-1]].sum(axis=0)
        counts[:-1, -1] = marginals[self.offsets[1:] - 1].sum(axis=0) * grammar.has_end
        table = normalise(counts + self.edge_pseudo_counts)
        # A state that no page visits has nothing to learn from.
        table = np.where(table.any(axis=1, keepdims=True) & ~frozen, table, grammar.probabilities)
        return Estimate(replace(grammar, counts=counts, probabilities=table), emissions)

    def frozen_rows(self, grammar: Grammar) -> Bools:
        """(S + 1, 1): the rows of the grammar that must not change. The last is START."""
        rows = ["transitions" in self.frozen] * len(grammar.states) + ["start" in self.frozen]
        return np.array(rows)[:, None]

    def _tempered(self, logs: Floats | float) -> Floats | float:
        # A weight of 0 silences even what is impossible.
        return self.evidence_weight * logs if self.evidence_weight else 0.0
