"""scikit-learn's logistic regression, with the settings of WEKA's."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression

from antlearn._types import Array, Floats

#: WEKA's ridge of 1e-8, on scikit-learn's scale. It only keeps the weights finite.
_ALPHA = 2e-8
#: scikit-learn 1.10 replaces C with alpha.
_PENALTY = {"alpha": _ALPHA} if "alpha" in LogisticRegression().get_params() else {"C": 1 / _ALPHA}
#: With more weights than this, the Hessian is too large to form.
_MAX_WEIGHTS_FOR_HESSIAN = 500


class Logistic(ClassifierMixin, BaseEstimator):
    """Logistic regression with next to no penalty, for standardised numbers.

    It uses Newton's method. On nearly separable classes, such as a meta-learner sees, L-BFGS
    takes hundreds of steps or never converges.
    """

    def fit(self, X: Floats, y: Array) -> Self:
        n_weights = X.shape[1] * len(np.unique(y))
        solver = "newton-cholesky" if n_weights <= _MAX_WEIGHTS_FOR_HESSIAN else "newton-cg"
        self.model_ = LogisticRegression(solver=solver, max_iter=1000, **_PENALTY).fit(X, y)
        self.classes_ = self.model_.classes_
        return self

    def predict(self, X: Floats) -> Array:
        return np.asarray(self.model_.predict(X))

    def predict_proba(self, X: Floats) -> Floats:
        return np.asarray(self.model_.predict_proba(X))
