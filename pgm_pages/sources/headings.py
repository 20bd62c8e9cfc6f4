"""Lines that announce a section.

A heading belongs to a step between two pages: it is among the lines after one page's first, up
to and including the next page's first. A page keeps the section that its first line is in.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pgm_pages._base.arrays import Bools, Floats, Ints
from pgm_pages._base.storage import require, storable
from pgm_pages.documents.table import Documents
from pgm_pages.features.lines import LETTERS_KEPT, Candidates
from pgm_pages.features.matching import near_matches


class Sightings(NamedTuple):
    """(T, K) each: the reliability of each category's heading, or 0 where there is none."""

    step: Floats
    """On the step into the page, as far as no later heading there overrides it."""
    own: Floats
    """Further down the page itself."""
    step_line: Ints
    own_line: Ints
    """Which candidate line it is."""


@storable("headings")
@dataclass(frozen=True, eq=False)
class Headings:
    letters: list[str]
    """How a line must start, give or take an error in five letters."""
    printed: list[str]
    """An example from training, to show."""
    whole: Bools
    """Whether the line must also end there."""
    capitals: Bools
    """Whether it must be in capitals."""
    category: Ints
    reliability: Floats
    """How often that category's section did open."""
    unannounced: Floats
    """(K,): the share of each category's sections that open with none of its headings."""

    def check(self, categories: int) -> None:
        columns = self.whole, self.capitals, self.category, self.reliability
        require(all(column.shape == (len(self.letters),) for column in columns), "headings")
        require(all(0 < len(letters) <= LETTERS_KEPT for letters in self.letters), "headings")
        require(set(self.category.tolist()) <= set(range(categories)), "headings")
        require(self.unannounced.shape == (categories,) and self.unannounced.min() > 0, "headings")
        require(len(self.printed) == len(self.letters), "headings")

    def find(self, lines: Candidates, documents: Documents) -> Sightings:
        line, heading, whole = near_matches(lines, self.letters).T
        fits = (whole >= self.whole[heading]) & (lines.capitals[line] >= self.capitals[heading])
        line, heading = line[fits], heading[fits]
        page, below = lines.page[line], lines.start[line] > 0

        def strongest(rows: Ints, chosen: Bools) -> tuple[Floats, Ints]:
            cells = rows[chosen], self.category[heading[chosen]]
            strength = np.zeros((len(documents) + 1, len(self.unannounced)))
            where = np.full(strength.shape, -1, np.int32)
            np.maximum.at(strength, cells, self.reliability[heading[chosen]])
            np.maximum.at(where, cells, line[chosen])
            return strength[:-1], where[:-1]

        seen, step_line = strongest(page + below, ~np.isin(page + below, documents.offsets))
        own, own_line = strongest(page, below)
        last = seen.copy()
        crowded = np.flatnonzero(np.count_nonzero(seen, axis=1) > 1)
        later = step_line[crowded, None, :] > step_line[crowded, :, None]
        last[crowded] *= (1 - later * seen[crowded, None, :]).prod(axis=2)
        return Sightings(last, own, step_line, own_line)


def printed_line(documents: Documents, lines: Candidates, line: int) -> str:
    text: bytes = documents.texts[lines.page[line]].as_buffer().to_pybytes()
    words = text[lines.start[line] :].lstrip().partition(b"\n")[0].decode().split()
    return " ".join(words[:12])[:80]
