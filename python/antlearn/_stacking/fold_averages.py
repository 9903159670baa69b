"""A member that is the mean of its fits on some folds."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone
from sklearn.model_selection import check_cv

from antlearn._data.inputs import take_rows
from antlearn._data.target import check_target
from antlearn._data.task import Task
from antlearn._targets.classification.task import Classification
from antlearn._targets.kinds import task_of, task_type
from antlearn._targets.regression.task import Regression
from antlearn._types import Array, Estimator, Floats, Table


class FoldAverage(BaseEstimator):
    """The mean of an estimator's fits on several folds. `averaged` makes one from existing fits.

    Attributes
    ----------
    estimators_ : list
        `estimator`, as fitted without each fold.
    """

    def __init__(self, estimator: Estimator) -> None:
        self.estimator = estimator

    def fit(self, X: Table, y: Array) -> Self:
        target = check_target(len(y), y, task_type(self))
        splits = check_cv(5, y, classifier=target.task.classes is not None).split(X, y)
        self.estimators_ = [
            clone(self.estimator).fit(take_rows(X, at), target.y[at]) for at, _ in splits
        ]
        target.task.set_attributes(self)
        return self

    def _mean(self, X: Table) -> Floats:
        return np.asarray(np.mean([task_of(self).expected(m, X) for m in self.estimators_], axis=0))

    def predict(self, X: Table) -> Array:
        return task_of(self).outputs(self._mean(X))["predict"]


class FoldAverageClassifier(ClassifierMixin, FoldAverage):
    def predict_proba(self, X: Table) -> Floats:
        return self._mean(X)


class FoldAverageRegressor(RegressorMixin, FoldAverage):
    pass


_KINDS = {Classification.name: FoldAverageClassifier, Regression.name: FoldAverageRegressor}


def averaged(fitted: list[Estimator], task: Task) -> FoldAverage:
    model = _KINDS[task.name](clone(fitted[0]))
    model.estimators_ = fitted
    task.set_attributes(model)
    return model
