"""What a model's sources say of some pages: each one's potentials, and their weighted sums."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from pgm_pages._base.arrays import Floats
from pgm_pages.features.pages import PageFeatures
from pgm_pages.inference.chain import MAX_OPENING
from pgm_pages.sequence.stack import DOCUMENT, Stack
from pgm_pages.sources.base import READS, Contribution, On, Potentials, Source

MAX_CHANGE = 0.9 * MAX_OPENING
"""Which leaves room for the switch's share of a step."""
LEAST_STACKED = -1e4
"""Stands for -inf, which has no product with a weight of 0."""


def potential_rows(sources: Sequence[Source]) -> list[tuple[int, On]]:
    """The source and the kind of each potential, in the order of a `Stack`'s weights."""
    return [(index, on) for index, source in enumerate(sources) for on in source.first_weights]


def source_scores(source: Source, features: PageFeatures, stacked: bool) -> list[Floats]:
    """A source's potentials, in the order of `potential_rows`."""
    potentials = source.potentials(features)
    scores: list[Floats] = [getattr(potentials, on) for on in source.first_weights]
    return [
        np.maximum(part, LEAST_STACKED) if stacked and part.min() < LEAST_STACKED else part
        for part in scores
    ]


@dataclass(frozen=True, eq=False)
class PageScores:
    features: PageFeatures
    sources: Sequence[Source]
    stack: Stack | None
    """None if every weight is 1."""
    columns: int
    """One for each category or, if untied, for each state."""
    scores: list[Floats]
    """Unweighted, for each of `potential_rows`."""
    left_out: frozenset[int] = frozenset()

    @classmethod
    def of(
        cls, features: PageFeatures, sources: Sequence[Source], stack: Stack | None, columns: int
    ) -> Self:
        scores = [
            part for source in sources for part in source_scores(source, features, bool(stack))
        ]
        return cls(features, sources, stack, columns, scores)

    def without(self, source: int) -> Self:
        return replace(self, left_out=self.left_out | {source})

    @cached_property
    def notices(self) -> list[str]:
        return self.stack.notices(self.features) if self.stack else []

    def total(self, reach: int = DOCUMENT) -> Potentials:
        """The weighted sum over the sources that read no further than `reach`."""
        if reach == DOCUMENT:
            return self._total
        return self._sum(reach)

    def weighted(self, reach: int = DOCUMENT) -> Iterator[tuple[Source, On, Floats]]:
        """Each potential, times its weight."""
        weights, document = self._weights(reach), self.features.documents.document
        for row, (index, on) in enumerate(potential_rows(self.sources)):
            source, scores = self.sources[index], self.scores[row]
            if index not in self.left_out and READS.index(source.reads) <= reach:
                if weights is not None:
                    own = weights[:, row, : scores.shape[1]]
                    scores = scores * (own if len(own) == 1 else own[document])
                yield source, on, scores

    def contributions(self, t: int, wanted: On) -> list[Contribution]:
        """The parts that add up to one potential of one page of the only document."""
        weights, page = self._weights(DOCUMENT), int(self.features.documents.numbers[t])
        parts: dict[tuple[str, str, str], Contribution] = {}
        for row, (index, on) in enumerate(potential_rows(self.sources)):
            if on != wanted or index in self.left_out:
                continue
            source, whole = self.sources[index], self.scores[row][t].astype(float)
            found = list(source.contributions(self.features, on, t))
            with np.errstate(invalid="ignore"):
                rest = np.nan_to_num(whole - sum(part.scores for part in found), neginf=-np.inf)
            if np.abs(rest).max() > 1e-9:
                found.append(
                    Contribution(source.remainder[0], source.remainder[1] or source.name, rest)
                )
            weight = 1.0 if weights is None else weights[0, row, : len(whole)]
            for kind, name, scores, seen_on, span, _ in found:
                key = source.name, kind, name
                scores = weight * scores + (parts[key].scores if key in parts else 0.0)
                parts[key] = Contribution(
                    kind, name, scores, page if seen_on is None else seen_on, span, source.name
                )
        return [part for part in parts.values() if part.scores.any()]

    @cached_property
    def _total(self) -> Potentials:
        return self._sum(DOCUMENT)

    def _sum(self, reach: int) -> Potentials:
        totals: dict[str, Floats] = {"page": np.zeros((len(self.features), self.columns))}
        for _, on, scores in self.weighted(reach):
            if on in totals:
                totals[on] += scores
            else:
                totals[on] = scores.astype(float)
        if "change" in totals:
            totals["change"].clip(-MAX_CHANGE, MAX_CHANGE, out=totals["change"])
        return Potentials(**totals)

    def _weights(self, reach: int) -> Floats | None:
        """(documents, potentials, K), or (1, potentials, K) if they are the same for all."""
        if self.stack is None:
            return None
        weights = self.stack.for_documents(self.features, reach)
        return weights[:1] if (weights == weights[0]).all() else weights
