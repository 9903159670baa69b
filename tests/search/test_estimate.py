"""The estimate, its interval, the held-out predictions and the warnings."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import is_classifier, is_regressor
from sklearn.metrics import accuracy_score, mean_absolute_error, r2_score
from sklearn.model_selection import TimeSeriesSplit

from antlearn import AntPanelRegressor, AntSVC
from problems import additive
from searches import ROBUST, Maker


def noisy(make, n_rows=150, seed=0):
    X, y = make.data(n_rows, seed)
    return X + 0.5 * additive(n_rows, 8, seed + 100)[0], y


@pytest.mark.parametrize("kind", [kind for kind, _ in ROBUST])
def test_the_estimate_is_the_score_of_the_held_out_predictions_and_needs_no_warning(kind, recwarn):
    make = Maker(kind, "robust")
    X, y = noisy(make)
    model = make().fit(X, y)
    assert not recwarn.list
    low, high = model.estimated_interval_
    assert low < model.estimated_score_ < high < low + 0.35
    assert model.estimated_score_ == pytest.approx(model.score(*noisy(make, 2000, 1)), abs=0.1)
    # Harrell's C is a mean over the folds, since the risks of two models have no common scale.
    if kind != "survival":
        score = accuracy_score if is_classifier(model) else r2_score
        assert model.estimated_score_ == pytest.approx(score(y, model.oof_predictions_))
        assert model.oof_predictions_.dtype == y.dtype


@pytest.mark.parametrize("kind", ["svr", "regressor"])
def test_the_estimate_is_in_the_unit_of_scoring(kind):
    make = Maker(kind, "robust")
    X, y = noisy(make)
    model = make(scoring="neg_mean_absolute_error").fit(X, 1000 * y)
    error = mean_absolute_error(1000 * y, model.oof_predictions_)
    assert model.estimated_score_ == pytest.approx(-error)


@pytest.mark.parametrize("kind", ["svc", "stack"])
def test_held_out_probabilities_agree_with_the_predictions(kind):
    make = Maker(kind, "robust")
    X, y = noisy(make)
    model = make().fit(X, np.array(["no", "yes"], dtype=object)[y])
    assert_allclose(model.oof_probabilities_.sum(axis=1), 1)
    assert_array_equal(
        model.classes_[model.oof_probabilities_.argmax(axis=1)], model.oof_predictions_
    )


@pytest.mark.parametrize("kind", ["svr", "selector", "panel", "survival", "stack"])
def test_a_row_that_was_never_held_out_has_no_prediction(kind):
    make = Maker(kind, "robust")
    model = make(cv=TimeSeriesSplit(4)).fit(*noisy(make))
    is_missing = pd.isna(model.oof_predictions_)
    assert is_missing[:30].all()
    assert not is_missing[60:].any()


@pytest.mark.parametrize("kind", ["svc", "selector", "panel-regressor", "survival", "stack"])
def test_groups_of_like_rows_hardly_narrow_the_interval(kind):
    make = Maker(kind, "robust")
    X, y = noisy(make, 40)
    width = np.ptp(make().fit(X, y).estimated_interval_)
    X, y = np.repeat(X, 6, axis=0) + 1e-3 * additive(240, 8, 7)[0], np.repeat(y, 6)
    grouped = make().fit(X, y, groups=np.arange(240) // 6)
    # Six times as many independent rows would leave 0.41 of the width.
    assert np.ptp(grouped.estimated_interval_) > 0.5 * width


def test_on_shuffled_labels_the_interval_covers_chance_and_a_warning_says_so(by_task):
    X, y = by_task.data(200)
    with pytest.warns(
        UserWarning, match="may be no better than always predicting the (mean|commonest|same risk)"
    ):
        model = by_task().fit(X, np.random.default_rng(0).permutation(y))
    assert model.estimated_interval_[0] <= (0 if is_regressor(model) else 0.55)


def test_without_an_estimate_a_warning_says_why():
    make = Maker("svc", "robust")
    with pytest.warns(UserWarning, match="no estimate.*max_time ran out"):
        model = make(max_time=0).fit(*make.data())
    assert np.isnan([*model.estimated_interval_, *model.oof_predictions_]).all()


def test_a_column_that_gives_the_target_away_is_named(by_task):
    X, y = noisy(by_task)
    refund = 3 * (y["time"] if y.dtype.names else y) + 1
    with pytest.warns(UserWarning, match="'refund' predicts the target suspiciously well"):
        by_task(max_iter=1).fit(pd.DataFrame(X).add_prefix("x").assign(refund=refund), y)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([f"{at / 7:.2f}" for at in range(90)], "numbers as text"),
        ([f"p{at}" for at in range(90)], "hardly repeats"),
    ],
)
def test_text_that_is_of_no_use_is_named(values, message):
    make = Maker("svc", "robust")
    X, y = make.data()
    with pytest.warns(UserWarning, match=f"'note' hold .*{message}"):
        make().fit(pd.DataFrame(X).add_prefix("x").assign(note=values), y)


def test_text_that_repeats_in_the_table_but_not_in_its_sample_is_not_called_useless():
    random = np.random.default_rng(0)
    site = random.integers(600, size=3000)
    X = pd.DataFrame({"site": [f"s{at}" for at in site], "x": random.normal(size=3000)})
    with warnings.catch_warnings(action="error"):
        AntPanelRegressor(model="linear", max_samples=100, max_iter=1, random_state=0).fit(
            X, X["x"] + random.normal(size=3000)
        )


def test_after_a_sample_the_estimate_comes_from_models_of_more_rows():
    def rows(n_rows, seed):
        X = np.random.default_rng(seed).uniform(-3, 3, size=(n_rows, 2))
        return X, np.sin(3 * X[:, 0]) * np.sin(3 * X[:, 1]) > 0

    model = AntSVC(max_samples=200, max_iter=2, random_state=0).fit(*rows(1000, 0))
    assert model.estimated_score_ > model.size_curve_["score"].max() + 0.05
    assert model.estimated_score_ == pytest.approx(model.score(*rows(3000, 1)), abs=0.08)
