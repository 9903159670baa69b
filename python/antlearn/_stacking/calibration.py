"""Puts members' predictions on one scale, so that they can be averaged."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from antlearn._data.inputs import Target
from antlearn._data.types import Floats
from antlearn._stacking import robust_constants as constants


@dataclass(frozen=True)
class Calibration:
    """Probabilities in proportion to ``exp(sharpness * logits + offsets)``.

    The offsets are a multiple of the log class frequencies, so only two numbers are fitted. A
    member whose predictions carry no information gets a sharpness of 0, and then predicts the class
    frequencies.
    """

    #: Whether the predictions are probabilities, and not decision values.
    probable: bool
    sharpness: float
    offsets: Floats

    @classmethod
    def fit(cls, predictions: Floats, target: Target) -> Self:
        """Learn from out-of-fold predictions."""
        n_rows, n_classes = predictions.shape
        probable = bool(
            predictions.min() >= 0 and np.allclose(predictions.sum(axis=1), 1, atol=1e-4)
        )
        logits = _logits(predictions, probable)
        spread = logits.std(axis=1).mean() or 1.0
        weights = np.ones(n_rows) if target.weights is None else target.weights
        shares = weights / weights.sum()
        truth = np.eye(n_classes)[target.codes]
        prior = (n_rows * shares @ truth + 0.5) / (n_rows + n_classes / 2)
        # Smooth the labels as if one more row had a random label. Otherwise a member that makes no
        # errors would be calibrated to probabilities of 0 and 1.
        truth = (n_rows * truth + prior) / (n_rows + 1)
        terms = np.stack([logits / spread, np.broadcast_to(np.log(prior), logits.shape)])

        def loss(factors: Floats) -> tuple[float, Floats]:
            logs = log_softmax(np.tensordot(factors, terms, 1), axis=1)
            gradient = (terms * (np.exp(logs) - truth)).sum(axis=2) @ shares
            return -float((truth * logs).sum(axis=1) @ shares), gradient

        bounds = [constants.SHARPNESS_BOUNDS, constants.PRIOR_FACTOR_BOUNDS]
        optimum = minimize(loss, [1.0, 0.0], jac=True, bounds=bounds)
        return cls(probable, float(optimum.x[0] / spread), optimum.x[1] * np.log(prior))

    def __call__(self, predictions: Floats) -> Floats:
        return softmax(self.sharpness * _logits(predictions, self.probable) + self.offsets, axis=1)


def _logits(predictions: Floats, probable: bool) -> Floats:
    if not probable:
        return predictions
    return np.log(np.maximum(predictions, 0) + constants.PROBABILITY_FLOOR)
