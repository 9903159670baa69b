"""Searching by another scorer than accuracy."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import (
    balanced_accuracy_score,
    get_scorer,
    log_loss,
    make_scorer,
    mean_squared_error,
)

from antlearn import AntFeatureSelector, AntStackingClassifier, AntSVC
from problems import additive

QUICK = {"n_ants": 4, "max_iter": 2, "cv": 3, "random_state": 0}


def rare(n_rows, seed):
    y = (np.arange(n_rows) % 25 == 0).astype(int)
    return np.random.default_rng(seed).normal(size=(n_rows, 5)) + 1.3 * np.outer(
        y, [1, 1, 0, 0, 0]
    ), y


@pytest.mark.parametrize(
    ("scoring", "least"),
    [("balanced_accuracy", 0.77), ("f1", 0.3), ("matthews_corrcoef", 0.28), ("roc_auc", 0.87)],
)
def test_a_rare_class_is_not_given_up(scoring, least):
    model = AntSVC(scoring=scoring, **QUICK).fit(*rare(750, 0))
    assert get_scorer(scoring)(model, *rare(10_000, 1)) > least


def test_the_user_s_class_weights_stand():
    model = AntSVC(scoring="balanced_accuracy", class_weight={0: 1, 1: 1}, **QUICK)
    X, y = rare(500, 0)
    assert balanced_accuracy_score(y, model.fit(X, y).predict(X)) < 0.7


@pytest.mark.parametrize("strategy", ["robust", "classic"])
@pytest.mark.parametrize(
    "model",
    [
        AntSVC(),
        AntFeatureSelector(LogisticRegression()),
        AntStackingClassifier(*[[("logistic", LogisticRegression())]] * 2),
    ],
)
def test_f1_works_with_text_labels(model, strategy):
    X, y = additive()
    model.set_params(scoring="f1", pos_label="ill", strategy=strategy, **QUICK)
    assert 0.7 < model.fit(X, np.array(["well", "ill"])[y]).best_score_ <= 1


@pytest.mark.parametrize("engine", ["native", "sklearn"])
@pytest.mark.parametrize(
    "scoring",
    [
        "neg_log_loss",
        make_scorer(log_loss, greater_is_better=False, response_method="predict_proba"),
    ],
)
def test_an_svc_can_be_searched_by_its_probabilities(engine, scoring):
    X, y = additive(150, 5)
    y[::10] ^= 1
    model = AntSVC(scoring=scoring, engine=engine, **QUICK).fit(X, y)
    assert model.support_[[1, 4]].all()
    assert -0.55 < model.estimated_score_ < -0.3


def test_log_loss_copes_with_a_class_that_some_folds_lack():
    X, y = additive()
    y[:3] = 2
    model = AntFeatureSelector(LogisticRegression(), scoring="neg_log_loss", random_state=0)
    assert -0.6 < model.fit(X, y).estimated_score_ < 0


def error(model, X, y):
    return mean_squared_error(y, model.predict(X))


@pytest.mark.parametrize(
    "scoring",
    [
        lambda *arguments: -error(*arguments),
        lambda *arguments: 1000 - 1e9 * error(*arguments),
        # It looks inside the model, so its range cannot be found beforehand.
        lambda model, *rows: 7 - error(model, *rows) + 0 * model.intercept_,
    ],
)
def test_a_scorer_of_any_scale_and_sign_chooses_the_same_columns(scoring):
    random = np.random.default_rng(0)
    X = random.normal(size=(200, 8))
    y = (X[:, :5].sum(axis=1) + random.normal(0, 0.1, 200)) / 100
    model = AntFeatureSelector(LinearRegression(), scoring=scoring, **QUICK).fit(X, y)
    assert model.get_support(indices=True).tolist() == [0, 1, 2, 3, 4]
