"""From log-likelihoods to calibrated probabilities, through one temperature for each text.

Words on one subject come together, and a network counts each as fresh evidence. The further a
text's scores spread, the more of the spread is such repetition, and the higher its temperature.
"""

from dataclasses import astuple, dataclass
from functools import cached_property

import numpy as np

from pgm_pages._base.arrays import Floats, Ints, kernel
from pgm_pages._base.storage import require, storable


@storable("ranking temperature")
@dataclass(frozen=True)
class Temperature:
    """For n known words, and a best score that leads the mean by `lead` spreads:

    T = exp(constant) spread^(spread_power + short_power / sqrt n) n^length_power
        (1 + lead)^lead_power

    The defaults give 1.
    """

    constant: float = 0.0
    spread_power: float = 0.0
    length_power: float = 0.0
    short_power: float = 0.0
    lead_power: float = 0.0

    def __post_init__(self) -> None:
        require(np.isfinite(self.powers).all(), "scale")

    @cached_property
    def powers(self) -> Floats:
        return np.array(astuple(self))

    def of(self, scores: Floats, spreads: Floats, known_words: Ints) -> Floats:
        """A column with each text's temperature, given its centred scores."""
        return np.exp(log_factors(scores, spreads, known_words) @ self.powers)[:, None]


@kernel
def log_factors(scores: Floats, spreads: Floats, known_words: Ints) -> Floats:
    """Texts x the logs of what a temperature's powers raise."""
    factors = np.ones((len(scores), 5))
    for row in range(len(scores)):
        words, log_spread = max(known_words[row], 1), np.log(spreads[row, 0])
        factors[row, 1:4] = log_spread, np.log(words), log_spread / np.sqrt(words)
        factors[row, 4] = np.log1p(scores[row].max() / spreads[row, 0])
    return factors


def centred(scores: Floats) -> Floats:
    return np.asarray(scores - scores.mean(axis=1, keepdims=True))


@kernel
def spread(scores: Floats) -> Floats:
    """A column: how far each row of scores rises above its mean, as a 4-norm of at least 1."""
    result = np.empty((len(scores), 1))
    for row in range(len(scores)):
        mean, total = scores[row].mean(), 0.0
        for score in scores[row]:
            total += max(score - mean, 0.0) ** 4
        result[row] = (1 + total / scores.shape[1]) ** 0.25
    return result
