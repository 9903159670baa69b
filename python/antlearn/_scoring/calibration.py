"""Learning a `Calibration` of classes from rows that a model never saw."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from antlearn._data.target import Target
from antlearn._prediction.calibration import LEAST_SCALE, Calibration
from antlearn._prediction.folds import FoldPredictions, for_all_classes, other_folds
from antlearn._types import Array, Floats, Indices

#: The margin of a class that a model was not fitted on.
_UNSEEN = -3.0
#: The strength, in rows, of the priors that pull the scale to 1, and the factors on the log class
#: shares and on positive margins to 0. Those two are redundant with even classes, or only two.
_PULL = np.array([0.02, 0.5, 0.5])
#: The share of a probability that comes straight from the margins, so that their order survives.
_TIE_BREAK = 1e-4


def fit_calibration(
    margins: Floats, codes: Indices, weights: Floats, *, with_bonus: bool
) -> Calibration:
    """Learn probabilities from the margins of held-out rows, by Newton's method.

    The offsets are a multiple of the log class shares. With only three numbers to fit, a few dozen
    rows are enough for any number of classes. For two classes this is Platt's method.
    """
    n_rows, n_classes = margins.shape
    weights = weights / weights.mean()
    shares = (np.bincount(codes, weights, n_classes) + 0.5) / (n_rows + n_classes / 2)
    # Smooth the labels as if one more row had a random one, so that no probability reaches 1.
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
        return Calibration(0.0, np.log(shares))
    return Calibration(float(factors[0]), factors[1] * np.log(shares), float(factors[2]))


def as_shift(calibration: Calibration) -> Calibration:
    """Add the `shift` that makes a machine predict the likeliest class, by moving its boundaries.

    With two classes the shift then replaces the offsets, so that a margin of 0 means even odds.
    """
    scale = max(calibration.scale, LEAST_SCALE)
    shifts = calibration.offsets / (2 * scale)
    if len(shifts) > 2:
        return Calibration(scale, calibration.offsets, shift=shifts)
    return Calibration(scale, np.zeros(2), shift=float(shifts[1] - shifts[0]))


def agreeing_probabilities(calibration: Calibration, margins: Floats, predicted: Indices) -> Floats:
    """Return probabilities whose largest, in each row, is that of its `predicted` class."""
    said = calibration.probabilities(margins)
    is_predicted = predicted[:, None] == np.arange(margins.shape[1])
    # Classes that would beat the predicted one share their probability evenly with it.
    is_tied = said >= said[is_predicted][:, None]
    even = (said * is_tied).sum(axis=1, keepdims=True) / is_tied.sum(axis=1, keepdims=True)
    nudge = (softmax(np.arcsinh(margins), axis=1) + is_predicted) / 2
    return np.asarray((1 - _TIE_BREAK) * np.where(is_tied, even, said) + _TIE_BREAK * nudge)


@dataclass(frozen=True)
class Calibrator:
    """Calibrates held-out folds, whose models may each know only some of the classes."""

    classes: Array
    #: The label and the weight of each row of the whole table.
    y: Array
    weights: Floats
    #: Whether the likeliest class replaces the class that the model predicts.
    decides: bool = False

    def fit(self, folds: Sequence[FoldPredictions], *, may_bend: bool = True) -> Calibration:
        rows = np.concatenate([fold.rows for fold in folds])
        margins = np.concatenate([self._margins(fold) for fold in folds])
        codes, weights = self.classes.searchsorted(self.y[rows]), self.weights[rows]
        with_bonus = may_bend and not self.decides and len(self.classes) > 2
        return fit_calibration(margins, codes, weights, with_bonus=with_bonus)

    def calibrated(self, fold: FoldPredictions, by: Sequence[FoldPredictions]) -> FoldPredictions:
        """Return the fold with probabilities, calibrated on the folds in `by`."""
        predicted, margins = self.classes.searchsorted(fold.outputs["predict"]), self._margins(fold)
        found, shifted = self.fit(by), margins
        if self.decides:
            found = as_shift(found)
            if len(self.classes) == 2:
                shifted = margins + np.array([-found.shift, found.shift])
            predicted = found.margins(shifted).argmax(axis=1)
        outputs = fold.outputs | {
            "predict": self.classes[predicted],
            "predict_proba": agreeing_probabilities(found, shifted, predicted),
        }
        if len(np.asarray(fold.classes)) < len(self.classes):
            outputs["decision_function"] = margins
        return FoldPredictions(fold.rows, self.classes, outputs, margins)

    def cross_calibrated(self, folds: Sequence[FoldPredictions]) -> list[FoldPredictions]:
        """Return each fold with probabilities, calibrated on the other folds."""
        return [self.calibrated(fold, other_folds(folds, at)) for at, fold in enumerate(folds)]

    def _margins(self, fold: FoldPredictions) -> Floats:
        return for_all_classes(np.asarray(fold.margins), fold.classes, self.classes, _UNSEEN)


def calibrate_member(predictions: Floats, target: Target, floor: float) -> Calibration:
    """Put a stack member's out-of-fold probabilities or decision values on the common scale.

    A member whose predictions carry no information gets a scale of 0, and then predicts the shares
    of the classes. `floor` is added to a probability before its logarithm is taken.
    """
    is_probable = predictions.min() >= 0 and np.allclose(predictions.sum(axis=1), 1, atol=1e-4)
    plain = Calibration(floor=floor if is_probable else None)
    margins = plain.margins(predictions)
    spread = float(margins.std(axis=1).mean()) or 1.0
    weights = target.weights_or_ones(np.arange(len(margins)))
    found = fit_calibration(margins / spread, target.strata, weights, with_bonus=False)
    return replace(plain, scale=found.scale / spread, offsets=found.offsets)
