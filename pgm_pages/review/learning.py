"""Training on the labels given so far, and estimating how well that does."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import norm

from pgm_pages._base.arrays import Bools, Floats, Ints
from pgm_pages.sequence.classifier import PageClassifier

_FOLDS = 3
_STRATA = 3
_FEWEST_RUNS, _SMALLEST_SAMPLE = 6, 10


class Estimate(NamedTuple):
    """The share of pages that the model labels rightly, with a 95% interval."""

    accuracy: float
    low: float
    high: float
    pages: int
    """How many labelled pages it rests on."""
    random: bool = False
    """Whether those are a random sample. If they were chosen as doubtful, it is too low."""


def train(pages: pd.DataFrame, base: PageClassifier | None) -> PageClassifier | None:
    """A model of the `label` column, adapted from `base` if there is one."""
    if pages["label"].nunique() < (2 if base is None else 1):
        return base
    return PageClassifier(init=base).fit(pages)


def cross_validate(
    pages: pd.DataFrame, base: PageClassifier | None, complete: bool, sample: Bools | None = None
) -> Iterator[Estimate | None]:
    """Yields None after each fold, and then any estimate of accuracy. Pages are in reading order.

    Whole documents are held out or, if there are too few, whole runs of one label. If enough
    labelled pages are a random `sample`, only those are scored.
    """
    known = pages["label"].notna().to_numpy()
    document, label = pd.factorize(pages["document"])[0], pd.factorize(pages["label"])[0]
    run = np.cumsum(
        known & ((np.diff(label, prepend=-1) != 0) | (np.diff(document, prepend=-1) != 0))
    )
    if run[-1] < _FEWEST_RUNS:
        return
    fold = (document if document.max() + 1 >= _FOLDS else run) % _FOLDS
    confidence, right = np.zeros(len(pages)), np.zeros(len(pages), bool)
    for held in (fold == number for number in range(_FOLDS)):
        model = train(pages.assign(label=pages["label"].mask(held)), base)
        if model is None:
            return
        shown = np.isin(document, document[held])
        given = model.classify(pages[shown], complete=complete)[held[shown]]
        confidence[held] = given["probability"]
        right[held] = given["label"].to_numpy(object) == pages["label"][held].to_numpy(object)
        yield None
    if sample is not None and sample.sum() >= _SMALLEST_SAMPLE:
        yield post_stratified(confidence, sample, right, len(pages))._replace(random=True)
    else:
        yield post_stratified(confidence, known, right, int(run[-1]))


def post_stratified(confidence: Floats, known: Bools, right: Bools, most: int) -> Estimate:
    """Accuracy over all pages, from those that are `known`, which may be the doubtful ones.

    Each third of all pages, by confidence, counts equally, however many of it are labelled. The
    interval is Wilson's, on the effective sample size, which is `most` at most.

    >>> known = np.array([1, 1, 1, 1, 0, 0, 1, 0, 0], bool)
    >>> round(post_stratified(np.arange(9.0), known, np.arange(9) > 2, 5).accuracy, 2)
    0.67
    """
    stratum: Ints = np.argsort(np.argsort(confidence, kind="stable")) * _STRATA // len(known)
    sizes = np.bincount(stratum[known])
    shares = np.bincount(stratum[known], right[known])[sizes > 0] / sizes[sizes > 0]
    accuracy, size = shares.mean(), min(most, len(shares) ** 2 / (1 / sizes[sizes > 0]).sum())
    z = norm.ppf(0.975)
    centre = accuracy + z**2 / (2 * size)
    spread = z * np.sqrt(accuracy * (1 - accuracy) / size + z**2 / (4 * size**2))
    low, high = (np.array([-spread, spread]) + centre) / (1 + z**2 / size)
    return Estimate(float(accuracy), float(low), float(high), int(known.sum()))
