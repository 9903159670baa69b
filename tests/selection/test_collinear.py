"""SVMs on columns that are nearly equal, where y follows their small differences."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from antlearn import AntSVC, AntSVR, load_model, save_model
from problems import additive, spectra

QUICK = {"n_ants": 4, "max_iter": 1, "random_state": 0}


@pytest.fixture(scope="module")
def fitted():
    return AntSVR(max_features=6, **QUICK).fit(*spectra(80))


def test_a_regressor_learns_them_and_says_so(fitted):
    low, high = fitted.estimated_interval_
    assert 0.95 < low < fitted.score(*spectra(500, 1)) < high
    assert fitted.narrow(*spectra(80), max_features=5).score(*spectra(500, 1)) > 0.95
    assert fitted.held_out_importances(*spectra(80)).max() > 0.5


def test_its_parts_stay_those_of_scikit_learn_and_can_be_saved(fitted, tmp_path):
    X, _ = spectra(50, 1)
    assert fitted.best_params_.items() <= fitted.estimator_.get_params().items()
    by_parts = fitted.estimator_.predict(fitted.preprocessor_.transform(fitted.transform(X)))
    save_model(fitted, tmp_path / "model")
    assert_allclose(load_model(tmp_path / "model").predict(X), by_parts)


@pytest.mark.parametrize("groups", [None, np.arange(90) // 3])
def test_a_classifier_learns_them(groups):
    (X, y), (new_X, new_y) = spectra(90), spectra(500, 1)
    model = AntSVC(max_features=6, **QUICK).fit(X, y > 0, groups=groups)
    assert model.score(new_X, new_y > 0) > 0.9


def test_the_only_two_columns_may_be_whitened_and_a_checkpoint_keeps_that_apart(tmp_path):
    X, _ = additive(100)
    X, y = np.column_stack([X[:, 0], X[:, 0] + X[:, 1] / 1000]), X[:, 1]
    first, again = (AntSVR(checkpoint=tmp_path / "search", **QUICK).fit(X, y) for _ in range(2))
    assert first.estimated_score_ > 0.95
    assert_array_equal(again.history_["score"], first.history_["score"])


def test_other_tables_are_never_whitened():
    history = AntSVC(**QUICK).fit(*additive()).history_
    assert {name for params in history["params"] for name in params} == {"C", "gamma"}
