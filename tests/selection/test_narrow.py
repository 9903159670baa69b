"""`narrow` picks a size as `fit` does, and its estimate keeps to the same bounds."""

import math

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from antlearn import AntSVC
from problems import additive

QUICK = {"max_iter": 2, "random_state": 0}


def test_rounding_does_not_break_a_budget():
    X, y = additive()
    model = AntSVC(feature_costs={1: 0.1, 4: 0.2}, **QUICK).fit(X, y)
    assert model.narrow(X, y, max_cost=0.3).get_support(indices=True).tolist() == [1, 4]


@pytest.mark.parametrize("bound", [{"max_features": 6}, {"max_cost": 6}, {}])
def test_narrow_to_the_bound_of_the_fit_changes_nothing(bound):
    X, y = np.random.default_rng(1).normal(size=(50, 25)), np.arange(50) % 2
    model = AntSVC(**bound, **QUICK).fit(X, y)
    same = model.narrow(X, y, **bound)
    assert same.estimated_score_ == model.estimated_score_
    assert same.estimated_interval_ == model.estimated_interval_
    assert_array_equal(same.predict_proba(X), model.predict_proba(X))


@pytest.mark.filterwarnings("ignore:There is no estimate")
def test_no_fold_behind_the_estimate_of_narrow_breaks_its_budget():
    costs, n_narrowed = np.array([20, 1, 1, 1, 1.0]), 0
    for seed in range(6):
        random = np.random.default_rng(seed)
        y = np.arange(80) % 2
        X = random.normal(size=(80, 5)) + np.outer(y, [1.2, 1.3, 0, 0, 0])
        model = AntSVC(feature_costs=costs, **QUICK).fit(X, y)
        if model.size_curve_["cost"].min() <= 3:
            n_narrowed += 1
            assert not model.narrow(X, y, max_cost=3).selection_frequency_[0] > 0
    assert n_narrowed


@pytest.mark.parametrize("changed", ["X", "y"])
def test_narrow_on_other_rows_has_no_estimate(changed):
    X, y = additive()
    model = AntSVC(**QUICK).fit(X, y)
    rows = (X[::-1], y) if changed == "X" else (X, y[::-1])
    with pytest.warns(UserWarning, match="X or y differs from what fit was given"):
        assert math.isnan(model.narrow(*rows, max_features=2).estimated_score_)
