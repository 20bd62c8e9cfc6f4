"""A classifier with one hidden layer, whose scores come apart exactly into one term an input."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np

from pgm_pages._base.arrays import Floats, Ints
from pgm_pages._base.storage import require, storable

HIDDEN, BATCH = 96, 200
EPOCHS, MIN_UPDATES = 12, 300

_UNSEEN = -20.0


@storable("perceptron")
@dataclass(frozen=True, eq=False)
class Perceptron:
    """scores = max(inputs @ hidden + hidden_bias, 0) @ output + output_bias."""

    hidden: Floats
    hidden_bias: Floats
    output: Floats
    output_bias: Floats

    def __post_init__(self) -> None:
        require(self.hidden.shape[1:] == self.hidden_bias.shape == self.output.shape[:1], "layers")
        require(self.output.shape[1:] == self.output_bias.shape, "layers")

    @classmethod
    def fit(
        cls,
        inputs: Floats,
        classes: Ints,
        weights: Floats,
        balance: Floats,
        decay: float,
        seed: int | None,
    ) -> Self:
        """Scores are log probabilities, up to a constant, with the weights' `balance` undone.

        `decay` is the strength of the prior on the layers, against the sum of the examples' losses.
        """
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.neural_network import MLPClassifier

        seen = np.unique(classes)
        hidden = np.zeros((inputs.shape[1], HIDDEN), np.float32), np.zeros(HIDDEN, np.float32)
        output = np.zeros((HIDDEN, len(balance)), np.float32)
        bias = np.where(np.isin(np.arange(len(balance)), seen), -np.log(balance), _UNSEEN)
        if len(seen) > 1 and inputs.size:
            batch = min(BATCH, len(classes))
            epochs = max(EPOCHS, MIN_UPDATES * batch // len(classes))
            network = MLPClassifier(
                (HIDDEN,),
                alpha=decay * batch / len(classes),
                batch_size=batch,
                learning_rate_init=2e-3,
                max_iter=epochs,
                n_iter_no_change=epochs,
                random_state=seed,
            )
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                network.fit(inputs, classes, (weights / weights.mean()).astype(np.float32))
            hidden = network.coefs_[0], network.intercepts_[0]
            # With two classes, scikit-learn gives only the second one's column.
            columns = seen[-network.n_outputs_ :]
            output[:, columns] = network.coefs_[1]
            bias[columns] += network.intercepts_[1]
        return cls(*hidden, output, bias.astype(np.float32))

    def scores(self, inputs: Floats) -> Floats:
        active = inputs @ self.hidden
        active += self.hidden_bias
        return np.asarray(np.maximum(active, 0, out=active) @ self.output + self.output_bias)

    def terms(self, inputs: Floats) -> Floats:
        """(inputs, classes) for one row. Given which units are active, the scores are linear."""
        active = inputs @ self.hidden + self.hidden_bias > 0
        return np.asarray(inputs[:, None] * (self.hidden[:, active] @ self.output[active]))
