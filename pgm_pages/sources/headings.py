"""Lines that announce a part.

A heading belongs to a step between two pages: it is among the lines after one page's first, up
to and including the next page's first. A page keeps the part that its first line is in.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from pgm_pages._base.arrays import Bools, Floats, Ints
from pgm_pages._base.storage import require
from pgm_pages.features.matching import near_matches
from pgm_pages.features.pages import PageFeatures
from pgm_pages.sources.base import Contribution, On, Potentials, Source
from pgm_pages.sources.heading_table import HeadingTable, learn_headings
from pgm_pages.sources.training import TrainingSet


class Matches(NamedTuple):
    """(T, K) each."""

    strength: Floats
    """The reliability of each category's heading, or 0 where there is none."""
    line: Ints
    """Which of the candidate lines it is, or -1."""


class HeadingSource(Source):
    """A source that reads the learned table of headings."""

    proven = True
    adds_up = False
    table: HeadingTable
    _on_the_step = True

    def applies(self, training: TrainingSet) -> bool:
        return bool(len(training.features.candidates.line))

    def learn(self, training: TrainingSet) -> None:
        self.table = training.learned(HeadingTable, learn_headings)

    def potentials(self, features: PageFeatures) -> Potentials:
        strength = self._matches(features).strength
        return Potentials(strength, strength)

    def contributions(self, features: PageFeatures, on: On, t: int) -> Iterator[Contribution]:
        strength, lines = self._matches(features)
        for category in np.flatnonzero(strength[t]):
            line = features.candidates.line[lines[t, category]]
            page = int(features.documents.numbers[features.words.lines.page[line]])
            name = " ".join(features.line_text(line).split()[:12])[:80]
            scores = strength[t] * (np.arange(strength.shape[1]) == category)
            yield Contribution("heading", name, scores, page, features.line_span(line))

    def check(self) -> None:
        require(len(self.table.unannounced) == len(self.categories), "headings")

    def _matches(self, features: PageFeatures) -> Matches:
        found = features.derived(self.table, lambda: _find(self.table, features))
        return found[not self._on_the_step]


class Headings(HeadingSource, stored_as="heading"):
    """A heading of the category stands at the top of the page, or on the page before."""

    name = "heading"
    reads = "past"
    first_weights = {"page": 3.0, "change": 2.1}


class HeadingFurtherDown(HeadingSource, stored_as="heading further down"):
    """A heading of the category stands below the first line of the page."""

    reads = "page"
    first_weights = {"page": -1.0, "change": 0.6}
    _on_the_step = False


class NoHeading(HeadingSource, stored_as="no heading"):
    """How seldom a part of the category opens without one of its headings."""

    reads = "past"
    first_weights = {"change": 0.6}
    remainder = "bias", "no heading"

    def potentials(self, features: PageFeatures) -> Potentials:
        return Potentials(
            change=np.log(self.table.unannounced) * (self._matches(features).line < 0)
        )

    def contributions(self, features: PageFeatures, on: On, t: int) -> Iterator[Contribution]:
        yield from ()


def heading_table(sources: Iterable[Source], categories: pd.Index) -> pd.DataFrame:
    """The headings that some sources know, the most reliable first."""
    names = ["heading", "category", "reliability", "whole_line", "capitals"]
    for source in sources:
        if isinstance(source, HeadingSource):
            own = source.table
            columns = (
                own.printed,
                categories.take(own.category),
                own.reliability,
                own.whole,
                own.capitals,
            )
            table = pd.DataFrame(dict(zip(names, columns, strict=True)))
            return table.sort_values("reliability", ascending=False, ignore_index=True)
    return pd.DataFrame(columns=names)


def _find(table: HeadingTable, features: PageFeatures) -> tuple[Matches, Matches]:
    """On the step into each page, as far as no later one there overrides it; and further down."""
    lines, documents = features.candidates, features.documents
    line, heading, whole = near_matches(lines, table.letters).T
    fits = (whole >= table.whole[heading]) & (lines.capitals[line] >= table.capitals[heading])
    line, heading = line[fits], heading[fits]
    page, below = lines.page[line], lines.below[line] > 0

    def strongest(rows: Ints, chosen: Bools) -> Matches:
        cells = rows[chosen], table.category[heading[chosen]]
        strength = np.zeros((len(documents) + 1, len(table.unannounced)))
        where = np.full(strength.shape, -1, np.int32)
        np.maximum.at(strength, cells, table.reliability[heading[chosen]])
        np.maximum.at(where, cells, line[chosen])
        return Matches(strength[:-1], where[:-1])

    seen, step_line = strongest(page + below, ~np.isin(page + below, documents.offsets))
    crowded = np.flatnonzero(np.count_nonzero(seen, axis=1) > 1)
    later = step_line[crowded, None, :] > step_line[crowded, :, None]
    seen[crowded] *= (1 - later * seen[crowded, None, :]).prod(axis=2)
    return Matches(seen, step_line), strongest(page, below)
