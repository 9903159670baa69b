"""AntPanelSurvival, and what the other estimators make of a time to an event."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import antlearn
from antlearn import AntFeatureSelector, AntPanelSurvival, load_model, plots, save_model
from problems import times_to_event

QUICK = {"max_features": 2, "n_ants": 3, "max_iter": 2, "cv": 3, "random_state": 0}
(X, Y), (NEW_X, NEW_Y) = times_to_event(400), times_to_event(4000, seed=1)


@pytest.fixture(scope="module")
def model():
    return AntPanelSurvival(**QUICK).fit(X, Y)


def is_true(model):
    low, high = model.estimated_interval_
    return (
        model.get_support(indices=True).tolist() == [1, 4]
        and 0.7 < low < model.score(NEW_X, NEW_Y) < high
    )


def kaplan_meier(y, time):
    times, events = np.unique(y["time"][y["event"] & (y["time"] <= time)], return_counts=True)
    return np.prod(1 - events / (y["time"][:, None] >= times).sum(axis=0))


def worst_quarter(model):
    said = model.predict_survival(NEW_X, 4)[:, 0]
    return max(
        abs(said[at].mean() - kaplan_meier(NEW_Y[at], 4)) for at in np.split(np.argsort(said), 4)
    )


@pytest.mark.parametrize("family", ["linear", "trees", "kernel"])
def test_each_family_finds_the_columns_and_gives_true_chances(family):
    model = AntPanelSurvival(model=family, **QUICK).fit(X, Y)
    assert is_true(model)
    assert worst_quarter(model) < 0.08


def test_the_chances_fall_with_time_and_with_risk_until_follow_up_ends(model):
    chances = model.predict_survival(X, [0, 1, 7.5, model.follow_up_])[np.argsort(model.predict(X))]
    assert all((np.diff(chances, axis=axis) <= 0).all() for axis in (0, 1))
    assert_array_equal(
        model.predict_survival(X, pd.Timedelta("36h")), model.predict_survival(X, 1.5)
    )
    with pytest.raises(ValueError, match="21 is past the follow-up"):
        model.predict_survival(X, [1, 21])
    with pytest.raises(ValueError, match="a number from 0"):
        model.predict_survival(X, [np.nan])


def test_every_form_of_y_and_any_unit_of_time_give_one_model(model):
    frame = pd.DataFrame({"time": pd.to_timedelta(Y["time"], "D"), "event": Y["event"] * 1.0})
    renamed = np.rec.fromarrays([Y["time"] * 1e-9, Y["event"]], names="years,died")
    for y in (frame, renamed):
        assert_array_equal(clone(model).fit(X, y).predict(X), model.predict(X))


def test_it_has_what_the_other_panels_have(model, tmp_path):
    assert model.narrow(X, Y, max_features=1).support_.sum() == 1
    assert model.held_out_importances(X, Y)[[1, 4]].min() > 0.05
    save_model(model, tmp_path)
    assert_array_equal(load_model(tmp_path).predict_survival(X, 3), model.predict_survival(X, 3))
    for _ in range(2):
        again = clone(model).set_params(checkpoint=tmp_path / "search", n_jobs=2).fit(X, Y)
        assert again.estimated_interval_ == model.estimated_interval_
    low, medium, high = (line.get_ydata()[5] for line in plots.plot_risk_groups(model).lines)
    assert low > medium > high
    assert_allclose(
        *plots.plot_survival_calibration(model, NEW_X, NEW_Y).lines[0].get_data(), atol=0.1
    )


@pytest.mark.parametrize(
    ("options", "given"),
    [
        ({"cv": StratifiedKFold(3)}, {"sample_weight": np.arange(400) % 3}),
        ({}, {"groups": np.arange(400) // 5}),
        ({"cv": TimeSeriesSplit(3)}, {}),
    ],
)
def test_weights_groups_and_periods(options, given):
    assert is_true(AntPanelSurvival(**QUICK | options).fit(X, Y, **given))


def test_the_mean_chance_is_true_with_tied_times_and_a_sample_that_favours_events():
    X, y = times_to_event(12_000)
    y["event"] &= y["time"] == 0
    y["time"] = ~y["event"]
    model = AntPanelSurvival(model="linear", max_samples=2000, **QUICK).fit(X, y)
    assert 1 - model.predict_survival(X, 0).mean() == pytest.approx(y["event"].mean(), rel=0.05)


@pytest.mark.parametrize(
    ("scoring", "low", "high"),
    [
        ("uno_c", 0.75, 0.85),
        ("neg_integrated_brier_score", -0.17, -0.11),
        (lambda model, X, y: model.predict_survival(X, 2).std(), 0.2, 0.35),
    ],
)
def test_other_metrics(scoring, low, high):
    assert low < AntPanelSurvival(scoring=scoring, **QUICK).fit(X, Y).estimated_score_ < high


def test_folds_with_no_pair_to_compare_are_left_out():
    y = Y[:30].copy()
    y["event"], y["time"] = np.arange(30) < 5, np.r_[1, 2, 3, 99, 99, np.arange(25) + 4]
    assert np.isfinite(
        AntPanelSurvival(**QUICK | {"cv": 5}).fit(X[:30], y).estimated_interval_
    ).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"time": Y["time"] - 1}, "not negative"),
        ({"time": np.r_[np.nan, Y["time"][1:]]}, "time 'time' is missing in 1 rows"),
        ({"time": pd.date_range("2020", periods=400)}, "must hold numbers"),
        ({"event": np.arange(400) < 4}, "too few events: 4"),
        ({"event": np.arange(400) % 3}, "more than two kinds"),
        ({"event": Y["event"] + 1}, "R's coding"),
        ({"event": True, "time": 1}, "No row outlasts an event"),
    ],
)
def test_a_wrong_y_is_refused(change, message):
    with pytest.raises(ValueError, match=message):
        AntPanelSurvival().fit(X, pd.DataFrame(Y).assign(**change))


def test_a_plain_y_and_a_foreign_metric_are_refused():
    with pytest.raises(ValueError, match="must hold times to an event"):
        AntPanelSurvival().fit(X, Y["time"])
    with pytest.raises(ValueError, match="harrell_c, uno_c"):
        AntPanelSurvival(scoring="r2").fit(X, Y)


@pytest.mark.parametrize(
    "name", [n for n in antlearn.__all__ if n.endswith(("Classifier", "Regressor", "SVC", "SVR"))]
)
def test_the_other_estimators_name_this_one(name):
    for y in (Y, pd.DataFrame(Y)):
        with pytest.raises(ValueError, match="use AntPanelSurvival"):
            getattr(antlearn, name)().fit(X, y)


@pytest.mark.filterwarnings("ignore:Optimization did not converge")
def test_a_selector_around_scikit_survival():
    linear, svm = (pytest.importorskip(f"sksurv.{name}") for name in ("linear_model", "svm"))
    cox = make_pipeline(StandardScaler(), linear.CoxPHSurvivalAnalysis(alpha=1.0))
    model = AntFeatureSelector(cox, **QUICK).fit(X[:200], pd.DataFrame(Y[:200]))
    assert is_true(model)
    assert len(model.predict_survival_function(X[:3])) == 3
    # These predict a time, and not a risk.
    y = Y.copy()
    y["time"] += 1 + y["event"] / 2
    assert AntFeatureSelector(linear.IPCRidge(), **QUICK).fit(X, y).score(NEW_X, NEW_Y) > 0.7
    assert is_true(AntFeatureSelector(svm.FastSurvivalSVM(rank_ratio=0.5), **QUICK).fit(X, y))
