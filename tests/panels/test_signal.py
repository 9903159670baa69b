"""A panel keeps the signal that plain boosting finds, and takes no column that adds nothing."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from antlearn import AntPanelClassifier, AntPanelRegressor, AntSVC, AntSVR
from antlearn._selection.pairs import find_pairs

QUICK = {"n_ants": 2, "max_iter": 1, "cv": 3, "random_state": 0}
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def normal(n_rows, n_columns, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame(random.normal(size=(n_rows, n_columns))).add_prefix("x"), random


@pytest.mark.parametrize("marker", ["flag", "category", "gap"])
def test_huge_targets_stay_if_a_column_marks_them_and_a_typing_error_goes(marker):
    X, random = normal(1000, 2)
    is_marked = np.arange(1000) % 125 == 1
    X["marker"] = {
        "flag": 1.0 * is_marked,
        "category": np.where(is_marked, "c", random.choice(["a", "d"], 1000)),
        "gap": np.where(is_marked, np.nan, X["x1"]),
    }[marker]
    y = X["x0"] + 500 * is_marked
    model = AntPanelRegressor(model="linear", keep=list(X), **QUICK).fit(
        X, y.mask(X.index == 0, 1e7)
    )
    assert model.predict(X[is_marked]).mean() > 250
    assert abs(model.predict(X[~is_marked]).mean()) < 5


def test_a_slope_that_differs_among_many_categories_is_learned():
    X, random = normal(3000, 2)
    site = random.integers(40, size=3000)
    X["site"], y = pd.Categorical(site), random.normal(size=40)[site] * X["x1"]
    model = AntPanelRegressor(model="kernel", **QUICK).fit(X[:1500], y[:1500])
    assert model.score(X[1500:], y[1500:]) > 0.8


@pytest.mark.parametrize("side", [1, -1])
def test_trees_find_a_cut_near_the_end_of_a_column(side):
    X, random = normal(4000, 2)
    y = (side * X["x0"] > 2.5) | (random.random(4000) < expit(X["x1"] - 3))
    model = AntPanelClassifier(model="trees", **QUICK).fit(X, y)
    assert model.predict(pd.DataFrame({"x0": [2.2 * side, 2.7 * side], "x1": 0.0})).tolist() == [
        False,
        True,
    ]


@pytest.mark.parametrize("seed", range(5))
def test_the_screen_finds_a_hidden_pair_and_nothing_else(seed):
    X, random = normal(400, 300, seed)
    X, noise = X.to_numpy(), random.normal(size=(400, 1))
    assert find_pairs(X, noise * np.exp(random.normal(size=(400, 1)))) == []
    assert [sorted(pair) for pair in find_pairs(X, np.sign(X[:, [7]] * X[:, [211]]) + noise)] == [
        [7, 211]
    ]


@pytest.mark.parametrize("model", ["auto", "trees"])
def test_a_hidden_pair_is_delivered_alone(model):
    X, random = normal(400, 150)
    y = (X["x9"] * X["x120"] > 0) ^ (random.random(400) < 0.1)
    fitted = AntPanelClassifier(model=model, max_features=5, **QUICK).fit(X, y)
    assert fitted.get_feature_names_out().tolist() == ["x9", "x120"]


@pytest.mark.parametrize(
    "model", [AntPanelRegressor(max_features=4), AntSVR()], ids=["panel", "svr"]
)
def test_constant_and_empty_columns_are_left_out(model):
    X, random = normal(100, 2)
    y = X.sum(axis=1) + 0.1 * random.normal(size=100)
    model.set_params(**QUICK).fit(X.assign(same=3.0, empty=np.nan, text="a"), y)
    assert model.get_feature_names_out().tolist() == ["x0", "x1"]


def test_a_weak_model_flags_nearly_every_row_if_that_serves_f1():
    X, random = normal(600, 2)
    y = 1 * (random.random(600) < 0.42)
    model = AntPanelClassifier(model="linear", scoring="f1", **QUICK).fit(X, y)
    assert model.predict(X).mean() > 0.9


@pytest.mark.parametrize("multiclass", ["ovo", "ovr"])
def test_an_svc_ranks_a_rare_third_class_and_gives_its_true_share(multiclass):
    X, random = normal(4000, 4)
    y = np.where(random.random(4000) < expit(2 * X["x1"] - 4.5), 2, X["x0"] > 0)
    model = AntSVC(multiclass=multiclass, **QUICK).fit(X[:600], y[:600])
    said, new = model.predict_proba(X[600:])[:, 2], y[600:]
    assert said[new == 2].mean() > 3 * said[new != 2].mean()
    assert said.mean() == pytest.approx(np.mean(new == 2), abs=0.025)
    assert model.score(X[600:], new) == pytest.approx(model.estimated_score_, abs=0.04)
