"""Everything that the default model reads from a page, on the scales of its training set."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pyarrow.compute as pc
from scipy import sparse

from pgm_pages._base.arrays import Bools, Floats, Ints, kernel, offsets_of, runs
from pgm_pages._base.storage import require, storable
from pgm_pages.documents.table import Documents
from pgm_pages.features import layout
from pgm_pages.features.counts import Bags, Matrix
from pgm_pages.features.lines import Candidates, scan_lines
from pgm_pages.features.tokens import Tokens
from pgm_pages.features.vocabulary import Vocabulary

FIRST_WORDS, TOP_WORDS, LAST_WORDS = 3, 16, 5
HINGES = 4
"""Each layout value becomes this many columns, so that a linear model can bend its effect."""

_OUTLIER, _KNEE = 5.0, 1.5


class Features(NamedTuple):
    """A row for each page. What a page cannot give, such as word order from counts, is 0."""

    words: Matrix
    """log(1 + count) * idf, scaled to about unit length."""
    first: Matrix
    top: Matrix
    last: Matrix
    layout: Floats
    """(T, values * HINGES)."""
    lines: Candidates
    length: Floats
    """Words on the page, known or not."""
    common: Floats
    """How many of them are among the commonest in training."""
    has_text: Bools
    """Whether the page's document comes as text, rather than only as counts."""

    def without_text(self) -> "Features":
        """The same pages as if they had come as counts."""
        nothing = self.words * np.float32(0)
        nothing.eliminate_zeros()
        layout_ = self.layout.copy()
        layout_[:, -len(layout.SHAPE_NAMES) * HINGES :] = 0
        lines = Candidates(*(column[:0] for column in self.lines))
        blanked = self._replace(first=nothing, top=nothing, last=nothing, layout=layout_)
        return blanked._replace(lines=lines, has_text=np.zeros_like(self.has_text))


@storable("reader")
@dataclass(frozen=True, eq=False)
class Reader:
    vocabulary: Vocabulary
    idf: Floats
    common: Ints
    """The commonest terms, which make up half of the training text."""
    common_share: float
    """The share of all the training words that they make up."""
    measures: list[str]
    centres: Floats
    scales: Floats
    """Of each layout value; infinite where training never saw it vary."""

    def __post_init__(self) -> None:
        require(self.idf.shape == (len(self.vocabulary),), "word weights")
        require(((self.common >= 0) & (self.common < len(self.vocabulary))).all(), "common words")
        require(self.centres.shape == self.scales.shape == (len(self.layout_names),), "layout")
        require((self.scales > 0).all() and (self.idf > 0).all(), "scales")

    @classmethod
    def learn(
        cls, documents: Documents, vocabulary: Vocabulary, counts: Matrix, measures: list[str]
    ) -> tuple[Self, Features]:
        idf = 1 + np.log((len(documents) + 1) / (counts.count_nonzero(axis=0) + 1))
        totals = counts.sum(axis=0)
        ranked = np.argsort(-totals, kind="stable")
        common = ranked[: np.searchsorted(totals[ranked].cumsum(), totals.sum() / 2) + 1]
        size = len(layout.size_names(measures) + layout.SHAPE_NAMES)
        reader = cls(vocabulary, idf, common, 0.0, measures, np.zeros(size), np.ones(size))
        features = reader._read_unscaled(documents)
        values = np.ma.masked_invalid(features.layout)
        spread = values.std(axis=0).filled(0)
        reader = replace(
            reader,
            common_share=float(features.common.sum() / max(features.length.sum(), 1)),
            centres=values.mean(axis=0).filled(0),
            scales=np.where(spread > 1e-9, spread, np.inf),
        )
        return reader, reader._scaled(features)

    @cached_property
    def layout_names(self) -> list[str]:
        return layout.size_names(self.measures) + layout.SHAPE_NAMES

    def read(self, documents: Documents) -> Features:
        return self._scaled(self._read_unscaled(documents))

    def _read_unscaled(self, documents: Documents) -> Features:
        bags = Bags.of(documents)
        columns = self.vocabulary.columns(bags.tokens.words)
        counts = bags.count(columns, len(self.vocabulary))
        length = bags.lengths()
        as_counts = documents.counts.is_valid().to_numpy(zero_copy_only=False)
        text_bytes = pc.binary_length(documents.texts).fill_null(0).to_numpy()
        has_text = np.bincount(documents.document, text_bytes) > 0
        has_text |= np.bincount(documents.document, as_counts) == 0
        tallies, lines = scan_lines(documents.texts)
        has_text = has_text[documents.document]
        tallies[~has_text | (as_counts & (length > 0))] = np.nan
        measures = documents.measures(self.measures)
        values = [
            layout.sizes(length, np.diff(counts.indptr), measures, documents.offsets),
            layout.shapes(tallies, documents.offsets),
        ]
        common = counts @ np.bincount(self.common, minlength=len(self.vocabulary)).astype(float)
        words = self._weighted(counts)
        del counts
        ordered = np.diff(bags.tokens.offsets) * ~as_counts

        def edge(words: int, at_top: bool) -> Matrix:
            ids, offsets, spellings = bags.tokens
            taken = np.minimum(ordered, words)
            chosen = ids[runs(offsets[:-1] if at_top else offsets[1:] - taken, taken)]
            tokens = Tokens(chosen, offsets_of(taken), spellings)
            return self._weighted(Bags(tokens).count(columns, len(self.vocabulary)))

        return Features(
            words=words,
            first=edge(FIRST_WORDS, at_top=True),
            top=edge(TOP_WORDS, at_top=True),
            last=edge(LAST_WORDS, at_top=False),
            layout=np.hstack(values),
            lines=lines,
            length=length,
            common=common,
            has_text=has_text,
        )

    def _weighted(self, counts: Matrix) -> Matrix:
        values = np.log1p(counts.data, dtype=np.float32)
        _weigh(values, counts.indices, counts.indptr, self.idf)
        return sparse.csr_array((values, counts.indices, counts.indptr), counts.shape)

    def _scaled(self, features: Features) -> Features:
        return features._replace(layout=_hinged(features.layout, self.centres, self.scales))


@kernel
def _weigh(values: Floats, columns: Ints, pointers: Ints, idf: Floats) -> None:
    for row in range(len(pointers) - 1):
        # A page of one word should not shout it as loudly as a full page says everything.
        square = 25.0
        entries = range(np.uint64(pointers[row]), np.uint64(pointers[row + 1]))
        for entry in entries:
            values[entry] *= idf[np.uint32(columns[entry])]
            square += values[entry] ** 2
        scale = square**-0.5
        for entry in entries:
            values[entry] *= scale


@kernel
def _hinged(values: Floats, centres: Floats, scales: Floats) -> Floats:
    """Each standard score's part above 0, below 0, above the knee and below it; 0 for NaN."""
    hinged = np.zeros((len(values), HINGES * len(centres)), np.float32)
    for row in range(len(values)):
        for column in range(len(centres)):
            z = (values[row, column] - centres[column]) / scales[column]
            if z == z:
                z, at = min(max(z, -_OUTLIER), _OUTLIER), HINGES * column
                hinged[row, at], hinged[row, at + 1] = max(z, 0.0), min(z, 0.0)
                hinged[row, at + 2], hinged[row, at + 3] = max(z - _KNEE, 0.0), min(z + _KNEE, 0.0)
    return hinged
