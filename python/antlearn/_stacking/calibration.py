"""Puts members' predictions on one scale, so that they can be averaged."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax

from antlearn._data.target import Target
from antlearn._prediction.calibration import MarginCalibration
from antlearn._stacking import constants
from antlearn._types import Floats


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
    #: Added to each probability. A calibration that was saved without it finds its value here.
    floor: float = 0.01

    @classmethod
    def fit(cls, predictions: Floats, target: Target) -> Self:
        """Learn from out-of-fold predictions."""
        probable = bool(
            predictions.min() >= 0 and np.allclose(predictions.sum(axis=1), 1, atol=1e-4)
        )
        logits = _logits(predictions, probable, floor := constants.PROBABILITY_FLOOR)
        spread = float(logits.std(axis=1).mean()) or 1.0
        weights = np.ones(len(logits)) if target.weights is None else target.weights
        found = MarginCalibration.fit(logits / spread, target.strata, weights, with_bonus=False)
        return cls(probable, found.scale / spread, found.offsets, floor)

    def __call__(self, predictions: Floats) -> Floats:
        logits = _logits(predictions, self.probable, self.floor)
        return softmax(self.sharpness * logits + self.offsets, axis=1)


def _logits(predictions: Floats, probable: bool, floor: float) -> Floats:
    return np.log(np.maximum(predictions, 0) + floor) if probable else predictions
