"""The default's networks, as a function of a few weights for each source.

Categories share a general-language state G. Each source of a category multiplies the odds of the
terms that it holds, by an amount that is log-linear in what the records say of the term:

    multiplier(w, s, c) = exp(weights[s] . features(w, s, c))
    P(w | c) = G(w) (1 + sum_s multiplier(w, s, c)) / Z(c)

That is a mixture: source s emits w in proportion to G(w) multiplier(w, s, c), and is entered with
its share of Z(c).
"""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import entr

from pgm_pages._base.arrays import Bools, Floats, Ints, normalise
from pgm_pages.features.counts import Matrix
from pgm_pages.ranking.inputs import GENERAL, Records
from pgm_pages.ranking.networks import Networks, stored_multipliers
from pgm_pages.ranking.products import compact, product, product_gradient

# The weights that training starts from, and that it keeps when there is nothing to hold out.
PRIOR = {
    # Of a term in one source of one category:
    "log ratio to general language": 0.75,
    "log records": 0.0,
    "seen once": -0.5,
    "log size of the source": 0.0,
    # Of the term alone:
    "constant": -1.0,
    "entropy over categories": -0.5,
    "squared entropy": 0.0,
    "log frequency": 0.0,
    "log total records": 0.0,
    "share outside the main source": 0.0,
    "repeats within a record": 0.0,
    "is a spelling": 0.0,
    "is a prefix": 0.0,
    "is a bigram": 0.0,
}
_CELL_FEATURES = 4
_MAIN_SHARE = 0.7
_LENGTH_DISCOUNT = 0.3
_MAX_LOG_MULTIPLIER = 20
_BORROWED_TERMS = 2000


class _Source(NamedTuple):
    """The (term, category) cells in which one source has a multiplier."""

    terms: Ints
    categories: Ints
    features: Floats
    slots: Ints
    """Where each stands among the cells of all sources."""


class Multipliers:
    """The features of some training rows, ready to be weighted."""

    def __init__(self, records: Records, counts: Matrix, kinds: Ints, rows: Bools) -> None:
        self.shape = width, _ = counts.shape[1], len(records.categories)
        self.states: list[Hashable] = [*records.sources, GENERAL]
        main = records.main_source
        # A record counts once for each of its terms, and a long record for a little less.
        weight = rows * np.maximum(np.diff(counts.indptr), 1) ** -_LENGTH_DISCOUNT
        mean = np.bincount(records.source, weight) / np.bincount(records.source, rows).clip(1)
        weight /= np.where(rows, mean[records.source], 1)
        tally = (records.membership(weight) @ counts.sign()).T.tocsr().tocoo()
        term, (category, source) = tally.row, np.divmod(tally.col, len(records.sources))
        size = np.bincount(tally.col, tally.data)[tally.col]
        frequency = tally.data / size

        shares = _source_shares(np.bincount(source, tally.data, len(mean)).astype(float), main)
        mass = frequency * shares[source]
        mass /= mass.sum()
        self.general = np.bincount(term, mass, width)
        new = np.append(True, (np.diff(term) != 0) | (np.diff(category) != 0))[: len(term)]
        slot = np.cumsum(new) - 1
        self._term, self._category = term[new], category[new]
        self._pattern = compact(
            sparse.csr_array((np.ones(new.sum()), (self._term, self._category)), shape=self.shape)
        )
        spread = entr(np.bincount(slot, mass) / self.general[self._term])
        entropy = np.bincount(self._term, spread, width) - np.log(self.shape[1]) / 2
        outside = np.bincount(term, mass * (source != main), width) / self.general.clip(1e-300)
        main_counts = counts[rows & (records.source == main)]
        repeats = (main_counts.sum(axis=0) + 3) / (main_counts.sign().sum(axis=0) + 2.5)
        # Each is centred and scaled to vary by about 1, so that one penalty suits all weights.
        self._term_features = np.array(
            [
                np.ones(width),
                entropy,
                entropy**2 / 2,
                np.log(self.general.clip(1e-300)) / 2 - (mass @ np.log(self.general[term])) / 2,
                np.log1p(np.bincount(term, tally.data, width)) / 2 - 1.5,
                3 * outside - 1.5,
                4 * np.log(repeats),
                *(kinds == kind for kind in (1, 2, 3)),
            ],
            np.float32,
        )
        ratio = np.log(frequency / self.general[term]) - np.log(self.shape[1]) / 2
        self._sources = []
        for index in range(len(records.sources)):
            at = np.flatnonzero(source == index)
            log_size = np.log(size[at])
            log_size -= log_size.sum() / max(len(at), 1)
            seen = tally.data[at]
            features = np.array([ratio[at], np.log(seen), np.exp(1 - seen), log_size], np.float32)
            self._sources.append(_Source(term[at], category[at], features, slot[at]))

    def networks(self, weights: Floats) -> Networks:
        by_state = [
            sparse.coo_array((multiplier, (source.terms, source.categories)), shape=self.shape)
            for source, multiplier in zip(self._sources, self._multipliers(weights), strict=True)
        ]
        by_state.append(self._borrowed(by_state))
        total = np.column_stack([self.general @ multipliers for multipliers in by_state])
        total[:, -1] += 1
        mass = total[:, :-1]
        transitions = normalise(np.column_stack([mass * _stand_in(mass), total[:, -1]]))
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
            *stored_multipliers(sparse.hstack(by_state, format="csr")[:, order]),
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


def _source_shares(sizes: Floats, main: int) -> Floats:
    """What each source gives to the general language: the main one most, the others by size."""
    is_main = np.arange(len(sizes)) == main
    return np.asarray(_MAIN_SHARE * is_main + (1 - _MAIN_SHARE) * normalise(sizes * ~is_main))


def _stand_in(mass: Floats) -> Floats:
    """How much more a category's sources weigh, to make up halfway for those that it lacks."""
    present = mass > 0
    typical = mass.sum(axis=0) / present.sum(axis=0).clip(1)
    held = present @ typical
    return np.asarray(np.sqrt(typical.sum() / np.where(held > 0, held, 1)))[:, None]
