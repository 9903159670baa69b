"""What the learners share: reading raw tables, and turning probabilities into labels."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from antlearn._data.columns import find_categories, to_codes
from antlearn._data.inputs import check_table
from antlearn._data.target import check_target
from antlearn._targets.classification.task import Classification
from antlearn._types import Array, Floats, Table


class TrainingData(NamedTuple):
    """Training rows as the native learners take them."""

    #: X in Fortran order. A category is coded as its position, and a missing value as NaN.
    codes: Floats
    #: The number of categories of each column, or 0 for a numeric one.
    n_categories: list[int]
    #: The position of each row's label in `classes_`.
    classes: NDArray[np.int64]
    weights: Floats


class Learner(ClassifierMixin, BaseEstimator, ABC):
    """A classifier of tables with nominal (categorical) columns and missing values.

    A stack fits its meta-learners thousands of times on small arrays, where scikit-learn's checks
    would cost more than the fit. So they are skipped for a plain float64 array and integer labels.
    """

    def predict_proba(self, X: Table) -> Floats:
        """Give the probability of each class.

        Parameters
        ----------
        X : array-like or frame of shape (n_samples, n_features)
            The rows. A category that `fit` did not know counts as missing.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            In the order of `classes_`.
        """
        if not hasattr(self, "classes_"):
            check_is_fitted(self, "classes_")
        if not (self._is_float_array(X) and X.shape[1] == self.n_features_in_):
            X = check_table(self, X, reset=False)
        return self._probabilities(_aligned(to_codes(X, self.categories_)))

    def predict(self, X: Table) -> Array:
        """Give the most probable class, or the first of those that tie.

        Parameters
        ----------
        X : array-like or frame of shape (n_samples, n_features)
            The rows. A category that `fit` did not know counts as missing.

        Returns
        -------
        ndarray of shape (n_samples,)
            The labels.
        """
        best = self.predict_proba(X).argmax(axis=1)
        labels: Array = self.classes_[best]
        return labels

    @abstractmethod
    def _probabilities(self, codes: Floats) -> Floats: ...

    def _check_training_data(
        self, X: Table, y: Any, sample_weight: ArrayLike | None = None
    ) -> TrainingData:
        """Check the training rows, and record their columns and classes."""
        # A fit that fails must not leave the old model beside the new columns.
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        if self._is_float_array(X):
            self.n_features_in_: int = X.shape[1]
        else:
            X = check_table(self, X, reset=True)
        n_rows, weights = X.shape[0], None
        integer_labels = type(y) is np.ndarray and y.dtype.kind in "biu" and y.shape == (n_rows,)
        if not integer_labels or sample_weight is not None:
            target = check_target(
                n_rows, y, Classification, sample_weight=sample_weight, for_training=False
            )
            y, weights = target.y, target.weights
        self.categories_ = find_categories(X)
        codes = _aligned(to_codes(X, self.categories_))
        self.classes_: Array = np.unique(y)
        classes = np.searchsorted(self.classes_, y).astype(np.int64, copy=False)
        weights = np.ones(n_rows) if weights is None else weights
        return TrainingData(codes, self._category_counts(), classes, weights)

    def _is_float_array(self, X: Table) -> bool:
        plain = type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2 and X.size > 0
        return plain and not hasattr(self, "feature_names_in_")

    def _category_counts(self) -> list[int]:
        return [len(self.categories_.get(at, ())) for at in range(self.n_features_in_)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = True
        return tags


def _aligned(codes: Floats) -> Floats:
    return np.asfortranarray(codes) if codes.flags.aligned else np.array(codes, order="F")
