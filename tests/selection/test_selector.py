import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse, stats
from sklearn.base import is_classifier, is_regressor
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from antlearn import AntFeatureSelector, Candidate
from antlearn._wrapped.evaluator import EstimatorEvaluator
from problems import additive, parity, raw_frame
from searches import PlainClassifier


@pytest.fixture(params=["robust", "classic"])
def make(request):
    defaults = {"strategy": request.param, "n_ants": 6, "max_iter": 3, "cv": 3, "random_state": 0}
    return lambda *args, **options: AntFeatureSelector(*args, **defaults | options)


@pytest.mark.parametrize("scoring", [None, "neg_mean_absolute_error"])
def test_regression(make, scoring):
    X, _ = additive()
    y = 1e4 * (X[:, 1] - 2 * X[:, 4])
    model = make(Ridge(), {"alpha": [0.01, 1, 100]}, scoring=scoring, max_iter=8).fit(X, y)
    assert is_regressor(model)
    assert model.support_[[1, 4]].all()
    assert model.support_.sum() <= 4
    assert model.score(X, y) > 0.99


def test_levels_categories_and_distributions_are_searched_together(make):
    space = {"n_neighbors": stats.randint(1, 30), "weights": ["uniform", "distance"], "p": [1, 2]}
    model = make(KNeighborsClassifier(), space).fit(*parity(150, 6))
    assert is_classifier(model)
    assert model.get_support(indices=True).tolist() == [4, 5]
    assert model.best_params_.items() <= model.estimator_.get_params().items()
    assert len({params["n_neighbors"] for params in model.history_["params"]}) > 3


def test_a_level_may_be_an_estimator_and_is_never_fitted_in_place(make):
    steps = [GaussianNB(), DecisionTreeClassifier()]
    model = make(Pipeline([("model", GaussianNB())]), {"model": steps}).fit(*parity(200, 4))
    assert isinstance(model.estimator_[-1], DecisionTreeClassifier)
    assert not hasattr(steps[1], "tree_")


def test_a_raw_frame_reaches_a_pipeline_as_a_frame(make):
    encode = make_column_transformer(
        (OneHotEncoder(), make_column_selector(dtype_exclude="number")),
        remainder=make_pipeline(SimpleImputer(), StandardScaler()),
    )
    X, y = raw_frame()
    model = make(make_pipeline(encode, LogisticRegression()), max_iter=2).fit(X, y)
    assert {"colour", "size"} <= set(model.estimator_.feature_names_in_)
    pd.testing.assert_frame_equal(model.transform(X), X[model.get_feature_names_out()])
    assert model.score(*raw_frame(seed=1)) > 0.85


@pytest.mark.parametrize("form", [pl.DataFrame, sparse.csr_array, sparse.csr_matrix])
def test_polars_and_sparse_input_keep_their_form(make, form):
    seen = set()

    class Spy(DecisionTreeClassifier):
        def fit(self, X, y):
            seen.add(type(X))
            return super().fit(X, y)

    X, y = additive()
    model = make(Spy(max_depth=4)).fit(form(X), y)
    assert seen == {form} == {type(model.transform(form(X)))}
    assert model.support_[[1, 4]].all()


def test_set_output_names_the_columns(make):
    X, y = additive()
    model = make(GaussianNB(), max_features=2).set_output(transform="pandas")
    assert list(model.fit_transform(X, y).columns) == ["x1", "x4"]


def test_a_heuristic_of_one_s_own_steers_the_ants(make):
    history = (
        make(GaussianNB(), heuristic=lambda X, y: np.eye(10)[7] + 1e-6).fit(*additive()).history_
    )
    assert all(7 in items for items in history["items"][:6])


@pytest.mark.parametrize(
    ("args", "kind", "message"),
    [
        ((StandardScaler(),), TypeError, "must be a classifier or a regressor"),
        ((GaussianNB(), {"depth": [1]}), ValueError, "'depth', which is not a parameter"),
        ((GaussianNB(), {"priors": []}), ValueError, "has no levels"),
    ],
)
def test_bad_arguments_are_named(make, args, kind, message):
    with pytest.raises(kind, match=message):
        make(*args).fit(*additive())


def test_the_evaluator_s_score_is_that_of_cross_val_score():
    X, y = additive()
    evaluator = EstimatorEvaluator(LogisticRegression(), X, y, cv=KFold(3), scoring="roc_auc")
    [result] = evaluator.evaluate([Candidate((0, 1), {"fit_intercept": False})])
    model = LogisticRegression(fit_intercept=False)
    expected = cross_val_score(model, X[:, :2], y, cv=KFold(3), scoring="roc_auc")
    assert result.score == pytest.approx(expected.mean())


@pytest.mark.parametrize(
    ("estimator", "heaviest"),
    [
        (DecisionTreeClassifier(), 1),
        (make_pipeline(StandardScaler(), LogisticRegression()), 1),
        (make_pipeline(PCA(), LogisticRegression()), None),
        (GaussianNB(), None),
    ],
)
def test_weights_come_only_from_a_model_that_sees_the_columns_themselves(estimator, heaviest):
    evaluator = EstimatorEvaluator(estimator, *additive(), feature_weights=True)
    [result] = evaluator.evaluate([Candidate((0, 1, 2))])
    assert (result.weights and np.argmax(result.weights)) == heaviest


def test_a_default_search_makes_a_few_hundred_fits(monkeypatch):
    fits = []
    monkeypatch.setattr("searches.HOOKS", [lambda *_: fits.append(None)])
    model = AntFeatureSelector(PlainClassifier(), random_state=0).fit(*additive(300, 50))
    assert model.support_[[1, 4]].all()
    assert len(fits) < 600


def test_a_linear_model_gets_columns_that_work_linearly():
    X = np.random.default_rng(0).normal(size=(300, 20))
    y = 3 * X[:, 0] * X[:, 1] + X[:, 2] + X[:, 3]
    linear, curved = (
        AntFeatureSelector(each, max_features=2, random_state=0).fit(X, y)
        for each in (Ridge(), KNeighborsRegressor())
    )
    assert linear.get_support(indices=True).tolist() == [2, 3]
    assert curved.get_support(indices=True).tolist() == [0, 1]


def test_a_long_search_says_so_after_its_first_fits(make, monkeypatch):
    fits = []
    monkeypatch.setattr("searches.HOOKS", [lambda *_: fits.append(None)])
    model = make(PlainClassifier(delay=0.02), max_iter=1000, n_ants=10)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        with pytest.raises(UserWarning, match=r"will take about \d+ minutes"):
            model.fit(*additive())
    assert len(fits) < 10
