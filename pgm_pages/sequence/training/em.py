"""Baum-Welch with label evidence.

Each iteration raises log P(pages, known labels) plus the log of the Dirichlet priors that the
pseudo-counts stand for: S * sum log P(w | c) for S documents, and sum log P(edge) for an expert's
edges. The likelihood alone may fall.
"""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from pgm_pages._base.arrays import Floats, Ints, normalise
from pgm_pages.features.pages import PageFeatures
from pgm_pages.grammar.graph import Grammar, isolated_grammar
from pgm_pages.inference import Evidence, Expectations, Trellis
from pgm_pages.sources import Emission

MAX_ITERATIONS = 200
MIN_GAIN_PER_PAGE = 1e-5


class Estimate(NamedTuple):
    grammar: Grammar
    emissions: Sequence[Emission] = ()
    """Empty to learn the grammar from fixed evidence alone."""


class Converged(NamedTuple):
    estimate: Estimate
    marginals: Floats
    history: list[float]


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

    def run(self, estimate: Estimate) -> Converged:
        expected, objective = self.expect(estimate)
        history = [objective]
        for _ in range(MAX_ITERATIONS):
            estimate = self.maximise(estimate, expected)
            expected, objective = self.expect(estimate)
            history.append(objective)
            if history[-1] - history[-2] < MIN_GAIN_PER_PAGE * len(self.known):
                break
        return Converged(estimate, expected.marginals, history)

    def expect(self, estimate: Estimate) -> tuple[Expectations, float]:
        """The E-step, and the objective that it finds."""
        grammar, emissions = estimate
        log_prior = xlogy(self.edge_pseudo_counts, grammar.probabilities).sum()
        page = np.zeros((len(self.known), len(grammar.categories if self.tied else grammar.states)))
        for source in emissions:
            assert self.features is not None
            page += self.evidence_weight * source.log_likelihoods(self.features)
            log_prior += self.evidence_weight * source.log_prior(self._documents)
        trellis = Trellis(grammar.chain, Evidence(page), self.offsets).given(self.known)
        expected = trellis.sum_product(transitions=True)
        return expected, float(expected.log_likelihood.sum() + log_prior)

    def maximise(self, estimate: Estimate, expected: Expectations) -> Estimate:
        grammar, marginals = estimate.grammar, expected.marginals
        emissions = [*map(copy.copy, estimate.emissions)]
        for source in emissions:
            assert self.features is not None
            membership = grammar.chain.by_category(marginals) if self.tied else marginals
            source.estimate(self.features, membership, self._documents)
        if self.isolated:
            return Estimate(isolated_grammar(grammar.categories, marginals.sum(axis=0)), emissions)
        counts = np.zeros_like(grammar.counts)
        counts[:-1, :-1] = expected.transitions
        counts[-1, :-1] = marginals[self.offsets[:-1]].sum(axis=0)
        counts[:-1, -1] = marginals[self.offsets[1:] - 1].sum(axis=0) * grammar.has_end
        table = normalise(counts + self.edge_pseudo_counts)
        # A state that no page visits has nothing to learn from.
        table = np.where(table.any(axis=1, keepdims=True), table, grammar.probabilities)
        return Estimate(replace(grammar, counts=counts, probabilities=table), emissions)

    @property
    def _documents(self) -> int:
        return len(self.offsets) - 1
