"""A fold or a sample may have few rows of a class, or none."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, make_scorer, roc_auc_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

from antlearn import AntFeatureSelector, AntStackingClassifier, AntSVC
from searches import Maker


def rare(n_rows, n_positives, seed=0, shift=3):
    """The positives come first, and differ in column 0."""
    y = (np.arange(n_rows) < n_positives).astype(int)
    X = np.random.default_rng(seed).normal(size=(n_rows, 5))
    X[:, 0] += shift * y
    return X, y


@pytest.mark.parametrize("kind", ["svc", "selector", "stack"])
@pytest.mark.parametrize("strategy", ["robust", "classic"])
@pytest.mark.parametrize(
    "scoring", ["roc_auc", make_scorer(roc_auc_score, response_method="predict")], ids=str
)
def test_a_fold_without_positives_does_not_end_a_fit_by_auc(kind, strategy, scoring):
    X, y = rare(120, 24)
    order = np.r_[np.random.default_rng(0).permutation(90), 90:120]
    model = Maker(kind, strategy)(scoring=scoring, cv=KFold(4), max_iter=2).fit(X[order], y[order])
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


@pytest.mark.parametrize("options", [{}, {"scoring": "neg_log_loss"}, {"engine": "sklearn"}])
def test_an_svc_ranks_a_rare_class_that_it_hardly_ever_predicts(options):
    (X, y), (new_X, new_y) = rare(400, 24, shift=1.3), rare(5000, 300, 1, shift=1.3)
    fitted = AntSVC(max_features=2, n_ants=3, max_iter=1, random_state=0, **options).fit(X, y)
    for model in (fitted, fitted.narrow(X, y, max_features=1)):
        said = model.predict_proba(new_X)
        assert roc_auc_score(new_y, model.decision_function(new_X)) > 0.76
        assert log_loss(new_y, said) < 0.2
        assert model.score(new_X, new_y) == pytest.approx(0.94, abs=0.01)
        assert np.mean(model.oof_predictions_ == y) == pytest.approx(0.94, abs=0.015)


def test_the_moved_machine_finds_a_clear_rare_class_by_itself():
    model = AntSVC(max_features=1, max_iter=1, random_state=0).fit(*rare(400, 24))
    X, y = rare(5000, 300, 1)
    machine, numbers = model.estimator_, model.preprocessor_.transform(model.transform(X))
    kernel = rbf_kernel(numbers, machine.support_vectors_, gamma=machine.gamma)
    values = kernel @ machine.dual_coef_[0] + machine.intercept_
    np.testing.assert_allclose(model.decision_function(X), values, atol=1e-9)
    assert list(machine.predict(numbers)) == list(model.predict_proba(X).argmax(axis=1))
    assert model.score(X, y) > 0.965


@pytest.mark.filterwarnings("ignore:There is no estimate")
def test_with_no_time_to_move_it_the_machine_is_not_weighted():
    model = AntSVC(max_time=1e-9, random_state=0).fit(*rare(400, 24, shift=1.3))
    assert model.score(*rare(5000, 300, 1, shift=1.3)) > 0.92


def test_the_weights_of_a_sample_reach_no_fit_of_the_importances():
    X = np.random.default_rng(0).normal(size=(3000, 3))
    options = {"scoring": "roc_auc", "max_samples": 300, "max_iter": 1, "random_state": 0}
    # This estimator takes no weights.
    model = AntFeatureSelector(KNeighborsClassifier(), **options).fit(X, X[:, 1] > 2)
    assert model.held_out_importances(X, X[:, 1] > 2).argmax() == 1
