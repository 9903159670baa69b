"""Stacks that follow their data, and serve their metric."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import get_scorer

from antlearn import AntStackingClassifier, AntStackingRegressor
from problems import additive

QUICK = {"n_ants": 3, "max_iter": 1, "cv": 3, "random_state": 0}


def test_a_stack_follows_a_line_along_a_skewed_column():
    X, noise = np.split(np.random.default_rng(0).normal(size=(10_500, 5)), [4], axis=1)
    X[:, 0] = np.exp(1.5 * X[:, 0])
    y = 3 * X[:, 0] + X[:, 1] + noise[:, 0]
    assert AntStackingRegressor(**QUICK).fit(X[:500], y[:500]).score(X[500:], y[500:]) > 0.99


@pytest.mark.parametrize(("scoring", "least"), [("balanced_accuracy", 0.72), ("f1", 0.27)])
def test_a_metric_of_labels_moves_the_threshold_and_not_the_probabilities(scoring, least):
    random = np.random.default_rng(0)
    y = random.random(12_000) < 0.05
    X, pool = random.normal(size=(12_000, 2)) + y[:, None], [("line", LogisticRegression())]
    model = AntStackingClassifier(pool, scoring=scoring, **QUICK).fit(X[:2000], y[:2000])
    assert least < get_scorer(scoring)(model, X[2000:], y[2000:]) < model.estimated_interval_[1]
    said = model.predict_proba(X)[:, 1]
    assert said.mean() == pytest.approx(0.05, abs=0.01)
    assert_array_equal(model.predict(X), said > model.threshold_)


@pytest.mark.parametrize("scoring", ["neg_mean_poisson_deviance", "neg_mean_squared_log_error"])
def test_a_metric_that_needs_positive_predictions_gets_them(scoring):
    X = additive()[0]
    model = AntStackingRegressor([("line", LinearRegression())], scoring=scoring, **QUICK)
    assert model.fit(X, np.exp(2 * X[:, 0])).predict(X).min() > 0
    assert np.isfinite(model.estimated_score_)


def test_r2_is_of_all_folds_as_one():
    X, pool = additive(100, 5)[0], [("ridge", Ridge(30)), ("mean", DummyRegressor())]
    model = AntStackingRegressor(pool, scoring="r2", max_estimators=1, **QUICK)
    model.fit(X, 0.5 * X[:, 0] + np.random.default_rng(1).normal(size=100))
    assert model.best_score_ == pytest.approx(max(model.member_scores_.values()))
