"""Small panels: the size curve, `narrow`, costs, substitutes, and frames of the chosen columns."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from antlearn import AntFeatureSelector, AntPanelClassifier, AntSVC

QUICK = {"n_ants": 8, "max_iter": 4, "cv": 3, "random_state": 0}


def assays(n_rows=240, seed=0):
    """a, b and c decide the class, in falling order. `dear` is their sum, and `a2` repeats a."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(n_rows, 7)), columns=list("abcdefg"))
    signal = 3 * X["a"] + 1.7 * X["b"] + X["c"]
    X["a2"] = 5 * X["a"] + random.normal(0, 0.2, n_rows)
    X["dear"] = signal
    return X, np.where(signal + random.normal(0, 0.3, n_rows) > 0, "ill", "well")


def plain_assays(**options):
    X, y = assays(**options)
    return X.drop(columns="dear"), y


def chosen(model):
    return {name.rstrip("2") for name in model.get_feature_names_out()}


@pytest.fixture(scope="module", params=["svc", "panel", "selector"])
def make(request):
    if request.param == "svc":
        return lambda **options: AntSVC(**QUICK | {"cv": 5} | options)
    if request.param == "panel":
        return lambda **options: AntPanelClassifier(**QUICK | {"cv": 5} | options)
    return lambda **options: AntFeatureSelector(LogisticRegression(), **QUICK | {"cv": 5} | options)


@pytest.fixture(scope="module")
def fitted(make):
    return make(feature_costs={"b": 4, "c": 2.5}).fit(*plain_assays())


def test_the_curve_agrees_with_the_model_at_the_chosen_size(fitted):
    curve = pd.DataFrame(fitted.size_curve_).set_index("n_features")
    point = curve.loc[fitted.support_.sum()]
    assert point["score"] == fitted.estimated_score_
    assert point["features"] == list(fitted.get_feature_names_out())
    assert chosen(fitted) == {"a", "b", "c"}
    assert curve.loc[[3, 8], "cost"].tolist() == [7.5, 12.5]
    assert curve["features"].map(len).tolist() == curve.index.tolist() == list(range(1, 9))
    assert ((curve["low"] < curve["score"]) & (curve["score"] < curve["high"])).all()
    assert fitted.baseline_score_ == curve.loc[8, "score"]


def test_the_baseline_is_of_all_columns_whatever_the_bound(make, fitted):
    model = make(max_features=1).fit(*plain_assays())
    assert model.size_curve_["n_features"].tolist() == [1]
    assert model.baseline_score_ == pytest.approx(fitted.baseline_score_, abs=0.03)
    assert model.baseline_score_ > model.estimated_score_ + 0.1


def test_a_bound_is_used_up_when_every_column_helps():
    X = np.random.default_rng(0).normal(size=(300, 20))
    model = AntSVC(max_features=5, **QUICK).fit(X, X[:, :10].sum(axis=1) > 0)
    assert model.support_[:10].sum() == 5


def test_a_bound_is_not_filled_with_noise():
    X = np.random.default_rng(0).normal(size=(300, 20))
    model = AntSVC(max_features=10, **QUICK).fit(X, X[:, 3] * X[:, 7] > 0)
    assert model.get_support(indices=True).tolist() == [3, 7]


def test_with_many_classes_a_model_that_says_little_does_not_win():
    random = np.random.default_rng(0)
    y = np.arange(120) % 12
    X = np.hstack([1.5 * random.normal(size=(12, 6))[y], np.zeros((120, 30))])
    model = AntSVC(max_features=5, **QUICK).fit(X + random.normal(size=X.shape), y)
    assert model.support_[:6].sum() == 5


@pytest.mark.parametrize(
    ("bounds", "expected"),
    [
        ({"max_features": 2}, {"a", "b"}),
        ({"max_cost": 4.9}, {"a", "c"}),
        ({"max_features": 7, "max_cost": 7.5}, {"a", "b", "c"}),
    ],
)
def test_narrow_gives_the_curve_s_model_and_leaves_the_fit_alone(fitted, bounds, expected):
    X, y = plain_assays()
    before = fitted.predict(X), fitted.get_params(), fitted.estimated_score_
    small = fitted.narrow(X, y, **bounds)
    curve = fitted.cost_curve_ if "max_cost" in bounds else fitted.size_curve_
    at = curve["features"].index(list(small.get_feature_names_out()))
    assert chosen(small) == expected
    # The curve's row does not allow for the choice of its size, and narrow's estimate does.
    assert small.estimated_score_ == pytest.approx(curve["score"][at], abs=0.02)
    assert small.estimated_score_ == pytest.approx(small.score(*plain_assays(seed=1)), abs=0.08)
    assert small.substitutes_.keys() == set(small.get_feature_names_out())
    assert bounds.items() <= clone(small).get_params().items()
    np.testing.assert_equal(
        (fitted.predict(X), fitted.get_params(), fitted.estimated_score_), before
    )


def test_narrow_names_what_it_cannot_do(make, fitted):
    X, y = plain_assays()
    with pytest.raises(ValueError, match=r"max_cost=0\.5 is below 1, the cost of the cheapest"):
        fitted.narrow(X, y, max_cost=0.5)
    with pytest.raises(ValueError, match="max_features=1 is below the 2 columns"):
        make(keep=["d", "e"], max_iter=1).fit(X, y).narrow(X, y, max_features=1)
    with pytest.raises(ValueError, match="strategy='robust'"):
        AntSVC(strategy="classic", **QUICK).fit(X, y).narrow(X, y, max_features=1)


@pytest.mark.parametrize(("budget", "expected"), [(10, {"dear"}), (9, {"a", "b", "c"})])
def test_a_budget_buys_one_dear_column_or_several_cheap_ones(make, budget, expected):
    costs = {"dear": 10} | dict.fromkeys([*"abcdefg", "a2"], 3)
    assert chosen(make(feature_costs=costs, max_cost=budget).fit(*assays())) == expected


@pytest.mark.parametrize("strategy", ["robust", "classic"])
def test_every_candidate_obeys_the_budget_and_the_other_bounds_together(make, strategy):
    costs = np.array([1, 2, 3, 0.1, 0.2, 0, 5, 0.5, 9])
    if strategy == "classic" and "strategy" not in make().get_params():
        pytest.skip("a panel has no classic strategy")
    options = {"keep": ["d"], "feature_groups": [["b", "e"]], "max_features": 4, "max_cost": 3.3}
    options |= {"strategy": strategy} if strategy == "classic" else {}
    model = make(feature_costs=costs, **options).fit(*assays())
    for items in [*model.history_["items"], model.get_support(indices=True)]:
        assert costs[list(items)].sum() <= 3.3 + 1e-9
        assert len(items) <= 4
        assert 3 in items
        assert (1 in items) == (4 in items)
    assert chosen(model) == {"a", "b", "d", "e"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"feature_costs": {"a": -1}}, "gives column 'a' the cost -1"),
        ({"feature_costs": {"a": np.nan}}, "gives column 'a' the cost nan"),
        ({"feature_costs": {"z": 1}}, "feature_costs holds 'z', which is not a column"),
        ({"feature_costs": [1, 2]}, "one cost for each of the 9 columns"),
        ({"max_cost": -1}, "max_cost=-1 must be at least 0"),
        ({"max_cost": 0.5}, r"max_cost=0\.5 is below 1, the cost of the cheapest"),
        ({"max_cost": 1.5, "keep": ["a", "b"]}, "below the 2 that the columns in keep cost"),
        ({"max_cost": 2, "min_features": 3}, "below 3, .* min_features=3"),
    ],
)
def test_an_impossible_budget_is_named_before_the_search(make, options, message):
    with pytest.raises(ValueError, match=message):
        make(**options, callback=pytest.fail).fit(*assays())


def test_a_copy_is_a_substitute_and_noise_is_not(fitted):
    fitted = fitted.narrow(*plain_assays(), max_features=3)
    [first] = {"a", "a2"} & fitted.substitutes_.keys()
    [other] = {"a", "a2"} - {first}
    assert fitted.substitutes_ == {first: [other], "b": [], "c": []}


@pytest.mark.parametrize("form", [pd.DataFrame, pl.from_pandas])
def test_a_frame_needs_only_the_chosen_columns_in_any_order(fitted, form):
    X, _ = plain_assays(seed=1)
    names = list(fitted.get_feature_names_out())
    for given in (names[::-1], ["g", *names]):
        np.testing.assert_array_equal(fitted.predict(form(X[given])), fitted.predict(X))
        np.testing.assert_array_equal(fitted.transform(form(X[given])), X[names])
    with pytest.raises(ValueError, match=r"now missing.*:\n- b\n"):
        fitted.predict(form(X.drop(columns="b")))


def test_a_substitute_is_found_among_thousands_of_columns():
    X = np.random.default_rng(0).normal(size=(80, 9000))
    X[:, 8500] = X[:, 3] + 0.05 * X[:, 8500]
    model = AntSVC(max_features=1, n_ants=1, max_iter=1, cv=2, random_state=0).fit(X, X[:, 3] > 0)
    assert model.substitutes_ in ({"x3": ["x8500"]}, {"x8500": ["x3"]})
