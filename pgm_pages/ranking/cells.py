"""What some training records say of each term in each source of each category: a cell."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import entr

from pgm_pages._base.arrays import Bools, Floats, Ints, normalise
from pgm_pages.features.counts import Matrix
from pgm_pages.ranking.inputs import CLASS, Records
from pgm_pages.ranking.products import compact
from pgm_pages.ranking.regression import regression_weights

# Each feature, with the weight that training starts from and keeps if nothing can be held out.
CELL_FEATURES = {
    "log ratio to general language": 0.75,
    "log records": 0.0,
    "seen once": -0.5,
    "log size of the source": 0.0,
    "log size of the category": 0.0,
    "log records in all the category's sources": 0.0,
    "log share of the term's records": 0.0,
    "regression weight, when small": 0.0,
    "regression weight, when large": 0.0,
    "ratio x ratio": 0.0,
    "ratio x records": 0.0,
    "ratio x size": 0.0,
    "ratio x entropy": 0.0,
    "size x size": 0.0,
    "size x entropy": 0.0,
    "regression weight x size": 0.0,
    "regression weight x entropy": 0.0,
}
TERM_FEATURES = {
    "constant": -1.0,
    "entropy over categories": -0.5,
    "squared entropy": 0.0,
    "log frequency": 0.0,
    "log total records": 0.0,
    "share outside the main source": 0.0,
    "log share of records in the main source": 0.0,
    "repeats within a record": 0.0,
    "size of its regression weights": 0.0,
    "is a spelling": 0.0,
    "is a prefix": 0.0,
    "is a bigram": 0.0,
}

_MAIN_SHARE = 0.7
_LENGTH_DISCOUNT = 0.4
_CLASS_TERMS, _CLASS_CELLS = 2000, 1_000_000
"""How many of its class's terms a category borrows, and how many all of them may."""


class SourceCells(NamedTuple):
    """The (term, category) cells in which one source has a multiplier."""

    terms: Ints
    categories: Ints
    features: Floats
    slots: Ints
    """Where each stands among the stored entries of `Cells.pattern`."""


class Cells(NamedTuple):
    states: list[Hashable]
    sources: list[SourceCells]
    pattern: Matrix
    """Terms x categories: where any source has a cell."""
    general: Floats
    """The general language's probability of each term."""
    term_features: Floats

    @classmethod
    def of(
        cls, records: Records, counts: Matrix, kinds: Ints, rows: Bools, parents: Ints | None
    ) -> "Cells":
        """From the chosen `rows`. With `parents`, each category's class is one more source."""
        tallies = _Tallies(records, counts, rows)
        states, parts = list(records.sources), tallies.by_source()
        if parents is not None and np.bincount(parents + 1)[1:].max(initial=0) > 1:
            states.append(CLASS)
            parts.append(tallies.by_class(parents, kinds))
        shape = tallies.own.shape
        keys = [np.ravel_multi_index((part.term, part.category), shape) for part in parts]
        distinct = np.unique(np.concatenate(keys))
        places = np.unravel_index(distinct, shape)
        sources = [
            SourceCells(*part[:2], tallies.cell_features(part), np.searchsorted(distinct, key))
            for part, key in zip(parts, keys, strict=True)
        ]
        pattern = compact(sparse.csr_array((np.ones(len(distinct)), places), shape=shape))
        return cls(states, sources, pattern, tallies.general, tallies.term_features(kinds))


class _Tally(NamedTuple):
    """Some cells."""

    term: Ints
    category: Ints
    seen: Floats
    """In how many records; a long one counts for a little less."""
    size: Floats
    """The sum of that over all terms."""


class _Tallies:
    """Each feature is centred and scaled to vary by about 1, so that one penalty suits all."""

    def __init__(self, records: Records, counts: Matrix, rows: Bools) -> None:
        shape, main = (counts.shape[1], len(records.categories)), records.main_source
        self._sources = len(records.sources)
        weight = rows * np.maximum(np.diff(counts.indptr), 1) ** -_LENGTH_DISCOUNT
        mean = np.bincount(records.source, weight) / np.bincount(records.source, rows).clip(1)
        weight /= np.where(rows, mean[records.source], 1)
        cells = (records.membership(weight) @ counts.sign()).T.tocsr().tocoo()
        category, self._source = np.divmod(cells.col, self._sources)
        size = np.bincount(cells.col, cells.data)[cells.col]
        self._all = term, _, seen, _ = _Tally(cells.row, category, cells.data, size)
        self.own = sparse.csr_array((seen, (term, category)), shape=shape)
        """Terms x categories: `seen`, in all sources."""

        shares = _source_shares(np.bincount(self._source, seen, self._sources).astype(float), main)
        self._mass = normalise(seen / size * shares[self._source])
        self.general = np.bincount(term, self._mass, shape[0]).astype(float)
        joint = sparse.csr_array((self._mass, (term, category)), shape=shape).tocoo()
        entropy = np.bincount(joint.row, entr(joint.data / self.general[joint.row]), shape[0])
        self._entropy = entropy - np.log(shape[1]) / 2
        self._total = np.bincount(term, seen, shape[0])

        self._in_main = self._source == main
        self._main_counts = counts[rows & (records.source == main)]
        self._learned = self.own.astype(np.float32)
        emphasis = 1.0 + (records.source[rows] == main)
        self._learned.data = regression_weights(
            counts[rows], records.category[rows], emphasis, self.own
        )

    def by_source(self) -> list[_Tally]:
        chosen = (self._source == source for source in range(self._sources))
        return [_Tally._make(column[at] for column in self._all) for at in chosen]

    def by_class(self, parents: Ints, kinds: Ints) -> _Tally:
        """For each category with siblings, the stems that most set its class apart."""
        members = pd.DataFrame({"category": np.arange(len(parents)), "parent": parents})
        members = members[(parents >= 0) & members.duplicated("parent", keep=False)]
        held = np.ones(len(members)), (members["category"], members["parent"])
        cells = (self.own @ sparse.csr_array(held, shape=(len(parents), parents.max() + 1))).tocoo()
        term, seen, size = cells.row, cells.data, np.bincount(cells.col, cells.data)[cells.col]
        table = pd.DataFrame({"term": term, "parent": cells.col, "seen": seen, "size": size})
        table["divergence"] = seen * np.log(seen / size / self.general[term])
        table = table[(kinds[term] == 0) & (table["divergence"] > 0)]
        table = table.sort_values("divergence", ascending=False, kind="stable")
        table = table.groupby("parent").head(min(_CLASS_TERMS, _CLASS_CELLS // len(parents)))
        table = table.merge(members)
        return _Tally._make(table[name].to_numpy() for name in _Tally._fields)

    def cell_features(self, cells: _Tally) -> Floats:
        """`CELL_FEATURES` x cells."""
        term, category, seen, size = cells
        if not len(term):
            return np.empty((len(CELL_FEATURES), 0), np.float32)
        pooled, learned = self.own[term, category] + 0.1, self._learned[term, category]
        ratio = np.log(seen / size) - np.log(self.general[term]) - np.log(self.own.shape[1]) / 2
        size, small, entropy = _centred_log(size), np.arcsinh(3 * learned), self._entropy[term]
        features = [
            ratio,
            np.log(seen),
            np.exp(1 - seen),
            size,
            _centred_log(self.own.sum(axis=0).clip(1)[category]),
            np.log(pooled / seen),
            np.log(pooled / self._total[term]) / 2 + 1,
            small,
            2 * np.arcsinh(learned / 2),
            *(ratio * other / 2 for other in (ratio / 2, np.log(seen), size, entropy)),
            *(size * other / 2 for other in (size / 1.5, entropy)),
            *(small * other / 2 for other in (size, entropy)),
        ]
        return np.array(features, np.float32)

    def term_features(self, kinds: Ints) -> Floats:
        """`TERM_FEATURES` x terms."""
        general, total, counts = self.general.clip(1e-300), self._total, self._main_counts
        in_main = np.bincount(self._all.term, self._all.seen * self._in_main, len(total))
        outside = np.bincount(self._all.term, self._mass * ~self._in_main, len(total))
        features = [
            np.ones(len(total)),
            self._entropy,
            self._entropy**2 / 2,
            (np.log(general) - general @ np.log(general)) / 2,
            np.log1p(total) / 2 - 1.5,
            3 * outside / general - 1.5,
            np.log((in_main + 1) / (total + 2)) - np.log(in_main.sum() / total.sum()) / 2,
            4 * np.log((counts.sum(axis=0) + 3) / (counts.sign().sum(axis=0) + 2.5)),
            np.log1p(abs(self._learned).sum(axis=1) / np.sqrt(total + 1)),
            *(kinds == kind for kind in (1, 2, 3)),
        ]
        return np.array(features, np.float32)


def _centred_log(sizes: Floats) -> Floats:
    logs = np.log(sizes)
    return np.asarray(logs - logs.mean())


def _source_shares(sizes: Floats, main: int) -> Floats:
    """What each source gives to the general language: the main one most, the others by size."""
    is_main = np.arange(len(sizes)) == main
    return np.asarray(_MAIN_SHARE * is_main + (1 - _MAIN_SHARE) * normalise(sizes * ~is_main))
