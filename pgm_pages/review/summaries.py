"""A few numbers for each document, from which a collection is listed and its next page chosen."""

from itertools import groupby
from typing import NamedTuple

import numpy as np

from pgm_pages._base.arrays import Floats
from pgm_pages.documents.labels import Category
from pgm_pages.review.results import Result

_RIBBON_STEPS = 100


class Summary(NamedTuple):
    errors: float | None
    """How many labels are expected to be wrong; None without a model."""
    pins: dict[int, Category]
    """By position."""
    ribbon: list[tuple[Category, int]]
    """The labels in miniature: each run, and where it ends, in percent."""
    information: Floats
    """As in `Result`."""
    problem: str | None = None
    unapplied: tuple[str, ...] = ()

    @classmethod
    def of(cls, result: Result) -> "Summary":
        path, labels = result.path, [*result.categories, None]
        sampled = path[(np.arange(_RIBBON_STEPS) * 2 + 1) * len(path) // (2 * _RIBBON_STEPS)]
        runs = groupby(enumerate(sampled.tolist(), 1), key=lambda step: step[1])
        return cls(
            None if result.posterior is None else float((1 - result.confidence).clip(0).sum()),
            {t: labels[path[t]] for t in np.flatnonzero(result.pinned >= 0).tolist()},
            [(labels[category], max(run)[0]) for category, run in runs],
            result.information,
            unapplied=tuple(result.unapplied),
        )

    @classmethod
    def failure(cls, problem: str) -> "Summary":
        return cls(None, {}, [], np.empty(0), problem)
