"""From log-likelihoods to calibrated probabilities, through one temperature for each text.

Words on one subject come together, and a network counts each as fresh evidence. The further a
text's scores spread, the more of the spread is such repetition, and the higher its temperature.
"""

from dataclasses import dataclass

import numpy as np

from pgm_pages._base.arrays import Floats, Ints
from pgm_pages._base.storage import require, storable


@storable("ranking temperature")
@dataclass(frozen=True)
class Temperature:
    """T = exp(constant) spread^spread_power words^length_power. The defaults give 1."""

    constant: float = 0.0
    spread_power: float = 0.0
    length_power: float = 0.0

    def __post_init__(self) -> None:
        require(np.isfinite([self.constant, self.spread_power, self.length_power]).all(), "scale")

    def of(self, spreads: Floats, known_words: Ints) -> Floats:
        """A column with each text's temperature."""
        length = np.maximum(known_words, 1)[:, None] ** self.length_power
        return np.asarray(np.exp(self.constant) * spreads**self.spread_power * length)


def centred(scores: Floats) -> Floats:
    return np.asarray(scores - scores.mean(axis=1, keepdims=True))


def spread(scores: Floats) -> Floats:
    """A column: how far each row of centred scores rises above 0, as a 4-norm of at least 1."""
    squares = np.square(np.maximum(scores, 0))
    return np.asarray((1 + np.vecdot(squares, squares) / scores.shape[1]) ** 0.25)[:, None]
