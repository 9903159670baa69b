"""Meta-learners that average their members. With one weight per member, they hardly overfit."""

from typing import Self

import numpy as np
from scipy.optimize import nnls
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from antlearn._data.types import Array, Floats


class Blend(BaseEstimator):
    """The weighted mean of the members' predictions.

    Parameters
    ----------
    weighted : bool, default=False
        Whether to fit non-negative weights that sum to 1, by least squares. If False, all members
        have the same weight.

    Attributes
    ----------
    weights_ : ndarray of shape (n_members,)
    """

    def __init__(self, *, weighted: bool = False) -> None:
        self.weighted = weighted

    def fit(self, X: Floats, y: Array, sample_weight: Floats | None = None) -> Self:
        return self._fit_weights(X, y[:, None].astype(float), sample_weight)

    def _fit_weights(self, X: Floats, truth: Floats, sample_weight: Floats | None) -> Self:
        n_rows, width = truth.shape
        n_members = X.shape[1] // width
        self.weights_ = np.full(n_members, 1 / n_members)
        if self.weighted and n_members > 1:
            errors = X.reshape(n_rows, n_members, width) - truth[:, None]
            if sample_weight is not None:
                errors *= np.sqrt(sample_weight)[:, None, None]
            errors = errors.transpose(0, 2, 1).reshape(-1, n_members)
            # We want the non-negative weights that sum to 1 and have the least squared error.
            # Non-negative least squares, with one more equation that asks for a sum of 1, gives a
            # multiple of exactly those weights.
            system = np.vstack([errors / (np.linalg.norm(errors) or 1.0), np.ones(n_members)])
            weights = nnls(system, np.eye(1, len(system), len(system) - 1)[0])[0]
            self.weights_ = weights / weights.sum()
        return self

    def _weighted_mean(self, X: Floats) -> Floats:
        return self.weights_ @ np.reshape(X, (len(X), len(self.weights_), -1))


class BlendClassifier(ClassifierMixin, Blend):
    """A `Blend` of probabilities. X has one column for each of `classes`, member after member."""

    def __init__(self, classes: Array, *, weighted: bool = False) -> None:
        self.classes = classes
        self.weighted = weighted

    def fit(self, X: Floats, y: Array, sample_weight: Floats | None = None) -> Self:
        self.classes_ = self.classes
        return self._fit_weights(X, (y[:, None] == self.classes).astype(float), sample_weight)

    def predict_proba(self, X: Floats) -> Floats:
        return self._weighted_mean(X)

    def predict(self, X: Floats) -> Array:
        return np.asarray(self.classes_[self._weighted_mean(X).argmax(axis=1)])


class BlendRegressor(RegressorMixin, Blend):
    """A `Blend` of predictions."""

    def predict(self, X: Floats) -> Floats:
        return self._weighted_mean(X)[:, 0]
