"""Questions about a document's labelling as a whole, answered with names and page numbers."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from pgm_pages.documents.labels import Category, LabelMatcher
from pgm_pages.errors import InputError, SettingError, listing, require_whole
from pgm_pages.inference import Trellis
from pgm_pages.inference.extents import extent
from pgm_pages.inference.labellings import best_labellings

MAX_LABELLINGS = 10_000


class Span(NamedTuple):
    """The pages of one category, consecutive or not. Each Series sums to `present`."""

    present: float
    """The probability that some page has the category."""
    first: pd.Series
    """By page: the probability that it is the first to have the category."""
    last: pd.Series
    length: pd.Series
    """By number of pages."""

    def __repr__(self) -> str:
        lines = [f"present  {self.present:.3f}"]
        for part in self[1:] if self.present else ():
            likeliest = part[(part >= 0.0005) | (part == part.max())].nlargest(5)
            values = (f"{value}: {probability:.3f}" for value, probability in likeliest.items())
            lines.append(f"{part.name:<9}{', '.join(values)}")
        return "\n".join(lines)


def best(trellis: Trellis, categories: Sequence[Category], k: int) -> pd.DataFrame:
    require_whole("k", k, 1)
    if k > MAX_LABELLINGS:
        raise SettingError(f"at most {MAX_LABELLINGS:,} labellings can be listed, not {k:,}")
    found, probabilities = best_labellings(trellis, k)
    labels = [tuple(categories[index] for index in row) for row in found.tolist()]
    ranks = range(1, len(labels) + 1)
    return pd.DataFrame({"rank": ranks, "probability": probabilities, "labels": labels})


def section(
    trellis: Trellis, categories: Sequence[Category], pages: pd.Index, category: Category
) -> Span:
    position = LabelMatcher(categories).find(category)
    if position is None:
        raise InputError(f"unknown label {category!r}; the model has {listing(categories, 40)}")
    first, last, length = (part.clip(max=1) for part in extent(trellis, position))
    return Span(
        min(float(first.sum()), 1.0),
        pd.Series(first, pages, name="first"),
        pd.Series(last, pages, name="last"),
        pd.Series(length, pd.RangeIndex(1, len(pages) + 1, name="pages"), name="length"),
    )
