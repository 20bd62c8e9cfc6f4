"""Fitting the temperature, and the weight of the embeddings, to the scores of held-out texts."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from pgm_pages._base.arrays import Floats, Ints
from pgm_pages.ranking.temperature import Temperature, centred, probabilities, spread

PENALTY = 2.0
"""A Gaussian prior: what a unit of squared distance costs, in held-out texts' log loss."""

_POWERS = np.array([-0.5, 0.8, 0.0])
_POWER_BOUNDS = [(-10.0, 10.0), (0.0, 1.0), (-1.0, 1.0)]
_MEANING_WEIGHT = 3.0
_OPENING_WEIGHT = 0.3


class Truth(NamedTuple):
    category: Ints
    importance: Floats

    def of(self, rows: Ints) -> "Truth":
        return Truth(self.category[rows], self.importance[rows])

    def log_loss(self, scores: Floats) -> tuple[float, Floats]:
        """The weighted loss of the softmax of the scores, and its slope in each."""
        slopes = probabilities(scores)
        cells = np.arange(len(scores)), self.category
        loss = -self.importance @ np.log(slopes[cells].clip(1e-300))
        slopes[cells] -= 1
        return float(loss), slopes * self.importance[:, None]


class Trial(NamedTuple):
    """Some texts, as scored by a model that never saw them."""

    scores: Floats
    similarities: Floats
    """Texts x categories x sources with embeddings, of which there may be none."""
    known_words: Ints
    category: Ints
    importance: Floats


def calibrate(
    wholes: list[Trial], openings: list[Trial], sources: int
) -> tuple[Temperature, Floats]:
    """The temperature, and a weight for the embeddings of each of so many sources."""
    mix = np.full(sources, _MEANING_WEIGHT / max(sources, 1))
    if not wholes:
        return Temperature(*_POWERS.tolist()), mix
    if sources:
        mix = _best_mix(_joined(wholes), mix)
    lighter = [trial._replace(importance=trial.importance * _OPENING_WEIGHT) for trial in openings]
    return _best_temperature(_joined(wholes + lighter), mix), mix


def _joined(trials: list[Trial]) -> Trial:
    known = np.concatenate([trial.known_words > 0 for trial in trials])
    return Trial._make(np.concatenate(parts)[known] for parts in zip(*trials, strict=True))


def _best_mix(trial: Trial, prior: Floats) -> Floats:
    """The weight of each source's similarity, beside word scores of unit spread."""
    scores = centred(trial.scores)
    signals = np.dstack([scores / spread(scores), trial.similarities])
    truth, start = Truth(trial.category, trial.importance), np.append(1, prior)

    def objective(weights: Floats) -> tuple[float, Floats]:
        loss, slopes = truth.log_loss(signals @ weights)
        offset = weights / start - 1
        gradient = np.tensordot(slopes, signals) + 2 * PENALTY * offset / start
        return loss + PENALTY * float(offset @ offset), gradient

    bounds = [(0.01, np.inf)] + [(0.0, np.inf)] * len(prior)
    best = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return best[1:] / float(best[0])


def _best_temperature(trial: Trial, mix: Floats) -> Temperature:
    """The one under which the first suggestion's probability best says whether it is right."""
    spreads = spread(centred(trial.scores))
    scores = trial.scores + spreads * (trial.similarities @ mix)
    first = np.arange(len(scores)), scores.argmax(axis=1)
    right = first[1] == trial.category
    behind = scores - scores[first][:, None]
    logs = np.column_stack([np.ones(len(scores)), np.log(spreads), np.log(trial.known_words)])

    def objective(powers: Floats) -> tuple[float, Floats]:
        tempered = behind / Temperature(*powers).of(spreads, trial.known_words)
        rivals = np.exp(tempered)
        rivals[first] = 0
        against = rivals.sum(axis=1).clip(1e-300)
        losses = np.log1p(against) - np.where(right, 0, np.log(against))
        slopes = (1 / (1 + against) - right) * np.vecdot(rivals, tempered) / against
        offset = powers - _POWERS
        loss = trial.importance @ losses + PENALTY * offset @ offset
        return float(loss), (trial.importance * slopes) @ logs + 2 * PENALTY * offset

    best = minimize(objective, _POWERS, jac=True, method="L-BFGS-B", bounds=_POWER_BOUNDS).x
    return Temperature(*best.tolist())
