"""Meta-learners that average their members. With one weight per member, they hardly overfit."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from antlearn._stacking import constants
from antlearn._stacking.shortlist import ErrorProducts, error_scales, least_error_weights
from antlearn._types import Array, Floats


class Blend(BaseEstimator):
    """The weighted mean of the members' predictions.

    Parameters
    ----------
    weighted : bool, default=False
        Whether to fit non-negative weights that sum to 1, by least squares. If False, all members
        have the same weight.
    robust : bool, default=False
        Whether to spread fitted weights over more members when there are few rows, and to sharpen
        an average of probabilities, which is less confident than it should be.

    Attributes
    ----------
    weights_ : ndarray of shape (n_members,)
    """

    def __init__(self, *, weighted: bool = False, robust: bool = False) -> None:
        self.weighted = weighted
        self.robust = robust

    def fit(self, X: Floats, y: Array, sample_weight: Floats | None = None) -> Self:
        return self._fit_weights(X, y[:, None].astype(float), sample_weight)

    def _fit_weights(
        self, X: Floats, truth: Floats, sample_weight: Floats | None, scales: Floats | float = 1.0
    ) -> Self:
        n_rows, width = truth.shape
        n_members = X.shape[1] // width
        self.weights_ = np.full(n_members, 1 / n_members)
        if self.weighted and n_members > 1:
            errors = X.reshape(n_rows, n_members, width) - truth[:, None]
            if sample_weight is not None:
                errors *= np.sqrt(sample_weight)[:, None, None]
            if self.robust:
                products = ErrorProducts(errors.swapaxes(0, 1) * scales)
                self.weights_ = products.weights(range(n_members))
                return self
            errors = errors.transpose(0, 2, 1).reshape(-1, n_members)
            self.weights_ = least_error_weights(errors / (np.linalg.norm(errors) or 1.0))
        return self

    def _weighted_mean(self, X: Floats) -> Floats:
        return self.weights_ @ np.reshape(X, (len(X), len(self.weights_), -1))


class BlendClassifier(ClassifierMixin, Blend):
    """A `Blend` of probabilities. X has one column for each of `classes`, member after member."""

    def __init__(self, classes: Array, *, weighted: bool = False, robust: bool = False) -> None:
        super().__init__(weighted=weighted, robust=robust)
        self.classes = classes

    def fit(self, X: Floats, y: Array, sample_weight: Floats | None = None) -> Self:
        self.classes_, truth = self.classes, (y[:, None] == self.classes).astype(float)
        mean = np.reshape(X, (len(X), -1, len(self.classes))).mean(axis=1)
        self._fit_weights(X, truth, sample_weight, error_scales(mean) if self.robust else 1.0)
        self.power_ = 1.0
        if self.robust and len(self.weights_) > 1:
            weights = np.ones(len(y)) if sample_weight is None else sample_weight
            self.power_ = _best_power(self._weighted_mean(X), truth, weights / weights.mean())
        return self

    def predict_proba(self, X: Floats) -> Floats:
        powers = self._weighted_mean(X) ** self.power_
        return np.asarray(powers / powers.sum(axis=1, keepdims=True))

    def predict(self, X: Floats) -> Array:
        return np.asarray(self.classes_[self._weighted_mean(X).argmax(axis=1)])


class BlendRegressor(RegressorMixin, Blend):
    """A `Blend` of predictions. It predicts at least `least`, for a metric that needs that."""

    def __init__(
        self, *, weighted: bool = False, robust: bool = False, least: float = -np.inf
    ) -> None:
        super().__init__(weighted=weighted, robust=robust)
        self.least = least

    def predict(self, X: Floats) -> Floats:
        return np.maximum(self._weighted_mean(X)[:, 0], self.least)


def _best_power(probabilities: Floats, truth: Floats, weights: Floats) -> float:
    """Return the power of the probabilities that gives the least log loss, by Newton's method."""
    logs, power = np.log(np.maximum(probabilities, 1e-12)), 1.0
    own = (logs * truth).sum(axis=1)
    for _ in range(3):
        said = np.exp(power * logs)
        weighted = said / said.sum(axis=1, keepdims=True) * logs
        mean = weighted.sum(axis=1)
        slope = (mean - own) @ weights + constants.POWER_PULL * (power - 1)
        curvature = ((weighted * logs).sum(axis=1) - mean**2) @ weights + constants.POWER_PULL
        power = float(np.clip(power - slope / curvature, 0.5, 2))
    return power
