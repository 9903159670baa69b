"""The preprocessing that gives the default pool its variety: other distances, and fewer columns."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from antlearn._data.samples import sample_rows, stream
from antlearn._data.target import check_target
from antlearn._selection import constants
from antlearn._selection.encoded import EncodedTable
from antlearn._selection.evidence import SubsetEvidence
from antlearn._selection.heuristics import Heuristic, Prior
from antlearn._selection.items import Items
from antlearn._selection.ranker import EvidenceRanker
from antlearn._targets.classification.task import Classification
from antlearn._targets.regression.task import Regression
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


class ColumnChooser(TransformerMixin, BaseEstimator):
    """Keeps the few standardised columns of the best subset that robust selection starts from."""

    def __init__(self, *, classify: bool, random_state: Any = None) -> None:
        self.classify = classify
        self.random_state = random_state

    def fit(self, X: Floats, y: Array) -> Self:
        kind = Classification if self.classify else Regression
        target, seed = check_target(len(X), y, kind).without_outliers(), self.random_state or 0
        bounds: dict[str, Any] = {"min_features": 1, "max_features": None}
        items = Items(X.shape[1], None, feature_groups=None, keep=None, **bounds)
        table = EncodedTable(np.asfortranarray(X, dtype=float), items.partition)
        rows = sample_rows(np.arange(len(X)), target, constants.EVIDENCE_ROWS, stream(seed, "rows"))
        belief = Heuristic("auto", X, target, items, 1, lambda: table)(rows)
        evidence = SubsetEvidence.of_sample(table, target, rows, seed)
        ranker = EvidenceRanker(evidence, items, Prior(belief, items, ~table.is_original))
        self.columns_ = np.array(ranker.best_first(ranker.starts())[0])
        return self

    def transform(self, X: Floats) -> Floats:
        return np.asarray(X)[:, self.columns_]
