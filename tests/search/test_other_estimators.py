"""Other people's estimators work as they are, in a selector and in a stack."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn import config_context
from sklearn.base import clone, is_classifier
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, TunedThresholdClassifierCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder, StandardScaler
from sklearn.svm import SVC
from xgboost import XGBClassifier

from antlearn import AntFeatureSelector, AntStackingClassifier, AntStackingRegressor, AntSVC
from searches import on_columns_b_and_d

QUICK = {"n_ants": 3, "max_iter": 1, "cv": 2, "random_state": 0, "error_score": "raise"}
BOOSTERS = {
    "lightgbm": LGBMClassifier(
        n_estimators=10,
        min_child_samples=5,
        min_data_per_group=5,
        cat_smooth=1,
        verbose=-1,
        n_jobs=1,
    ),
    "xgboost": XGBClassifier(n_estimators=5, enable_categorical=True, n_jobs=1),
    "histogram": HistGradientBoostingClassifier(max_iter=10, min_samples_leaf=5),
}


@pytest.fixture(params=["selector", "stack"])
def around(request):
    def around(estimator):
        if request.param == "selector":
            return AntFeatureSelector(estimator, **QUICK)
        is_regressor = estimator.__sklearn_tags__().estimator_type == "regressor"
        kind = AntStackingRegressor if is_regressor else AntStackingClassifier
        return kind([("member", estimator)], **QUICK)

    return around


def numbers(n_rows=120, seed=0):
    X = pd.DataFrame(np.random.default_rng(seed).normal(size=(n_rows, 4)), columns=list("abcd"))
    return X, (X["a"] + X["b"] > 0).astype(int).to_numpy()


@pytest.mark.parametrize("dtype", ["category", "str"])
@pytest.mark.parametrize("name", BOOSTERS)
def test_boosters_keep_categories_and_take_any_label_and_name(around, name, dtype):
    random = np.random.default_rng(0)
    code = random.integers(30, size=900)
    X = pd.DataFrame({'post [code], "x"': pd.Series([f"p{c}" for c in code], dtype=dtype)})
    X["a b"], X["a_b"] = random.normal(size=(2, 900))
    X.iloc[:3, 1] = np.nan, *[np.nan if name == "xgboost" else np.inf] * 2
    y = np.array(["no", "yes"])[code % 2]
    model = around(BOOSTERS[name]).fit(X[:700], y[:700])
    assert model.score(X[700:], y[700:]) > 0.95
    assert model.predict_proba(X[700:]).shape == (200, 2)
    assert not hasattr(getattr(model, "named_estimators_", {}).get("member"), "steps")


@pytest.mark.parametrize(
    ("estimator", "setting", "expected"),
    [
        (HistGradientBoostingClassifier(categorical_features=[0, 3]), "categorical_features", [1]),
        (
            HistGradientBoostingClassifier(categorical_features=["a", "b"]),
            "categorical_features",
            [0],
        ),
        (HistGradientBoostingClassifier(monotonic_cst=[1, -1, 1, 0]), "monotonic_cst", [-1, 0]),
        (
            HistGradientBoostingClassifier(monotonic_cst={"a": 1, "d": -1}),
            "monotonic_cst",
            {"d": -1},
        ),
        (
            HistGradientBoostingClassifier(interaction_cst=[[0, 2], [2, 3]]),
            "interaction_cst",
            [[1]],
        ),
        (XGBClassifier(monotone_constraints="(1,-1,1,0)"), "monotone_constraints", "(-1,0)"),
        (
            XGBClassifier(interaction_constraints="[[0, 1], [3]]"),
            "interaction_constraints",
            "[[0], [1]]",
        ),
        (LGBMClassifier(monotone_constraints=[1, -1, 1, 0]), "monotone_constraints", [-1, 0]),
    ],
)
def test_settings_follow_their_columns(estimator, setting, expected):
    rounds = "max_iter" if "max_iter" in estimator.get_params() else "n_estimators"
    estimator = clone(estimator).set_params(**{rounds: 1})
    scaler = StandardScaler().set_output(transform="pandas")
    for each in (estimator, GridSearchCV(make_pipeline(scaler, estimator), {}, cv=2)):
        params = on_columns_b_and_d(each).get_params()
        assert [value for name, value in params.items() if name.endswith(setting)] == [expected]


def test_positions_are_followed_through_a_column_transformer():
    first = make_column_transformer((OrdinalEncoder(), ["c", "d"]), remainder="passthrough")
    booster = HistGradientBoostingClassifier(max_iter=1, categorical_features=[0, 1])
    model = on_columns_b_and_d(make_pipeline(first, booster))
    assert (model[0].transformers[0][2], model[1].categorical_features) == (["d"], [0])


@pytest.mark.parametrize(
    "given", [["a", "d"], [0, -1], [True, False, False, True], slice("a", "c")]
)
def test_a_column_transformer_makes_no_column_compulsory(given):
    first = make_column_transformer((StandardScaler(), given), remainder="passthrough")
    model = AntFeatureSelector(make_pipeline(first, LogisticRegression()), **QUICK).fit(*numbers())
    assert model.get_feature_names_out().tolist() == ["a", "b"]


@pytest.mark.parametrize(
    "estimator",
    [
        TransformedTargetRegressor(make_pipeline(StandardScaler(), LinearRegression())),
        make_pipeline(StandardScaler(), TransformedTargetRegressor()),
        GridSearchCV(make_pipeline(StandardScaler(), Ridge()), {}, cv=2),
        OneVsRestClassifier(LogisticRegression()),
        TunedThresholdClassifierCV(LogisticRegression(), cv=2, thresholds=9),
    ],
)
@pytest.mark.filterwarnings("ignore:The scoring.*does not support sample_weight")
def test_weights_reach_an_estimator_inside_another(around, estimator):
    X, heavy = numbers(160)[0], np.arange(160) % 2 == 0
    y = np.where(heavy, X["a"], -X["a"])
    y = y > 0 if is_classifier(estimator) else y
    model = around(estimator).fit(X, y, sample_weight=np.where(heavy, 1000.0, 1.0))
    assert model.score(X[heavy], y[heavy]) > 0.9


@pytest.mark.parametrize("routing", [False, True])
def test_groups_reach_an_inner_search(around, routing):
    tuned = make_pipeline(StandardScaler(), GridSearchCV(GaussianNB(), {}, cv=GroupKFold(2)))
    with config_context(enable_metadata_routing=routing):
        assert around(tuned).fit(*numbers(), groups=np.arange(120) // 6).score(*numbers()) > 0.8


def test_fit_parameters_follow_rows_and_columns(around):
    (X, y), labels = numbers(), np.array(["no", "yes"])
    booster = XGBClassifier(n_estimators=8, early_stopping_rounds=2, n_jobs=1)
    params = {"eval_set": [(numbers(seed=1)[0], labels[numbers(seed=1)[1]])], "verbose": False}
    model = around(booster).fit(X, labels[y], base_margin=np.zeros(120), **params)
    assert model.score(X, labels[y]) > 0.85


def test_a_parameter_that_nothing_takes_is_refused(around):
    for model in (around(GaussianNB()), AntSVC(**QUICK)):
        with pytest.raises(TypeError, match="sample_wieght"):
            model.fit(*numbers(), sample_wieght=np.ones(120))


def test_a_frozen_estimator_can_be_a_member_but_cannot_select():
    frozen = FrozenEstimator(LogisticRegression().fit(*numbers(seed=1)))
    stack = AntStackingClassifier([("old", frozen), ("guess", DummyClassifier())], **QUICK)
    assert stack.fit(*numbers()).selected_ == ["old"]
    with pytest.raises(ValueError, match="is frozen"):
        AntFeatureSelector(frozen).fit(*numbers())


def test_a_precomputed_kernel_is_refused(around):
    X, y = numbers(40)
    with pytest.raises(ValueError, match="precomputed kernel"):
        around(SVC(kernel="precomputed")).fit(X.to_numpy() @ X.to_numpy().T, y)


def test_a_selector_names_the_missing_values_that_its_estimator_cannot_take():
    X, y = numbers()
    with pytest.raises(ValueError, match="'b' contains NaN, which GaussianNB cannot take"):
        AntFeatureSelector(GaussianNB()).fit(X.assign(b=X["b"].shift()), y)


def test_a_model_of_counts_gets_no_negative_numbers():
    y = np.arange(120) % 2
    X = np.random.default_rng(0).poisson(np.array([[6, 1, 3], [1, 6, 3]])[y]).astype(float)
    X[0, 2] = np.nan
    assert AntStackingClassifier([("nb", MultinomialNB())], **QUICK).fit(X, y).score(X, y) > 0.9


def test_class_weights_work_for_digits_held_as_text():
    X, y = numbers()
    y = np.where(np.arange(len(y)) % 4, y, 1 - y)
    text = AntSVC(class_weight={"0": 1, "1": 9}, **QUICK).fit(X, y.astype(str))
    digits = AntSVC(class_weight={0: 1, 1: 9}, **QUICK).fit(X, y)
    assert text.predict(X).tolist() == digits.predict(X).astype(str).tolist()
    assert digits.predict(X).mean() > 0.8
