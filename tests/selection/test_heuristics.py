"""What the ants believe before any model is fitted, as their first subsets show it."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.feature_selection import f_classif, f_regression

from antlearn import AntFeatureSelector
from problems import additive, parity


def first_subsets(estimator, heuristic, X, y):
    options = {"min_features": 3, "max_features": 3, "n_ants": 100, "max_iter": 1}
    options |= {"strategy": "classic", "cv": [(range(2, len(y)), range(2))], "random_state": 0}
    return AntFeatureSelector(estimator, heuristic=heuristic, **options).fit(X, y).history_["items"]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("classify", [True, False])
def test_the_f_score_is_in_proportion_to_scikit_learn_s(form, classify):
    X, _ = additive()
    y = X @ np.linspace(1, 2, 10)
    estimator, y = (DummyClassifier(), y > 0) if classify else (DummyRegressor(), y)

    def reference(power):
        def heuristic(X, y):
            scores = (f_classif if classify else f_regression)(X, y)[0]
            return (scores / scores.max()) ** power

        return heuristic

    ours, theirs, other = (
        first_subsets(estimator, each, form(X + 3), y)
        for each in ("f_score", reference(1), reference(1.05))
    )
    assert ours == theirs != other


def test_relief_sees_an_interaction_and_the_f_score_does_not():
    def favourites(heuristic):
        subsets = first_subsets(DummyClassifier(), heuristic, *parity(400, 30))
        return set(np.argsort(np.bincount(np.ravel(subsets), minlength=30))[-4:])

    assert {28, 29} <= favourites("relief")
    assert not {28, 29} & favourites("f_score")
