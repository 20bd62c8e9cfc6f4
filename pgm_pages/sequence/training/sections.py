"""Correcting the experts' scores by how they fare on whole held-out sections."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from pgm_pages._base.arrays import Floats
from pgm_pages.sequence.training.weighing import HeldOut
from pgm_pages.sources.experts import SIGNALS

MIN_DOCUMENTS = 40
"""With fewer, there are not enough sections to fit a table of categories by categories."""

_INPUTS = [[signal.name for signal in SIGNALS].index(name) for name in ("logistic", "naive Bayes")]
# Naive Bayes' scores are about a third the size of the logistic model's.
_SCALES = [1, 3]


def section_table(folds: list[HeldOut]) -> Floats:
    """The `sections` of `Experts`: a logistic model of each document's pages of each category."""
    categories = folds[0].signals.shape[2]
    scales = np.repeat(_SCALES, categories)
    groups = [
        pd.DataFrame(fold.signals[:, _INPUTS].reshape(len(fold.labels), -1) * scales).groupby(
            [fold.labels, np.repeat(fold.offsets[:-1], np.diff(fold.offsets))]
        )
        for fold in folds
    ]
    means = pd.concat([group.mean() for group in groups])
    labels = means.index.get_level_values(0).to_numpy()
    known = labels >= 0
    weights = np.sqrt(np.concatenate([group.size() for group in groups]))[known]
    table = np.zeros((2 * categories + 1, categories))
    if len(np.unique(labels[known])) > 1:
        model = LogisticRegression(C=0.1, max_iter=1000)
        model.fit(means.to_numpy()[known], labels[known], weights / weights.mean())
        # With two classes, scikit-learn gives only the second one's row.
        table[:, model.classes_[-len(model.coef_) :]] = np.vstack(
            [(model.coef_ * scales).T, model.intercept_]
        )
        table[-1, model.classes_] -= np.log(np.bincount(labels[known], weights)[model.classes_])
    return np.asarray(table - table.mean(axis=1, keepdims=True))
