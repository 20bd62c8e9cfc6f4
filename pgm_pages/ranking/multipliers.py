"""The default's networks, as a function of a few weights for each source.

Categories share a general-language state G. Each source of a category multiplies the odds of the
terms that it holds, by an amount that is log-linear in what the records say of the term:

    multiplier(w, s, c) = exp(weights[s] . features(w, s, c))
    P(w | c) = G(w) (1 + sum_s multiplier(w, s, c)) / Z(c)

That is a mixture: source s emits w in proportion to G(w) multiplier(w, s, c), and is entered with
its share of Z(c).
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from pgm_pages._base.arrays import Floats, normalise
from pgm_pages.features.counts import Matrix
from pgm_pages.ranking.cells import CELL_FEATURES, TERM_FEATURES, Cells
from pgm_pages.ranking.inputs import GENERAL
from pgm_pages.ranking.networks import Networks, stored_multipliers
from pgm_pages.ranking.products import product, product_gradient

_CELL_FEATURES = len(CELL_FEATURES)
_MAX_LOG_MULTIPLIER = 20
_BORROWED_TERMS = 2000


class Multipliers:
    """The cells of some training rows, ready to be weighted."""

    def __init__(self, cells: Cells) -> None:
        states, self._sources, self._pattern, self.general, self._term_features = cells
        self.states, self.shape = [*states, GENERAL], cells.pattern.shape
        self._term, self._category = cells.pattern.tocoo().coords

    @property
    def initial_weights(self) -> Floats:
        """Sources x features."""
        return np.tile([*CELL_FEATURES.values(), *TERM_FEATURES.values()], (len(self._sources), 1))

    def networks(self, weights: Floats, *, level: bool = True) -> Networks:
        """`level` makes up for the sources that a category lacks."""
        by_state = [
            sparse.coo_array((multiplier, (source.terms, source.categories)), shape=self.shape)
            for source, multiplier in zip(self._sources, self._multipliers(weights), strict=True)
        ]
        by_state.append(self._borrowed(by_state) if level else sparse.coo_array(self.shape))
        total = np.column_stack([self.general @ multipliers for multipliers in by_state])
        total[:, -1] += 1
        mass = total[:, :-1] * (_stand_in(total[:, :-1]) if level else 1)
        transitions = normalise(np.column_stack([mass, total[:, -1]]))
        floor = (total == 0).astype(float)
        floor[:, -1] = 1
        # From a block of columns for each state to one for each category.
        order = np.arange(total.size).reshape(-1, len(total)).T.ravel()
        return Networks(
            self.states,
            transitions,
            transitions,
            floor,
            np.where(total > 0, total, 1),
            # Only a model that was denied some rows has terms that it never saw.
            np.where(self.general > 0, self.general, 1),
            *stored_multipliers(sparse.hstack(by_state, format="csr", dtype=np.float32)[:, order]),
        )

    def scores(self, weights: Floats, counts: Matrix) -> tuple[Floats, Callable[[Floats], Floats]]:
        """log P(text | c) / G(text), and a function from a loss's slopes in it to its gradient."""
        multipliers = self._multipliers(weights)
        odds = np.ones(len(self._term))
        for source, multiplier in zip(self._sources, multipliers, strict=True):
            odds[source.slots] += multiplier
        general = self.general[self._term]
        normaliser = 1 + np.bincount(self._category, (odds - 1) * general, self.shape[1])
        lengths = counts.sum(axis=1)
        gains = self._pattern
        gains.data = np.log(odds)

        def gradient(slopes: Floats) -> Floats:
            by_odds = product_gradient(counts, gains, slopes) / odds
            by_odds -= (lengths @ slopes / normaliser)[self._category] * general
            rows = []
            for source, multiplier in zip(self._sources, multipliers, strict=True):
                by_cell = (by_odds[source.slots] * multiplier).astype(np.float32)
                by_term = np.bincount(source.terms, by_cell, self.shape[0]).astype(np.float32)
                rows.append(np.append(source.features @ by_cell, self._term_features @ by_term))
            return np.array(rows, float)

        return product(counts, gains) - np.outer(lengths, np.log(normaliser)), gradient

    def _borrowed(self, by_source: list[Any]) -> Any:
        """The general state's: the average category's, from each source that one lacks.

        Any category's abstracts make the everyday words of abstracts likelier. One that has only
        headings would otherwise lose a little on each of them.
        """
        common = np.argsort(-self.general, kind="stable")[:_BORROWED_TERMS]
        present = np.array([np.bincount(s.col, minlength=self.shape[1]) > 0 for s in by_source])
        sums = np.array([source.sum(axis=1)[common] for source in by_source])
        means = sums.T / present.sum(axis=1).clip(1)
        multipliers = sparse.coo_array(sparse.csr_array(means) @ sparse.csr_array(~present))
        entries = multipliers.data.astype(np.float32), (common[multipliers.row], multipliers.col)
        return sparse.coo_array(entries, shape=self.shape)

    def _multipliers(self, weights: Floats) -> list[Floats]:
        single = weights.astype(np.float32)
        by_term = single[:, _CELL_FEATURES:] @ self._term_features
        exponents = (
            single[index, :_CELL_FEATURES] @ source.features + by_term[index][source.terms]
            for index, source in enumerate(self._sources)
        )
        return [
            np.exp(exponent.clip(-_MAX_LOG_MULTIPLIER, _MAX_LOG_MULTIPLIER))
            for exponent in exponents
        ]


def _stand_in(mass: Floats) -> Floats:
    """How much more a category's sources weigh, to make up halfway for those that it lacks."""
    present = mass > 0
    typical = mass.sum(axis=0) / present.sum(axis=0).clip(1)
    held = present @ typical
    return np.asarray(np.sqrt(typical.sum() / np.where(held > 0, held, 1)))[:, None]
