"""A record of the parameters after each iteration of EM."""

from collections.abc import Hashable, Iterator

import numpy as np
import pandas as pd

from pgm_pages._base.arrays import Floats, Ints
from pgm_pages.documents.labels import names_index
from pgm_pages.grammar import START
from pgm_pages.sequence.training.em import Estimate
from pgm_pages.sources import Gaussian, NaiveBayes

MAX_ENTRIES = 10_000
"""Of one table. A larger one keeps those that are largest at the start."""


class ParameterHistory:
    def __init__(self, tied: bool) -> None:
        self._tied = tied
        self._kept: list[Ints] = []
        self._names: list[tuple[str, Hashable, Hashable]] = []
        self._rows: list[Floats] = []

    def add(self, estimate: Estimate) -> None:
        tables = list(self._tables(estimate))
        for name, rows, columns, values in () if self._rows else tables:
            kept = np.sort(np.argsort(-values, axis=None, stable=True)[:MAX_ENTRIES])
            self._kept.append(kept)
            cells = (divmod(cell, len(columns)) for cell in kept.tolist())
            self._names += [(name, rows[row], columns[column]) for row, column in cells]
        parts = zip(tables, self._kept, strict=True)
        self._rows.append(np.concatenate([values.flat[kept] for (*_, values), kept in parts]))

    def table(self) -> pd.DataFrame:
        """A row for each iteration; columns are (`table`, `state`, `outcome`)."""
        # Levels in order of appearance: names of mixed types cannot be sorted.
        factors = [names_index(level).factorize() for level in zip(*self._names, strict=True)]
        codes, levels = zip(*factors, strict=True)
        columns = pd.MultiIndex(levels, codes, names=["table", "state", "outcome"])
        iterations = pd.RangeIndex(len(self._rows), name="iteration")
        order = np.lexsort(codes[::-1])
        return pd.DataFrame(np.array(self._rows)[:, order], iterations, columns[order])

    def _tables(
        self, estimate: Estimate
    ) -> Iterator[tuple[str, list[Hashable], list[Hashable], Floats]]:
        grammar = estimate.grammar
        targets = grammar.targets if grammar.has_end else grammar.states
        yield "start", [START], grammar.states, grammar.probabilities[-1:, :-1]
        yield "transitions", grammar.states, targets, grammar.probabilities[:-1, : len(targets)]
        rows = grammar.categories if self._tied else grammar.states
        for source in estimate.emissions:
            if isinstance(source, NaiveBayes):
                yield "emissions", rows, [*source.vocabulary.terms], source.probabilities
            if isinstance(source, Gaussian):
                yield "means", rows, [*source.columns], source.means
                yield "variances", rows, [*source.columns], source.variances
