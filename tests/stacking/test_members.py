"""The panel's families as members, averages over folds, and stacks that serve their metric."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import get_scorer

from antlearn import AntStackingClassifier, AntStackingRegressor, load_model, save_model
from antlearn._stacking import base, member_fits
from antlearn._stacking.pool import default_pool
from problems import additive, untidy

QUICK = {"n_ants": 3, "max_iter": 1, "cv": 3, "random_state": 0}


@pytest.fixture
def only(monkeypatch):
    """Cuts the default pool down to some of its members."""

    def only(*names):
        def pool(*given):
            return [each for each in default_pool(*given) if each.name in names]

        monkeypatch.setattr(base, "default_pool", pool)

    return only


@pytest.mark.parametrize(
    ("kind", "task", "name", "least"),
    [
        (AntStackingClassifier, "three classes", "trees", 0.6),
        (AntStackingClassifier, "two classes", "kernel_wide", 0.8),
        (AntStackingRegressor, "prices", "line_log", 0.5),
    ],
)
def test_a_family_takes_a_raw_frame_and_is_saved(only, kind, task, name, least, tmp_path):
    only(name)
    model, (X, y) = kind(**QUICK).fit(*untidy(task)), untidy(task, 1000, seed=1)
    assert model.score(X, y) > least
    save_model(model, tmp_path)
    assert_array_equal(load_model(tmp_path).predict(X), model.predict(X))


def test_a_stack_follows_a_line_along_a_skewed_column():
    X, noise = np.split(np.random.default_rng(0).normal(size=(10_500, 5)), [4], axis=1)
    X[:, 0] = np.exp(1.5 * X[:, 0])
    y = 3 * X[:, 0] + X[:, 1] + noise[:, 0]
    assert AntStackingRegressor(**QUICK).fit(X[:500], y[:500]).score(X[500:], y[500:]) > 0.99


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_network_is_the_mean_of_its_folds_fits_even_after_a_resume(only, tmp_path):
    only("network")
    (X, y), model = additive(), AntStackingClassifier(checkpoint=tmp_path / "search", **QUICK)
    member = model.fit(X, y).named_estimators_["network"]
    assert len(member.estimators_) == 3
    mean = np.mean([each.predict_proba(X) for each in member.estimators_], axis=0)
    assert_allclose(member.predict_proba(X), mean)
    assert clone(member).fit(X, y).score(X, y) > 0.9
    save_model(clone(model).fit(X, y), tmp_path)
    assert_array_equal(load_model(tmp_path).predict_proba(X), model.predict_proba(X))


def test_on_a_large_table_a_cheap_member_is_judged_on_more_rows(only, monkeypatch):
    only("line", "lda")
    sizes, fit = {}, member_fits._fit

    def counted(X, target, job):
        sizes.setdefault(job.traits.tags[1], len(job.train))
        return fit(X, target, job)

    monkeypatch.setattr(member_fits, "_fit", counted)
    AntStackingClassifier(max_samples=150, **QUICK).fit(*additive(900))
    assert sizes["line"] >= 2.5 * sizes["lda"]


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
