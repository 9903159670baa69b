import json
import os
import threading
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import clone, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.datasets import load_iris
from sklearn.ensemble import HistGradientBoostingClassifier, VotingClassifier
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold, TunedThresholdClassifierCV
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC
from skops.io import dump

from antlearn import (
    AntFeatureSelector,
    AntStackingClassifier,
    AntStackingRegressor,
    AntSVC,
    AntSVR,
    load_model,
    save_model,
)
from antlearn.learners import C45Classifier
from problems import additive, raw_frame
from searches import Maker

FIXTURES = Path(__file__).parent / "fixtures"
ANSWERS = json.loads((FIXTURES / "models-v1" / "answers.json").read_text())
# The fixtures come from one release of scikit-learn, and the tests run on several.
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


@pytest.fixture
def model():
    return AntSVC(max_iter=1, random_state=0).fit(*load_iris(return_X_y=True))


@pytest.mark.parametrize("name", ["select-v1", "stack-v1"])
def test_version_1_still_loads(name):
    rows = pd.DataFrame({"noise": 0.0, "signal": [0.5, 9.5], "colour": ["red", "blue"]})
    assert load_model(FIXTURES / f"{name}.skops").predict(rows).tolist() == ["01", "02"]


@pytest.mark.parametrize("name", ANSWERS)
def test_each_class_that_version_1_can_name_still_gives_its_answers(name):
    model, X = load_model(FIXTURES / "models-v1" / f"{name}.skops"), raw_frame(6, seed=1)[0]
    found = model.decision_function(X) if name.startswith("svc") else model.predict_proba(X)[:, 1]
    assert found.tolist() == pytest.approx(ANSWERS[name], abs=1e-6)
    assert repr(clone(model)) == repr(model)


@pytest.mark.parametrize(
    "model",
    [
        AntSVC(cv=KFold(3), multiclass="ovr", class_weight={"no": 2}, feature_costs={"size": 3}),
        AntSVR(),
        AntFeatureSelector(C45Classifier()),
        AntStackingClassifier(cv=2),
        AntStackingRegressor(cv=2),
    ],
    ids=lambda model: type(model).__name__,
)
def test_save_model_is_the_inverse_of_load_model(model, tmp_path):
    X, y = raw_frame(60)
    model.set_params(max_iter=1, random_state=0).fit(X, y if is_classifier(model) else X["size"])
    save_model(model, tmp_path / "mine.skops")
    loaded = load_model(tmp_path / "mine.skops")
    method = "predict_proba" if is_classifier(model) else "predict"
    assert_array_equal(getattr(loaded, method)(X), getattr(model, method)(X))
    assert_array_equal(loaded.oof_predictions_, model.oof_predictions_)
    assert loaded.estimated_interval_ == model.estimated_interval_


def test_what_could_not_be_loaded_is_refused_and_the_earlier_file_stays(model, tmp_path):
    save_model(model, tmp_path)
    with pytest.raises(ValueError, match=r"scoring could not be loaded.*set_params\(scoring=None"):
        save_model(model.set_params(scoring=lambda *_: 0.0), tmp_path)
    selector = Maker("selector", "robust")().fit(*additive())
    with pytest.raises(ValueError, match=r"estimator could not be loaded.*PlainClassifier"):
        save_model(selector, tmp_path)
    assert load_model(tmp_path).best_params_ == model.best_params_


def test_a_model_that_names_a_foreign_function_is_refused(model, tmp_path):
    model.preprocessor_ = FunctionTransformer(os.path.basename)
    dump(model, tmp_path / "model.skops")
    with zipfile.ZipFile(tmp_path / "model.skops", "a") as archive:
        archive.writestr("antlearn.json", json.dumps({"version": 1}))
    with pytest.raises(ValueError, match=r"holds \w+\.basename, which antlearn never saves"):
        load_model(tmp_path)


def test_a_class_that_scikit_learn_has_dropped_names_the_release_that_saved_it(tmp_path):
    with (
        zipfile.ZipFile(FIXTURES / "calibrated-1.9.skops") as old,
        zipfile.ZipFile(tmp_path / "model.skops", "w") as new,
    ):
        for name in old.namelist():
            data = old.read(name)
            if name == "schema.json":
                data = data.replace(b"LinearSVC", b"Dropped").replace(b'\\"1.9.', b'\\"1.8.')
            new.writestr(name, data)
    with pytest.raises(ValueError, match=r"saved with scikit-learn 1\.8.*does not know.*Dropped"):
        load_model(tmp_path)


def test_a_later_version_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "model.skops", "w") as archive:
        archive.writestr("antlearn.json", json.dumps({"version": 99}))
    with pytest.raises(ValueError, match="upgrade antlearn"):
        load_model(tmp_path)


def test_a_truncated_model_is_refused(model, tmp_path):
    save_model(model, path := tmp_path / "model.skops")
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(ValueError, match="is damaged"):
        load_model(tmp_path)


@pytest.mark.parametrize(
    "wrapper",
    [
        CalibratedClassifierCV(LinearSVC(class_weight={False: 2, True: 1}), cv=2),
        CalibratedClassifierCV(GaussianNB(), method="isotonic", cv=2),
        GridSearchCV(GaussianNB(), {"var_smoothing": [1e-9, 0.1]}, cv=2, scoring="f1"),
        TransformedTargetRegressor(Ridge(), func=np.log1p, inverse_func=np.expm1),
    ],
    ids=["sigmoid", "isotonic", "grid", "target"],
)
def test_common_wrappers_and_boolean_keys_survive(wrapper, tmp_path):
    X, y = additive(60, 5)
    model = AntFeatureSelector(wrapper, strategy="classic", n_ants=2, max_iter=1, cv=2)
    save_model(model.fit(X, y == 1 if is_classifier(model) else y), tmp_path)
    loaded = load_model(tmp_path)
    assert repr(loaded) == repr(model)
    assert_array_equal(loaded.predict(X), model.predict(X))


@pytest.mark.parametrize(
    "member",
    [
        TunedThresholdClassifierCV(GaussianNB(), cv=2, thresholds=9),
        VotingClassifier([("bayes", GaussianNB())]),
        HistGradientBoostingClassifier(max_iter=3, min_samples_leaf=5),
    ],
    ids=["threshold", "vote", "boosting"],
)
def test_a_member_that_was_given_weights_and_categories_survives(member, tmp_path):
    X, y = additive(60, 5)
    X = pd.DataFrame(X).add_prefix("x").assign(shade=pd.Categorical(["dark", "light"] * 30))
    model = AntStackingClassifier([("own", member)], cv=2, max_iter=1)
    save_model(model.fit(X, y, sample_weight=1 + np.arange(60) % 3), tmp_path)
    assert_array_equal(load_model(tmp_path).transform(X), model.transform(X))


def test_calibrations_of_scikit_learn_1_9_give_their_answers_also_once_saved_again(tmp_path):
    """Each method, around probabilities, decision values and both, for two classes and three."""
    save_model(model := load_model(FIXTURES / "calibrated-1.9.skops"), tmp_path)
    for each in (model, load_model(tmp_path)):
        assert len(each.everything_) == 18
        for calibrated, answers in each.everything_:
            assert_allclose(calibrated.predict_proba(additive(5, 5, 1)[0]), answers, atol=1e-9)


def test_requests_for_metadata_survive(tmp_path):
    with config_context(enable_metadata_routing=True):
        bayes = GaussianNB().set_fit_request(sample_weight="trust")
    save_model(AntStackingClassifier([("own", bayes)], max_iter=1).fit(*additive()), tmp_path)
    [(_, loaded)] = load_model(tmp_path).estimators
    assert clone(loaded).get_metadata_routing().fit.requests == {"sample_weight": "trust"}


def test_binned_columns_and_dates_as_categories_survive(tmp_path):
    X, y = additive(60, 5)
    days = pd.Categorical(pd.to_datetime(1 * (X[:, 4] > 0), unit="D"))
    X = pd.DataFrame({"bin": pd.qcut(X[:, 1], 3), "day": days})
    save_model(model := AntSVC(min_features=2, max_iter=1).fit(X, y), tmp_path)
    assert_array_equal(load_model(tmp_path).decision_function(X), model.decision_function(X))


@pytest.mark.skipif(os.name != "posix", reason="needs modes, links and pipes")
def test_saving_keeps_a_mode_a_link_and_a_pipe(model, tmp_path):
    real, link, pipe = (tmp_path / name for name in ("real", "link", "pipe"))
    real.touch(0o600)
    link.symlink_to(real)
    save_model(model, link)
    assert (link.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o600)
    assert load_model(real).best_params_ == model.best_params_
    os.mkfifo(pipe)
    received = []
    reader = threading.Thread(target=lambda: received.append(pipe.read_bytes()), daemon=True)
    reader.start()
    save_model(model, pipe)
    reader.join(60)
    assert pipe.is_fifo()
    real.write_bytes(*received)
    assert load_model(real).best_params_ == model.best_params_
