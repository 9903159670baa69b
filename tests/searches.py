"""Quick versions of the estimators, for the tests that they all share."""

import threading
import time
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.naive_bayes import GaussianNB

from antlearn import (
    AntFeatureSelector,
    AntPanelClassifier,
    AntPanelRegressor,
    AntPanelSurvival,
    AntStackingClassifier,
    AntStackingRegressor,
    AntSVC,
    AntSVR,
)
from problems import additive, survival_array

#: Those that fit the user's own estimator.
WRAPPERS = ["selector", "stack", "regressor"]
KINDS = ["svc", "svr", *WRAPPERS]
#: They have only the robust strategy.
PANELS = {
    "panel": AntPanelClassifier,
    "panel-regressor": AntPanelRegressor,
    "survival": AntPanelSurvival,
}
ROBUST = [(kind, "robust") for kind in (*KINDS, *PANELS)]
EVERY = [*ROBUST, *((kind, "classic") for kind in KINDS)]
#: The native SVM, a wrapped estimator, a panel and a stack, and the two classic searches.
PATHS = [
    *((kind, "robust") for kind in ("svc", "selector", "panel", "stack")),
    *((kind, "classic") for kind in ("selector", "stack")),
]
#: Classes, numbers and times to an event.
TASKS = [(kind, "robust") for kind in ("svc", "svr", "survival", "stack", "regressor")]
#: Called as ``hook(model, X, y, sample_weight)`` before each fit of a `Plain` in this process.
HOOKS = []
_OUTCOMES = {}


class Plain(BaseEstimator):
    """A ridge regression on the first `width` columns, far quicker than scikit-learn's."""

    def __init__(self, width=None, penalty=1.0, delay=0.0):
        self.width = width
        self.penalty = penalty
        self.delay = delay

    def _design(self, X):
        X = np.asarray(X, dtype=float)[:, : self.width]
        return np.column_stack([X, np.ones(len(X))])

    def _solve(self, X, y, targets, sample_weight):
        for hook in HOOKS:
            hook(self, X, y, sample_weight)
        time.sleep(self.delay)
        X = self._design(X)
        weighted = X.T if sample_weight is None else X.T * sample_weight
        gram = weighted @ X + self.penalty * np.eye(X.shape[1])
        self.slopes_ = np.linalg.solve(gram, weighted @ targets)
        return self


class PlainClassifier(ClassifierMixin, Plain):
    def fit(self, X, y, sample_weight=None):
        self.classes_ = np.unique(y)
        return self._solve(X, y, 2.0 * (y[:, None] == self.classes_) - 1, sample_weight)

    def decision_function(self, X):
        values = self._design(X) @ self.slopes_
        return values[:, 1] if len(self.classes_) == 2 else values

    def predict(self, X):
        return self.classes_[(self._design(X) @ self.slopes_).argmax(axis=1)]


class Unpicklable(PlainClassifier):
    """Raises an error that a worker cannot send back."""

    def fit(self, X, y):
        if X.shape[1] == 3:
            raise ArithmeticError("three columns", threading.Lock())
        return super().fit(X, y)


class PlainRegressor(RegressorMixin, Plain):
    def fit(self, X, y, sample_weight=None):
        return self._solve(X, y, y, sample_weight)

    def predict(self, X):
        return self._design(X) @ self.slopes_


@dataclass(frozen=True)
class Maker:
    kind: str
    strategy: str

    def __call__(self, delay=0.0, **options):
        quick = {"strategy": self.strategy, "n_ants": 5, "max_iter": 3, "cv": 3, "random_state": 0}
        options = quick | options
        if self.kind in PANELS:
            del options["strategy"]
            return PANELS[self.kind](**options)
        if self.kind in ("svc", "svr"):
            return (AntSVC if self.kind == "svc" else AntSVR)(**options)
        if self.kind == "selector":
            return AntFeatureSelector(PlainClassifier(delay=delay), {"penalty": [1, 9]}, **options)
        plain = PlainClassifier if self.kind == "stack" else PlainRegressor
        pool = [(f"first {width}", plain(width, delay=delay)) for width in range(1, 9)]
        if self.kind == "regressor":
            return AntStackingRegressor(pool, **options)
        metas = [("bayes", GaussianNB())] if self.strategy == "classic" else None
        return AntStackingClassifier(pool, metas, **options)

    def data(self, n_rows=90, seed=0):
        X, y = additive(n_rows, 8, seed)
        if self.kind == "survival":
            luck = np.random.default_rng(seed + 1).exponential(size=n_rows)
            times = luck * np.exp(-3 * (X[:, 1] + X[:, 4]))
            return X, survival_array(times < 20, times.clip(max=20))
        return X, X[:, 1] + X[:, 4] if self.kind.endswith(("svr", "regressor")) else y

    def usual_outcome(self):
        """That of a fit with no further options. Many tests compare with it, and share one fit."""
        if self not in _OUTCOMES:
            X, y = self.data()
            _OUTCOMES[self] = outcome(self().fit(X, y), X)
        return _OUTCOMES[self]


def outcome(model, X):
    """All that a user could compare between two fits."""
    return {
        "history": model.history_,
        "best_score": model.best_score_,
        "estimate": getattr(model, "estimated_score_", None),
        "interval": getattr(model, "estimated_interval_", None),
        "held out": [getattr(model, f"oof_{of}_", None) for of in ("predictions", "probabilities")],
        "trails": model.trails_["items"],
        "predictions": getattr(model, "decision_function", model.predict)(X),
    }


def on_columns_b_and_d(estimator):
    """The estimator as a selector delivers it, fitted on two of the columns a, b, c and d."""
    X = pd.DataFrame(np.random.default_rng(0).integers(3, size=(40, 4)), columns=list("abcd"))
    options = {"keep": ["b", "d"], "max_features": 2, "n_ants": 1, "max_iter": 1, "heuristic": None}
    options |= {"strategy": "classic", "cv": [(range(30), range(30, 40))], "error_score": "raise"}
    return AntFeatureSelector(estimator, **options).fit(X, np.arange(40) % 2).estimator_
