"""Ways to measure the distance between rows, which give the default pool much of its variety."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from antlearn._types import Array, Floats

#: A value is pulled in smoothly, so that it stays within this many interquartile ranges.
_SOFT_LIMIT = 3.0
#: The least share of the covariance that is replaced by a sphere's, so that noise is not blown up.
_LEAST_SHRINKAGE = 0.002


class SoftClipper(TransformerMixin, BaseEstimator):
    """Scales each column by its quartiles, and pulls in its tails. It ends with unit variance."""

    def fit(self, X: Floats, y: object = None) -> Self:
        low, self.centre_, high = np.quantile(X, [0.25, 0.5, 0.75], axis=0)
        spread = np.where(high > low, high - low, np.asarray(X).std(axis=0))
        self.spread_, self.scale_ = np.where(spread > 0, spread, 1.0), 1.0
        self.scale_ = float(np.sqrt(self.transform(X).var(axis=0).mean())) or 1.0
        return self

    def transform(self, X: Floats) -> Floats:
        scaled = (np.asarray(X) - self.centre_) / self.spread_
        return np.asarray(scaled / np.hypot(1, scaled / _SOFT_LIMIT) / self.scale_)


class Whitener(TransformerMixin, BaseEstimator):
    """Removes the correlations, so that a small difference between like columns counts.

    With `within_classes` it removes those inside each class, which also stretches the directions
    that tell the classes apart.
    """

    def __init__(self, *, within_classes: bool = False) -> None:
        self.within_classes = within_classes

    def fit(self, X: Floats, y: Array) -> Self:
        centred = np.array(X, dtype=float)
        self.mean_ = centred.mean(axis=0)
        codes = np.unique(y, return_inverse=True)[1] if self.within_classes else np.zeros(len(X))
        for code in np.unique(codes):
            centred[codes == code] -= centred[codes == code].mean(axis=0)
        variances, directions = np.linalg.eigh(centred.T @ centred / len(centred))
        shrinkage = min(_LEAST_SHRINKAGE + centred.shape[1] / len(centred), 1.0)
        variances = (1 - shrinkage) * variances + shrinkage * (variances.mean() or 1.0)
        self.matrix_ = directions / np.sqrt(variances)
        return self

    def transform(self, X: Floats) -> Floats:
        return np.asarray((np.asarray(X) - self.mean_) @ self.matrix_)


class UnitScaler(TransformerMixin, BaseEstimator):
    """Gives the columns a total variance of 1, so that one gamma suits tables of any width."""

    def fit(self, X: Floats, y: object = None) -> Self:
        self.scale_ = float(np.sqrt(np.asarray(X).var(axis=0).sum())) or 1.0
        return self

    def transform(self, X: Floats) -> Floats:
        return np.asarray(X) / self.scale_
