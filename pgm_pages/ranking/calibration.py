"""Fitting the temperature, and the weight of the embeddings, to the scores of held-out texts."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from pgm_pages._base.arrays import Floats, Ints, softmax
from pgm_pages.ranking.temperature import Temperature, centred, log_factors

PENALTY = 2.0
"""A Gaussian prior: what a unit of squared distance costs, in held-out texts' log loss."""

_POWERS = np.array([-0.5, 0.8, 0.0, 0.0, 0.0])
_POWER_BOUNDS = [(-10.0, 10.0), (0.0, 1.5), *[(-1.0, 1.0)] * 3]
_EMBEDDING_WEIGHT = 3.0
_FRAGMENT_WEIGHT = 0.3


class Truth(NamedTuple):
    category: Ints
    importance: Floats

    def of(self, rows: Ints) -> "Truth":
        return Truth(self.category[rows], self.importance[rows])

    def log_loss(self, scores: Floats) -> tuple[float, Floats]:
        """The weighted loss of the softmax of the scores, and its slope in each."""
        slopes = softmax(scores)
        cells = np.arange(len(scores)), self.category
        loss = -self.importance @ np.log(slopes[cells].clip(1e-300))
        slopes[cells] -= 1
        return float(loss), slopes * self.importance[:, None]


class HeldOutScores(NamedTuple):
    """Some texts, as scored by a model that never saw them."""

    scores: Floats
    """At unit spread, with any prior."""
    spreads: Floats
    similarities: Floats
    """Texts x categories x features of the embeddings, of which there may be none."""
    known_words: Ints
    category: Ints
    importance: Floats


def calibrate(
    wholes: list[HeldOutScores], fragments: list[HeldOutScores], sources: int
) -> tuple[Temperature, Floats]:
    """The temperature, and a weight for each of the similarities to so many sources."""
    width = wholes[0].similarities.shape[2] if wholes else sources
    mix = np.full(width, _EMBEDDING_WEIGHT / max(sources, 1))
    if not wholes:
        return Temperature(*_POWERS.tolist()), mix
    if sources:
        mix = _best_mix(_joined(wholes), mix)
    lighter = [held._replace(importance=held.importance * _FRAGMENT_WEIGHT) for held in fragments]
    return _best_temperature(_joined(wholes + lighter), mix), mix


def _joined(parts: list[HeldOutScores]) -> HeldOutScores:
    known = np.concatenate([held.known_words > 0 for held in parts])
    return HeldOutScores._make(np.concatenate(parts)[known] for parts in zip(*parts, strict=True))


def _best_mix(held: HeldOutScores, prior: Floats) -> Floats:
    """The weight of each source's similarity, beside word scores of unit spread."""
    scored = np.dstack([held.scores, held.similarities])
    truth, start = Truth(held.category, held.importance), np.append(1, prior)

    def objective(weights: Floats) -> tuple[float, Floats]:
        (loss, slopes), away = truth.log_loss(scored @ weights), weights / start - 1
        gradient = np.tensordot(slopes, scored) + 2 * PENALTY * away / start
        return loss + PENALTY * float(away @ away), gradient

    bounds = [(0.01, np.inf)] + [(0.0, np.inf)] * len(prior)
    best = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return best[1:] / float(best[0])


def _best_temperature(held: HeldOutScores, mix: Floats) -> Temperature:
    """The one under which the first suggestion's probability best says whether it is right."""
    scores = held.spreads * centred(held.scores + held.similarities @ mix)
    factors = log_factors(scores, held.spreads, held.known_words.astype(np.int64))
    wrong = scores.argmax(axis=1) != held.category
    ranked = np.sort(scores, axis=1)
    behind = ranked[:, :-1] - ranked[:, -1:]

    def objective(powers: Floats) -> tuple[float, Floats]:
        log_odds = behind / np.exp(factors @ powers)[:, None]
        odds = np.exp(log_odds)
        against, away = odds.sum(axis=1).clip(1e-300), powers - _POWERS
        losses = np.log1p(against) - wrong * np.log(against)
        slopes = np.vecdot(odds, log_odds) * (wrong / against - 1 / (1 + against))
        return (
            float(held.importance @ losses + PENALTY * away @ away),
            held.importance * slopes @ factors + 2 * PENALTY * away,
        )

    best = minimize(objective, _POWERS, jac=True, method="L-BFGS-B", bounds=_POWER_BOUNDS).x
    return Temperature(*best.tolist())
