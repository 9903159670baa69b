"""Probabilities for a model that gives only margins."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from scipy.special import softmax

from antlearn._data.task import LEAST_SCALE
from antlearn._prediction.folds import FoldPredictions
from antlearn._types import Array, Floats, Indices

if TYPE_CHECKING:
    from antlearn._targets.classification.task import Classification

#: The margin of a class that a model was not fitted on.
_UNSEEN = -3.0
#: How firmly the scale is held to 1, and the factors on the log class shares and on positive
#: margins to 0, in rows. Those two say nothing where the classes are even, or only two.
_PULL = np.array([0.02, 0.5, 0.5])
#: The share of a probability that comes straight from the margins, so that their order survives.
_TIE_BREAK = 1e-4


@dataclass(frozen=True)
class MarginCalibration:
    """Probabilities in proportion to ``exp(scale * margins + bonus * max(margins, 0) + offsets)``.

    The offsets are a multiple of the log class shares. With only three numbers to fit, a few dozen
    rows are enough for any number of classes. For two classes this is Platt's method.
    """

    scale: float
    offsets: Floats
    #: Mostly negative: the scale that rules out distant classes is too steep between the two best.
    bonus: float = 0.0
    #: What a model of two classes must add to its decision values, before they are margins here.
    shift: float = 0.0

    @classmethod
    def fit(cls, margins: Floats, codes: Indices, weights: Floats, *, with_bonus: bool) -> Self:
        """Learn from margins of rows that the model was not fitted on, by Newton's method."""
        n_rows, n_classes = margins.shape
        weights = weights / weights.mean()
        shares = (np.bincount(codes, weights, n_classes) + 0.5) / (n_rows + n_classes / 2)
        # As if one more row had a random label, so that no errors do not mean certainty.
        truth = (n_rows * (codes[:, None] == np.arange(n_classes)) + shares) / (n_rows + 1)
        log_shares = np.broadcast_to(np.log(shares), margins.shape)
        terms = np.stack([margins, log_shares, with_bonus * np.maximum(margins, 0)])
        factors = start = np.array([1.0, 0.0, 0.0])
        for _ in range(30):
            said = softmax(np.tensordot(factors, terms, 1), axis=1)
            slope = (terms * (said - truth)).sum(axis=2) @ weights + _PULL * (factors - start)
            centred = (terms - (terms * said).sum(axis=2, keepdims=True)).reshape(3, -1)
            curvature = centred * (said * weights[:, None]).ravel() @ centred.T + np.diag(_PULL)
            step = np.linalg.solve(curvature, slope)
            # Far from the optimum, a whole step can overshoot.
            factors = factors - step / max(1.0, np.abs(step).max() / max(factors[0], 0.5))
            if step @ slope < 1e-3:
                break
        if factors[0] <= 0:
            return cls(0.0, np.log(shares))
        return cls(float(factors[0]), factors[1] * np.log(shares), float(factors[2]))

    def centred(self) -> Self:
        """For two classes: the same probabilities, with the likelier class at a positive margin."""
        scale = max(self.scale, LEAST_SCALE)
        return type(self)(scale, np.zeros(2), shift=float(np.diff(self.offsets)[0] / (2 * scale)))

    def __call__(self, margins: Floats, predicted: Indices) -> Floats:
        """The largest probability of a row is that of its `predicted` class."""
        logits = self.scale * margins + self.bonus * np.maximum(margins, 0) + self.offsets
        said = softmax(logits, axis=1)
        is_predicted = predicted[:, None] == np.arange(margins.shape[1])
        # Classes that would beat the predicted one share their probability evenly with it.
        is_tied = said >= said[is_predicted][:, None]
        even = (said * is_tied).sum(axis=1, keepdims=True) / is_tied.sum(axis=1, keepdims=True)
        nudge = (softmax(np.arcsinh(margins), axis=1) + is_predicted) / 2
        return np.asarray((1 - _TIE_BREAK) * np.where(is_tied, even, said) + _TIE_BREAK * nudge)


@dataclass(frozen=True)
class Calibrator:
    """Calibrates held-out folds, whose models may each know only some of the classes."""

    task: "Classification"
    #: For each row of the table: its label, and how much it counts.
    y: Array
    weights: Floats
    #: Whether the likelier of two classes takes the place of the one that the model predicts.
    decides: bool = False

    def fit(self, folds: Sequence[FoldPredictions], *, may_bend: bool = True) -> MarginCalibration:
        rows = np.concatenate([fold.rows for fold in folds])
        margins = np.concatenate([self._margins(fold) for fold in folds])
        codes, weights = self.task.strata(self.y[rows]), self.weights[rows]
        with_bonus = may_bend and self.task.n_strata > 2
        return MarginCalibration.fit(margins, codes, weights, with_bonus=with_bonus)

    def calibrated(self, fold: FoldPredictions, by: Sequence[FoldPredictions]) -> FoldPredictions:
        """The fold with probabilities, by a calibration that the folds in `by` have fitted."""
        predicted, margins = self.task.strata(fold.outputs["predict"]), self._margins(fold)
        found, shifted = self.fit(by), margins
        if self.decides:
            found = found.centred()
            shifted = margins + np.array([-found.shift, found.shift])
            predicted = shifted.argmax(axis=1)
        outputs = fold.outputs | {
            "predict": self.task.classes[predicted],
            "predict_proba": found(shifted, predicted),
        }
        if len(np.asarray(fold.classes)) < self.task.n_strata:
            outputs["decision_function"] = margins
        return FoldPredictions(fold.rows, self.task.classes, outputs, margins)

    def cross_calibrated(self, folds: Sequence[FoldPredictions]) -> list[FoldPredictions]:
        """Each fold with probabilities, by a calibration that the others have fitted."""
        return [self.calibrated(f, [o for o in folds if o is not f] or [f]) for f in folds]

    def _margins(self, fold: FoldPredictions) -> Floats:
        return self.task.for_all_classes(np.asarray(fold.margins), fold.classes, _UNSEEN)
