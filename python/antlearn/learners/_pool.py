"""The ten learners of ACO-Stacking (Chen and Wong 2011)."""

from typing import Self

import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from antlearn._data.encoder import TableEncoder
from antlearn._types import Estimator, Floats, Table
from antlearn.learners._c45 import C45Classifier
from antlearn.learners._kstar import KStarClassifier
from antlearn.learners._logistic import Logistic
from antlearn.learners._naive_bayes import NaiveBayes
from antlearn.learners._one_r import OneRClassifier
from antlearn.learners._part import PARTClassifier


def classic_pool() -> list[tuple[str, Estimator]]:
    """Give the ten learners of the ACO-Stacking paper, unfitted.

    Each accepts float arrays, and also frames with nominal columns and missing values. So the list
    serves both as the members of a stack and as its meta-learners.

    Returns
    -------
    list of (str, estimator)
        In the order of the paper.

    Examples
    --------
    >>> from antlearn.learners import classic_pool
    >>> print(*dict(classic_pool()))
    naive_bayes logistic ib1 ibk kstar one_r part zero_r decision_stump c45
    """
    stump = DecisionTreeClassifier(criterion="entropy", max_depth=1, random_state=0)
    return [
        ("naive_bayes", NaiveBayes()),
        ("logistic", make_pipeline(TableEncoder(), Logistic())),
        ("ib1", _neighbours(1)),
        ("ibk", _neighbours(5)),
        ("kstar", KStarClassifier()),
        ("one_r", OneRClassifier()),
        ("part", PARTClassifier()),
        ("zero_r", DummyClassifier()),
        ("decision_stump", make_pipeline(TableEncoder(), stump)),
        ("c45", C45Classifier()),
    ]


def _neighbours(k: int) -> Estimator:
    # A ball tree, because brute force breaks ties in distance differently on more threads.
    return make_pipeline(RangeEncoder(), KNeighborsClassifier(k, algorithm="ball_tree"))


class RangeEncoder(TableEncoder):
    """Scale each numeric column to a range of 1, and put any two categories at distance 1."""

    def fit(self, X: Table, y: object = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Table, y: object = None) -> Floats:
        encoded = super().fit_transform(X)
        spans = np.ptp(encoded, axis=0)
        # A constant column gets the factor 0. One-hot columns get sqrt(1/2), because two categories
        # differ in two of them.
        self.factors_ = np.divide(1, spans, out=np.zeros_like(spans), where=spans > 1e-9)
        if self.categories_:
            self.factors_[np.isin(self.sources_, list(self.categories_))] = np.sqrt(0.5)
        return self._rescale(encoded)

    def transform(self, X: Table) -> Floats:
        return self._rescale(super().transform(X))

    def _rescale(self, encoded: Floats) -> Floats:
        rescaled: Floats = np.multiply(encoded, self.factors_, order="C")
        return rescaled
