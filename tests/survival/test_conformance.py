"""AntPanelSurvival under scikit-learn's conformance suite, and among scikit-learn's tools."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

from antlearn import AntPanelSurvival
from problems import survival_array, times_to_event

QUICK = {"model": "linear", "n_ants": 2, "max_iter": 1, "cv": 2, "random_state": 0}
X, Y = times_to_event()
FRAME = pd.DataFrame(X, columns=list("abcdefgh"))


def as_events(y):
    if y is None:
        return None
    times = np.ravel(np.asarray(y, dtype=float))
    return survival_array(np.ones(len(times), dtype=bool), times - times.min(initial=0))


class TakesNumbers(AntPanelSurvival):
    """The suite's y holds plain numbers. Here each is the time of an event."""

    def fit(self, X, y, sample_weight=None):
        return super().fit(X, as_events(y), sample_weight=sample_weight)

    def score(self, X, y, sample_weight=None):
        return super().score(X, as_events(y), sample_weight)


CANNOT_HOLD = {
    "check_sample_weight_equivalence_on_dense_data": "repeated rows change the scaling",
}


@pytest.mark.filterwarnings("ignore:There is no estimate")
@estimator_checks.parametrize_with_checks([TakesNumbers(**QUICK)])
def test_conformance(estimator, check):
    if reason := CANNOT_HOLD.get(check.func.__name__):
        pytest.skip(reason)
    check(estimator)


@pytest.fixture(scope="module")
def model():
    return AntPanelSurvival(max_features=2, **QUICK).fit(FRAME, Y)


def test_a_clone_has_the_options_and_no_fit(model):
    copy = clone(model)
    assert copy.get_params() == pytest.approx(model.get_params(), nan_ok=True)
    with pytest.raises(NotFittedError):
        copy.predict_survival(FRAME, 1)
    assert copy.set_params(max_features=1).fit(FRAME, Y).support_.sum() == 1


def test_a_pickle_gives_the_same_chances(model):
    copy = pickle.loads(pickle.dumps(model))
    assert_array_equal(copy.predict_survival(FRAME, [1, 5]), model.predict_survival(FRAME, [1, 5]))


def test_feature_names_and_set_output(model):
    assert model.feature_names_in_.tolist() == list(FRAME)
    assert model.get_feature_names_out().tolist() == ["b", "e"]
    table = clone(model).set_output(transform="pandas").fit_transform(X, Y)
    pd.testing.assert_frame_equal(table, pd.DataFrame(X[:, [1, 4]], columns=["x1", "x4"]))


@pytest.mark.parametrize("y", [Y, pd.DataFrame(Y)], ids=["array", "frame"])
def test_in_a_pipeline_in_a_grid_search(y):
    pipeline = make_pipeline(StandardScaler(), AntPanelSurvival(**QUICK))
    search = GridSearchCV(pipeline, {"antpanelsurvival__max_features": [1, 2]}, cv=2)
    search.set_params(error_score="raise").fit(X, y)
    assert search.best_params_ == {"antpanelsurvival__max_features": 2}
    assert search.score(*times_to_event(1000, seed=1)) > 0.75


def test_cross_validation(model):
    assert cross_val_score(model, FRAME, Y, cv=2, error_score="raise").min() > 0.7
    risks = cross_val_predict(model, FRAME, Y, cv=2)
    assert np.corrcoef(risks, X[:, 1] - X[:, 4])[0, 1] > 0.9
