"""One hidden Markov model per category, with a state per information source.

A transition depends only on its target, so the states of successive terms are independent, and
the forward algorithm collapses exactly to

    log P(w_1 ... w_T | c) = log sum_s start(s | c) P(w_1 | s, c)
                           + sum_{t > 1} log sum_s transition(s | c) P(w_t | s, c)
"""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from pgm_pages._base.arrays import Floats, Ints
from pgm_pages._base.storage import migration, require, storable
from pgm_pages.features.counts import Matrix
from pgm_pages.ranking.products import compact, encoded_product, product
from pgm_pages.ranking.terms import EncodedTexts


@storable("category mixtures")
@dataclass(frozen=True, eq=False)
class Networks:
    """P(w | s, c) = base[w] (floor[c, s] + multiplier[w, c, s]) / total[c, s]."""

    states: list[Hashable]
    start: Floats
    """Categories x states, like the next three."""
    transitions: Floats
    floor: Floats
    total: Floats
    base: Floats
    multiplier_counts: Ints
    """How many multipliers each term has."""
    multiplier_cells: Ints
    """For each multiplier: its category times the number of states, plus its state."""
    multiplier_values: Floats

    def __post_init__(self) -> None:
        tables = self.start, self.transitions, self.floor, self.total
        require({t.shape for t in tables} == {(len(self.start), len(self.states))}, "networks")
        require(self.multiplier_counts.shape == self.base.shape == (len(self.base),), "terms")
        require((self.multiplier_counts >= 0).all(), "multipliers")
        require(self.multiplier_counts.sum() == len(self.multiplier_cells), "multipliers")
        self.multipliers.check_format()
        for values in (*tables, self.base, self.multiplier_values):
            require((np.isfinite(values) & (values >= 0)).all(), "probabilities")
        require(self.total.all() and self.base.all(), "emissions")
        for weights in (self.start, self.transitions):
            require(np.allclose(weights.sum(axis=1), 1), "transitions")
            require((weights * self.floor).any(axis=1).all(), "smoothing")

    @cached_property
    def multipliers(self) -> Matrix:
        """Terms x (categories, states)."""
        pointers = np.append(0, np.cumsum(self.multiplier_counts))
        shape = len(self.base), self.total.size
        return sparse.csr_array(
            (self.multiplier_values, self.multiplier_cells, pointers), shape=shape
        )

    def log_likelihood(self, encoded: EncodedTexts) -> Floats:
        """Texts x categories: the forward algorithm's log P(text | category)."""
        sums = encoded_product(encoded, self._gains)
        result = _assembled(sums, self._level(self.transitions))
        if not np.array_equal(self.start, self.transitions):
            first = encoded.first_terms()
            result[encoded.known_words > 0] += self.log_mixture(first, first=True)
            result[encoded.known_words > 0] -= self.log_mixture(first)
        return result

    def log_mixture(self, terms: Ints, *, first: bool = False) -> Floats:
        """Terms x categories: log P(term | category), as a text's first term or a later one."""
        picks = np.ones(len(terms)), terms, np.arange(len(terms) + 1)
        once = sparse.csr_array(picks, shape=(len(terms), len(self.base)))
        if first:
            return _assembled(product(once, self._first_gains), self._level(self.start))
        return self.log_mixtures(once)

    def log_mixtures(self, counts: Matrix) -> Floats:
        """Texts x categories: the log probability of counted terms, none of them the first."""
        return _assembled(product(counts, self._gains), self._level(self.transitions))

    def emissions(self, terms: Ints, category: int) -> Floats:
        """Terms x states: P(term | state) in one category's network."""
        cells = slice(category * len(self.states), (category + 1) * len(self.states))
        lifted = self.floor[category] + self.multipliers[terms][:, cells].toarray()
        return np.asarray(self.base[terms, None] * lifted / self.total[category])

    def _level(self, weights: Floats) -> Floats:
        """For each category, P(w | c) / base[w] of a term that it has never seen."""
        return np.asarray((weights * self.floor / self.total).sum(axis=1))

    @cached_property
    def _gains(self) -> Matrix:
        return self._gains_under(self.transitions)

    @cached_property
    def _first_gains(self) -> Matrix:
        return self._gains_under(self.start)

    def _gains_under(self, weights: Floats) -> Matrix:
        """Terms x categories: the log of P(w | c) over its level. Then log base[w], and a 1."""
        shares = weights / self.total / self._level(weights)[:, None]
        cells = np.arange(shares.size)
        gains = self.multipliers @ sparse.csr_array(
            (shares.ravel(), (cells, cells // len(self.states)))
        )
        common = sparse.csr_array(np.column_stack([np.log(self.base), np.ones(len(self.base))]))
        return compact(sparse.hstack([gains.log1p(), common], format="csr"))


@migration("category networks")
def _format_1(**fields: Any) -> Networks:
    return Networks(**{name.replace("lift", "multiplier"): part for name, part in fields.items()})


def stored_multipliers(multipliers: Matrix) -> tuple[Ints, Ints, Floats]:
    """A terms x (categories, states) matrix as the last three fields of `Networks`."""
    multipliers.sort_indices()
    return (
        np.diff(multipliers.indptr).astype(np.int32),
        multipliers.indices.astype(np.int32),
        multipliers.data,
    )


def _assembled(sums: Floats, level: Floats) -> Floats:
    gains, log_base, length = sums[:, :-2], sums[:, -2:-1], sums[:, -1:]
    result: Floats = length * np.log(level)
    result += gains
    result += log_base
    return result
