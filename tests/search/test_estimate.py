"""The estimate, its interval, the held-out predictions and the warnings, for every estimator."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import is_classifier
from sklearn.metrics import accuracy_score, mean_absolute_error, r2_score
from sklearn.model_selection import TimeSeriesSplit

from antlearn import AntSVC
from problems import additive
from searches import KINDS, PANELS, Maker


@pytest.fixture(params=[*KINDS, *PANELS])
def make(request):
    return Maker(request.param, "robust")


def noisy(make, n_rows=150, seed=0):
    X, y = make.data(n_rows, seed)
    return X + 0.5 * additive(n_rows, 8, seed + 100)[0], y


def test_the_estimate_is_the_score_of_the_held_out_predictions(make):
    X, y = noisy(make)
    model = make().fit(X, y)
    score, (low, high) = (
        accuracy_score if is_classifier(model) else r2_score,
        model.estimated_interval_,
    )
    assert model.estimated_score_ == pytest.approx(score(y, model.oof_predictions_))
    assert model.oof_predictions_.dtype == y.dtype
    assert low < model.estimated_score_ < high < low + 0.35
    assert model.estimated_score_ == pytest.approx(model.score(*noisy(make, 2000, 1)), abs=0.1)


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


def test_a_row_that_was_never_held_out_has_no_prediction(make):
    model = make(cv=TimeSeriesSplit(4)).fit(*noisy(make))
    is_missing = pd.isna(model.oof_predictions_)
    assert is_missing[:30].all()
    assert not is_missing[60:].any()


def test_groups_of_like_rows_widen_the_interval(make):
    X, y = noisy(make, 40)
    X, y = np.repeat(X, 6, axis=0) + 1e-3 * additive(240, 8, 7)[0], np.repeat(y, 6)
    grouped = make().fit(X, y, groups=np.arange(240) // 6)
    assert np.ptp(grouped.estimated_interval_) > 1.5 * np.ptp(make().fit(X, y).estimated_interval_)


def test_on_shuffled_labels_the_interval_covers_chance_and_a_warning_says_so(make):
    X, y = make.data(200)
    with pytest.warns(
        UserWarning, match="may be no better than always predicting the (mean|commonest)"
    ):
        model = make().fit(X, np.random.default_rng(0).permutation(y))
    assert model.estimated_interval_[0] <= (0.55 if is_classifier(model) else 0)


def test_a_good_model_on_a_clean_table_gets_no_warning(make, recwarn):
    make().fit(*noisy(make))
    assert not recwarn.list


def test_without_an_estimate_a_warning_says_why():
    make = Maker("svc", "robust")
    with pytest.warns(UserWarning, match="no estimate.*max_time ran out"):
        model = make(max_time=0).fit(*make.data())
    assert np.isnan([*model.estimated_interval_, *model.oof_predictions_]).all()


def test_a_column_that_gives_the_target_away_is_named(make):
    X, y = noisy(make)
    with pytest.warns(UserWarning, match="'refund' predicts the target suspiciously well"):
        make().fit(pd.DataFrame(X).add_prefix("x").assign(refund=3 * y + 1), y)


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


def test_after_a_sample_the_estimate_comes_from_models_of_more_rows():
    def rows(n_rows, seed):
        X = np.random.default_rng(seed).uniform(-3, 3, size=(n_rows, 2))
        return X, np.sin(3 * X[:, 0]) * np.sin(3 * X[:, 1]) > 0

    model = AntSVC(max_samples=200, max_iter=2, random_state=0).fit(*rows(1000, 0))
    assert model.estimated_score_ > model.size_curve_["score"].max() + 0.05
    assert model.estimated_score_ == pytest.approx(model.score(*rows(3000, 1)), abs=0.08)
