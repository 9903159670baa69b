"""Bounds, `keep` and groups hold for every candidate, in both selectors and both strategies."""

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB

from antlearn import AntFeatureSelector, AntSVC
from problems import additive


@pytest.fixture(params=["svc-robust", "svc-classic", "any-robust", "any-classic"])
def make(request):
    kind, strategy = request.param.split("-")
    defaults = {"strategy": strategy, "n_ants": 6, "max_iter": 3, "cv": 3, "random_state": 0}
    if kind == "svc":
        return lambda **options: AntSVC(**defaults | options)
    return lambda **options: AntFeatureSelector(GaussianNB(), **defaults | options)


def test_a_group_is_all_in_or_all_out(make):
    model = make(feature_groups=[[1, 6, 7]]).fit(*additive())
    assert {len({1, 6, 7} & set(items)) for items in model.history_["items"]} <= {0, 3}
    assert model.support_[[1, 4, 6, 7]].all()


@pytest.mark.parametrize(("low", "high"), [(1, 5), (4, 4), (70, 80)])
def test_every_candidate_obeys_the_bounds(make, low, high):
    model = make(min_features=low, max_features=high).fit(*additive(n_columns=1000))
    sizes = [*model.history_["n_items"], model.support_.sum()]
    assert low <= min(sizes) <= max(sizes) <= high


def test_a_wide_group_fits_bounds_that_single_columns_cannot(make):
    options = {"feature_groups": [range(60), range(60, 130)], "min_features": 65}
    model = make(**options, max_features=72).fit(*additive(n_columns=132))
    assert model.support_[60:130].all()


def test_a_kept_noise_column_is_always_in_and_the_signal_is_still_found(make):
    X, y = additive()
    model = make(keep=["h"]).fit(pd.DataFrame(X, columns=list("abcdefghij")), y)
    assert all(7 in items for items in model.history_["items"])
    assert {"b", "e", "h"} <= set(model.get_feature_names_out())


@pytest.mark.parametrize("spread", [0, 1])
def test_noise_alone_never_gives_an_empty_subset(make, spread):
    X = spread * np.random.default_rng(0).normal(size=(40, 5))
    with np.errstate(all="ignore"):
        assert make().fit(X, np.arange(40) % 2).support_.any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_features": 11}, "min_features=11 is above the 10 columns"),
        ({"min_features": 3, "max_features": 2}, "min_features=3 is above max_features=2"),
        ({"keep": [0, 1, 2], "max_features": 2}, "max_features=2 is below the 3 columns in keep"),
        ({"keep": [10]}, "X has 10 columns"),
        ({"keep": ["age"]}, "X has no names"),
        ({"feature_groups": [[0, 1], [1, 2]]}, "column 1 is in two feature_groups"),
        ({"feature_groups": [range(5), range(5, 10)], "max_features": 4}, "whole feature groups"),
    ],
)
def test_impossible_constraints_fail_before_the_search(make, options, message):
    with pytest.raises(ValueError, match=message):
        make(**options, callback=pytest.fail).fit(*additive())
