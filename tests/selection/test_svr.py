import numpy as np
import pytest
from sklearn.datasets import make_friedman1
from sklearn.model_selection import KFold, cross_val_score
from sklearn.svm import SVR

from antlearn import AntSVR
from problems import raw_frame

QUICK = {"n_ants": 8, "max_iter": 4, "cv": 3, "random_state": 0}


def friedman(n_rows=150, seed=0):
    return make_friedman1(n_rows, n_features=9, noise=0.5, random_state=seed)


def test_it_finds_the_columns_and_estimates_r2():
    model = AntSVR(**QUICK).fit(*friedman())
    assert model.get_support(indices=True).tolist() == [0, 1, 2, 3, 4]
    assert type(model.estimator_) is SVR
    assert model.best_params_.keys() == {"C", "gamma", "epsilon"}
    assert 0.85 < model.estimated_score_ == pytest.approx(model.score(*friedman(2000, 1)), abs=0.06)


@pytest.mark.parametrize("unit", [2.0**-40, 2.0**30])
def test_the_unit_of_the_target_does_not_matter(unit):
    X, y = friedman()
    plain, scaled = (AntSVR(max_features=3, **QUICK).fit(X, y * each) for each in (1, unit))
    np.testing.assert_allclose(scaled.predict(X) / unit, plain.predict(X), rtol=1e-3)


@pytest.mark.parametrize("strategy", ["robust", "classic"])
def test_the_best_score_is_that_of_the_model_returned(strategy):
    X, y = friedman()
    model = AntSVR(strategy=strategy, preprocess=False, **QUICK | {"cv": KFold(3)}).fit(X, y)
    scores = cross_val_score(SVR(**model.best_params_), model.transform(X), y, cv=KFold(3))
    assert model.best_score_ == pytest.approx(scores.mean(), abs=1e-3)


def test_a_raw_frame_with_groups_costs_and_another_scorer():
    X, _ = raw_frame()
    y = 500.0 * (X["colour"] == "red") + 2e5 * X["size"]
    options = {"feature_costs": {"noise": 5}, "max_cost": 2, "scoring": "neg_mean_absolute_error"}
    model = AntSVR(**options, **QUICK).fit(X, y, groups=np.arange(90) // 3)
    assert list(model.get_feature_names_out()) == ["colour", "size"]
    assert -60 < model.estimated_score_ < 0
    assert model.narrow(X, y, max_features=1).estimated_score_ < 2 * model.estimated_score_


def test_a_constant_target_is_predicted():
    X, _ = friedman(40)
    np.testing.assert_allclose(AntSVR(**QUICK).fit(X, np.full(40, 3.0)).predict(X), 3)
