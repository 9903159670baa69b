"""A fold or a sample may have few rows of a class, or none."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer, roc_auc_score
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB

from antlearn import AntStackingClassifier, AntSVC
from searches import Maker


def rare(n_rows, n_positives, seed=0):
    """The positives come first, and differ in column 0."""
    y = (np.arange(n_rows) < n_positives).astype(int)
    X = np.random.default_rng(seed).normal(size=(n_rows, 5))
    X[:, 0] += 3 * y
    return X, y


@pytest.mark.parametrize("kind", ["svc", "selector", "stack"])
@pytest.mark.parametrize("strategy", ["robust", "classic"])
@pytest.mark.parametrize(
    "scoring", ["roc_auc", make_scorer(roc_auc_score, response_method="predict")], ids=str
)
def test_a_fold_without_positives_does_not_end_a_fit_by_auc(kind, strategy, scoring):
    X, y = rare(120, 24)
    order = np.r_[np.random.default_rng(0).permutation(90), 90:120]
    model = Maker(kind, strategy)(scoring=scoring, cv=KFold(4)).fit(X[order], y[order])
    assert getattr(model, "estimated_score_", model.best_score_) > 0.8


def test_the_sample_of_a_stack_keeps_a_rare_class_and_its_probabilities_stay_true():
    pool = [("logistic", LogisticRegression()), ("bayes", GaussianNB())]
    model = AntStackingClassifier(pool, max_samples=2000, max_iter=2, random_state=0)
    X, y = rare(10_000, 50)
    assert not np.isnan(model.fit(X, y).oof_probabilities_[y == 1]).any()
    assert model.predict_proba(rare(20_000, 100, 1)[0])[:, 1].mean() == pytest.approx(0.005, 0.2)


def test_a_substitute_is_found_for_a_class_of_one_row_in_300():
    X, y = rare(12_000, 40)
    X[:, 1] = np.exp(X[:, 0] + 0.05 * X[:, 1])
    model = AntSVC(scoring="roc_auc", max_features=1, max_samples=400, max_iter=2, random_state=0)
    assert model.fit(X, y).substitutes_ in ({"x0": ["x1"]}, {"x1": ["x0"]})
