"""Wrappers and boosters: weights, missing values, categories, and settings that name columns."""

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier, CatBoostRegressor
from lightgbm import LGBMClassifier, LGBMRegressor
from numpy.testing import assert_array_equal
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBClassifier, XGBRegressor

from antlearn import AntFeatureSelector, AntStackingClassifier
from problems import additive
from searches import on_columns_b_and_d

QUICK = {"n_ants": 2, "max_iter": 1, "cv": 2, "random_state": 0, "error_score": "raise"}
BAYES = [("bayes", GaussianNB())]


@pytest.mark.parametrize("is_piped", [False, True])
@pytest.mark.parametrize(
    "wrapper",
    [
        VotingClassifier(BAYES),
        StackingClassifier(BAYES, cv=2),
        OneVsRestClassifier(GaussianNB()),
        FixedThresholdClassifier(GaussianNB()),
    ],
    ids=lambda each: type(each).__name__,
)
def test_weights_reach_the_learners_of_a_wrapper(wrapper, is_piped):
    X, counts = additive(300, 5)[0][:, :1], np.arange(300) % 3 == 0
    y, wrapper = (
        (X[:, 0] > 0) == counts,
        make_pipeline(StandardScaler(), wrapper) if is_piped else wrapper,
    )
    model = AntFeatureSelector(wrapper, **QUICK).fit(X, y, sample_weight=1 + 500 * counts)
    assert model.score(X[counts], y[counts]) > 0.9


def test_a_member_that_takes_no_weights_is_named():
    stack = AntStackingClassifier([*BAYES, ("near", KNeighborsClassifier())], **QUICK)
    with pytest.warns(UserWarning, match=r"\['near'\] cannot take sample_weight"):
        stack.fit(*additive(), sample_weight=np.arange(120) + 1)


def test_a_wrapper_takes_missing_values_if_its_learner_does():
    X = additive()[0]
    y, X[::7, 2] = X[:, 1], np.nan
    assert (
        AntFeatureSelector(TransformedTargetRegressor(DecisionTreeRegressor()), **QUICK)
        .fit(X, y)
        .support_[1]
    )


@pytest.mark.parametrize(
    "booster",
    [
        LGBMClassifier(n_estimators=20, min_child_samples=5, verbose=-1),
        XGBClassifier(n_estimators=10, enable_categorical=True),
        CatBoostClassifier(iterations=15, learning_rate=0.5, depth=3, verbose=0),
    ],
    ids=lambda each: type(each).__name__,
)
def test_a_booster_takes_bins_text_and_unseen_categories(booster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    level = additive(150)[0][:, 0]
    X = pd.DataFrame({"bin": pd.qcut(level, 3), "town": pd.Categorical(["a", "b", None] * 50)})
    y = np.array(["low", "middle", "high"])[X["bin"].cat.codes]
    model = AntFeatureSelector(booster, min_features=2, **QUICK).fit(X, y)
    assert model.estimated_score_ > 0.95
    assert_array_equal(model.predict(X), y)
    assert model.estimator_.score(X, y) == 1
    unseen = X.assign(town=X["town"].cat.rename_categories({"a": "new"}))
    assert_array_equal(
        model.predict_proba(unseen),
        model.predict_proba(X.assign(town=X["town"].mask(X["town"] == "a"))),
    )
    assert not list(tmp_path.iterdir())
    threads = model.estimator_.estimator.get_params()
    assert isinstance(booster, XGBClassifier) or 1 in (
        threads.get("n_jobs"),
        threads.get("thread_count"),
    )


@pytest.mark.parametrize(
    ("kind", "name", "given", "expected"),
    [
        (XGBRegressor, "monotone_constraints", (1, -1), (-1, 0)),
        (XGBRegressor, "monotone_constraints", "(1,)", "(0,0)"),
        (XGBRegressor, "interaction_constraints", "[[0, 2]]", None),
        (XGBRegressor, "interaction_constraints", [["a", "d"]], [["d"]]),
        (LGBMRegressor, "mc", [1, 0, 1, -1], [0, -1]),
        (LGBMRegressor, "cegb_penalty_feature_lazy", "1,2,3,4", "2,4"),
        (LGBMRegressor, "interaction_constraints", "[0,1],[2,3]", "[0],[1]"),
        (LGBMRegressor, "cat_feature", "0,3", "1"),
        (CatBoostRegressor, "monotone_constraints", "0:1,3:-1", "1:-1"),
        (CatBoostRegressor, "monotone_constraints", "a:1,d:-1", "d:-1"),
        (CatBoostRegressor, "monotone_constraints", "0:1", {}),
        (CatBoostRegressor, "feature_weights", {0: 2, 3: 5, "c": 1}, {1: 5}),
        (CatBoostRegressor, "ignored_features", [3], [1]),
    ],
)
def test_a_setting_follows_its_columns(kind, name, given, expected):
    silence = {"verbose": 0} if kind is CatBoostRegressor else {"verbosity": 0}
    fitted = on_columns_b_and_d(kind(n_estimators=1, **silence, **{name: given}))
    assert getattr(fitted, "estimator", fitted).get_params()[name] == expected


@pytest.mark.parametrize("setting", [{"forcedsplits_filename": "a.json"}, {"fc": [1.0]}])
def test_a_setting_that_cannot_follow_is_refused(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        AntFeatureSelector(LGBMRegressor(**setting), **QUICK).fit(*additive())


def test_catboost_with_its_own_list_of_categories():
    X = pd.DataFrame({"n": np.arange(60.0) % 7, "town": ["a", "b"] * 30})
    booster = CatBoostClassifier(iterations=5, cat_features=["town"], verbose=0)
    assert (
        AntFeatureSelector(booster, max_features=1, **QUICK).fit(X, X["town"]).score(X, X["town"])
        == 1
    )


def test_an_eval_set_of_none_is_no_eval_set():
    X = np.random.default_rng(0).normal(size=(60, 3))
    booster = pytest.importorskip("lightgbm").LGBMRegressor(n_estimators=3, verbose=-1)
    model = AntFeatureSelector(booster, max_iter=1, error_score="raise", random_state=0)
    assert model.fit(X, X[:, 1], eval_set=None).support_[1]
