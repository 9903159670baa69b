import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from antlearn import AntSVC
from problems import additive, raw_frame


@pytest.fixture(params=["robust", "classic"])
def make(request):
    return lambda **options: AntSVC(
        **{"strategy": request.param, "n_ants": 10, "max_iter": 6, "random_state": 0} | options
    )


def test_a_raw_frame_is_searched_by_whole_columns(make):
    model = make().fit(*raw_frame())
    assert list(model.get_feature_names_out()) == ["colour", "size"]
    assert type(model.estimator_) is SVC
    assert model.estimator_.n_features_in_ == 4
    assert model.score(*raw_frame(seed=1)) > 0.9


def test_an_unseen_category_counts_as_missing(make):
    X, y = raw_frame()
    model = make().fit(X, y)
    unseen, missing = X.assign(colour="violet"), X.assign(colour=None)
    np.testing.assert_array_equal(model.decision_function(unseen), model.decision_function(missing))


def test_the_best_score_is_that_of_the_model_returned(make):
    X, y = additive()
    y[::7] ^= 1
    cv = StratifiedKFold(3)
    model = make(preprocess=False, cv=cv).fit(X, y)
    scores = cross_val_score(SVC(**model.best_params_), model.transform(X), y, cv=cv)
    assert model.best_score_ == pytest.approx(scores.mean())


def test_one_against_all(make):
    X, y = load_wine(return_X_y=True)
    model = make(multiclass="ovr").fit(X[::2], y[::2])
    assert isinstance(model.estimator_, OneVsRestClassifier)
    assert model.score(X[1::2], y[1::2]) > 0.85


def test_a_class_weight_draws_predictions_to_its_class(make):
    X, y = additive(200)
    X += np.random.default_rng(1).normal(size=X.shape)
    shares = [make(class_weight={label: 30}).fit(X, y).predict(X).mean() for label in (0, 1)]
    assert shares[0] < shares[1]


def test_classic_takes_the_same_steps_on_either_engine():
    X, y = additive(60)
    options = {"strategy": "classic", "n_ants": 5, "max_iter": 3, "random_state": 0}
    native, reference = (AntSVC(engine=e, **options).fit(X, y) for e in ("native", "sklearn"))
    assert native.history_["items"] == reference.history_["items"]
    np.testing.assert_allclose(native.history_["score"], reference.history_["score"])


def test_threads_do_not_change_the_history_of_a_classic_search():
    options = {"strategy": "classic", "n_ants": 10, "max_iter": 6, "random_state": 0}
    one, two = (AntSVC(n_jobs=n_jobs, **options).fit(*additive()) for n_jobs in (1, 2))
    np.testing.assert_equal(one.history_, two.history_)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"engine": "gpu"}, "engine='gpu' must be one of"),
        ({"multiclass": "dag"}, "multiclass='dag' must be one of"),
        ({"class_weight": {7: 1}}, "class_weight has 7"),
        ({"strategy": "classic", "scoring": "neg_log_loss"}, "needs probabilities"),
        ({"heuristic": [np.nan] * 10}, "heuristic is nan for column 0"),
        ({"heuristic": [1, 2]}, "X has 10 columns"),
        ({"cache_size": 0}, "cache_size=0"),
    ],
)
def test_impossible_options_are_named(make, options, message):
    with pytest.raises(ValueError, match=message):
        make(**options).fit(*additive())


def test_missing_values_need_preprocessing(make):
    X, y = additive()
    X[3, 3] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        make(preprocess=False).fit(X, y)


@pytest.mark.parametrize("value", [0.0, np.nan])
def test_later_values_of_a_constant_or_empty_column_are_ignored(value):
    X, y = additive(60, 5)
    X, later = np.c_[X, np.full(60, value)], np.c_[X, np.full(60, 50)]
    model = AntSVC(keep=[5], max_iter=1, cv=2, random_state=0).fit(X, y)
    np.testing.assert_array_equal(model.decision_function(later), model.decision_function(X))


def test_codes_match_however_they_are_written():
    codes = np.arange(60) % 3
    model = AntSVC(max_iter=1, cv=2).fit(pd.DataFrame({"code": codes.astype(str)}), codes == 1)
    for written in (codes, codes.astype(float), codes.astype(float).astype(str)):
        assert model.score(pd.DataFrame({"code": written}), codes == 1) == 1
