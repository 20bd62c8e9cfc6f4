"""Numeric columns, drawn from a normal distribution for each category."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from pgm_pages._base.arrays import Floats
from pgm_pages._base.storage import require
from pgm_pages.errors import SettingError
from pgm_pages.features.pages import PageFeatures
from pgm_pages.sources.base import Contribution, Emission, On

_LEAST_VARIANCE = 1e-6
"""As a share of the column's own, so that a category with one value still has a density."""


class Gaussian(Emission, stored_as="Gaussian"):
    """How probable some numeric columns are in each category, as independent normal variables.

    A missing value says nothing. The prior is at most one more page, with the mean and the
    variance of all the pages, which keeps a rare category's variance from collapsing.
    """

    name = "Gaussian"
    means: Floats
    variances: Floats
    """(categories or states, columns)."""

    def __init__(self, columns: Sequence[str]) -> None:
        if isinstance(columns, str) or not len(columns):
            raise SettingError(f"Gaussian takes a list of numeric columns, not {columns!r}")
        self.columns = list(columns)

    def estimate(self, features: PageFeatures, membership: Floats, pseudo_count: float) -> None:
        values = np.ma.masked_invalid(self._values(features))
        centre, spread = self._overall(features)
        deviations = (values - centre).filled(0)
        prior = min(max(pseudo_count, 1e-12), 1)
        pages = membership.T @ ~np.ma.getmaskarray(values) + prior
        shifts = membership.T @ deviations / pages
        variances = (membership.T @ deviations**2 + prior * spread) / pages - shifts**2
        self.means = centre + shifts
        self.variances = np.maximum(variances, _LEAST_VARIANCE * spread)

    def log_prior(self, features: PageFeatures, pseudo_count: float) -> float:
        centre, spread = self._overall(features)
        squares = (self.means - centre) ** 2 + spread
        return float(min(pseudo_count, 1) * _log_density(squares, self.variances).sum())

    def log_likelihoods(self, features: PageFeatures) -> Floats:
        return np.asarray(self._by_column(self._values(features)).sum(axis=2))

    def contributions(self, features: PageFeatures, on: On, t: int) -> Iterator[Contribution]:
        scores = self._by_column(self._values(features)[[t]])[0].T
        return (Contribution("measure", *named) for named in zip(self.columns, scores, strict=True))

    def sample(self, rows: np.ndarray, words: int, random: np.random.Generator) -> dict[str, Any]:
        drawn = random.normal(self.means[rows], np.sqrt(self.variances[rows]))
        return dict(zip(self.columns, drawn.T, strict=True))

    def check(self) -> None:
        require(self.means.shape == self.variances.shape and self.variances.min() > 0, "variances")
        require(self.means.shape[1:] == (len(self.columns),), "means")

    def _values(self, features: PageFeatures) -> Floats:
        return features.derived((*self.columns,), lambda: features.documents.measures(self.columns))

    def _overall(self, features: PageFeatures) -> tuple[Floats, Floats]:
        """The mean and the variance of all the pages."""
        values = np.ma.masked_invalid(self._values(features))
        spread = values.var(axis=0).filled(0)
        return values.mean(axis=0).filled(0), np.where(spread > 0, spread, 1)

    def _by_column(self, values: Floats) -> Floats:
        """(pages, rows, columns)."""
        return np.nan_to_num(_log_density((values[:, None] - self.means) ** 2, self.variances))


def _log_density(squares: Floats, variances: Floats) -> Floats:
    return np.asarray(-0.5 * (squares / variances + np.log(2 * np.pi * variances)))
