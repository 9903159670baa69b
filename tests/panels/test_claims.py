"""What a fit claims is true of the model that it delivers."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer, log_loss, recall_score
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from antlearn import (
    AntFeatureSelector,
    AntPanelClassifier,
    AntPanelRegressor,
    AntStackingClassifier,
    AntStackingRegressor,
    AntSVR,
    load_model,
    save_model,
)

QUICK = {"n_ants": 2, "max_iter": 1, "cv": 3, "random_state": 0}
pytestmark = pytest.mark.filterwarnings("ignore:.*suspiciously", "ignore:The model may be")


def normal(n_rows, n_columns):
    random = np.random.default_rng(0)
    return pd.DataFrame(random.normal(size=(n_rows, n_columns))).add_prefix("x"), random


def test_a_fold_is_scored_by_the_panel_that_its_rows_alone_would_deliver():
    X, random = normal(300, 2)
    y = np.sin(2 * X["x0"]) + X["x1"] + 0.3 * random.normal(size=300)
    model = AntPanelRegressor(model="trees", keep=list(X), **QUICK | {"cv": KFold(3)}).fit(X, y)
    result = model._result_
    builder = model._builder(result.held_out.target, result.columns.seed)
    params = result.columns.curve.chosen()["folds"][2]["params"]
    alone = builder.fit(X, np.arange(2), params, result.adjustments, np.arange(200))
    # Only the scale differs, which the fold learned without its own rows.
    assert (
        np.corrcoef(alone.output("predict", X[200:]), model.oof_predictions_[200:])[0, 1] > 1 - 1e-9
    )


BY_CODE = make_pipeline(OneHotEncoder(handle_unknown="ignore"), Ridge(0.1))


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize(
    "model",
    [
        AntPanelRegressor(model="linear"),
        AntFeatureSelector(BY_CODE),
        AntStackingRegressor([("by code", BY_CODE)]),
    ],
    ids=["panel", "selector", "stack"],
)
def test_the_estimate_of_a_large_table_is_of_a_model_of_nearly_all_rows(model, grouped):
    random = np.random.default_rng(0)
    codes = random.integers(1000, size=20_000)
    X, y = pd.DataFrame({"code": pd.Categorical(codes)}), random.normal(size=1000)[codes]
    y += 0.3 * random.normal(size=20_000)
    groups = np.arange(15_000) % 6 if grouped else None
    model.set_params(max_samples=1500, **QUICK).fit(X[:15_000], y[:15_000], groups=groups)
    assert model.estimated_score_ == pytest.approx(model.score(X[15_000:], y[15_000:]), abs=0.03)
    assert model.estimated_score_ > 0.8


def flags(n_rows):
    random = np.random.default_rng(1)
    X = pd.DataFrame(1.0 * (random.random((n_rows, 2)) < 0.35), columns=["a", "b"])
    return X, 1 * (random.random(n_rows) < expit(2 * X["a"] + X["b"] - 2.2))


@pytest.mark.parametrize("aim", [0.6, 0.75, 0.85])
@pytest.mark.parametrize(
    "model",
    [AntPanelClassifier(model="linear"), AntStackingClassifier([("line", LogisticRegression())])],
    ids=["panel", "stack"],
)
def test_a_threshold_flags_all_equal_rows_or_none(model, aim):
    X, y = flags(900)
    model.set_params(threshold={"sensitivity": aim}, **QUICK).fit(X, y)
    assert (model.predict(X) == model.oof_predictions_).all()
    assert recall_score(y, model.predict(X)) >= aim


def test_a_table_of_counts_gives_the_model_of_its_individuals(tmp_path):
    X, y = flags(2000)
    cells = X.assign(y=y).value_counts().reset_index()
    given = cells[["a", "b"]], cells["y"]
    model = AntPanelClassifier(model="linear", **QUICK).fit(*given, sample_weight=cells["count"])
    best = log_loss(y, LogisticRegression().fit(X, y).predict_proba(X))
    assert log_loss(y, model.predict_proba(X)) == pytest.approx(best, abs=0.002)
    assert np.ptp(model.estimated_interval_) < 0.06
    save_model(model, tmp_path)
    loaded = load_model(tmp_path)
    assert loaded.oof_probabilities_.shape == (8, 2)
    small = loaded.narrow(*given, max_features=1, sample_weight=cells["count"])
    assert (small.get_feature_names_out().tolist(), small.estimated_score_ > 0.6) == (["a"], True)


def test_whole_weights_of_a_survey_are_no_counts():
    X, y = flags(100)
    weights = np.random.default_rng(0).integers(500, 1500, 100)
    model = AntPanelClassifier(model="linear", **QUICK).fit(X, y, sample_weight=weights)
    assert np.ptp(model.estimated_interval_) > 0.15


def test_copies_of_every_row_change_little_in_the_delivered_trees():
    X, random = normal(200, 3)
    y = random.random(200) < expit(2 * X["x0"])
    model = AntPanelClassifier(model="trees", keep=list(X), **QUICK)
    once, rows = model.fit(X, y).predict_proba(X), np.tile(np.arange(200), 3)
    assert np.abs(model.fit(X.iloc[rows], y.iloc[rows]).predict_proba(X) - once).mean() < 0.05


@pytest.mark.parametrize(("labels", "positive"), [((1, 2), 1), ((0, 1), 1), (("b", "a"), "b")])
def test_one_class_is_positive_for_the_score_the_threshold_and_the_importances(labels, positive):
    X, random = normal(400, 2)
    y = np.array(labels)[1 * (random.random(400) < expit(2 * X["x0"]))]
    options = {"scoring": "recall", "threshold": {"sensitivity": 0.9}}
    model = AntPanelClassifier(model="linear", **options, **QUICK).fit(X, y)
    assert model.estimated_score_ == pytest.approx(0.9, abs=0.01)
    assert recall_score(y, model.predict(X), pos_label=positive) == pytest.approx(0.9, abs=0.03)
    assert 0.1 < model.held_out_importances(X, y)[0] < 0.35


@pytest.mark.parametrize("scoring", ["accuracy", "roc_auc", "f1"])
def test_a_few_like_sites_cost_little_certainty(scoring):
    X, random = normal(8000, 2)
    y = 1 * (random.random(8000) < expit(1.5 * X["x0"] - 1))
    model = AntPanelClassifier(model="linear", scoring=scoring, **QUICK)
    width = np.ptp(model.fit(X[:2000], y[:2000]).estimated_interval_)
    low, high = model.fit(X[:2000], y[:2000], groups=np.arange(2000) % 8).estimated_interval_
    assert high - low < 2 * width
    assert low < get_scorer(scoring)(model, X[2000:], y[2000:]) < high


REGRESSORS = {
    "panel": AntPanelRegressor(model="linear", keep=["x0", "noisy"]),
    "svr": AntSVR(keep=["x0", "noisy"]),
    "stack": AntStackingRegressor([("line", Ridge())]),
}


@pytest.mark.parametrize("name", REGRESSORS)
def test_a_range_follows_the_noise_of_a_column_also_once_saved(name, tmp_path):
    X, random = normal(5000, 1)
    X["noisy"] = 1.0 * (random.random(5000) < 0.2)
    y = X["x0"] + random.normal(size=5000) * (0.3 + 2 * X["noisy"])
    save_model(REGRESSORS[name].set_params(**QUICK).fit(X[:800], y[:800]), tmp_path)
    holds = y[800:].between(*load_model(tmp_path).predict_interval(X[800:]).T)
    assert holds.groupby(X["noisy"]).mean().tolist() == pytest.approx([0.9, 0.9], abs=0.06)


@pytest.mark.parametrize("name", REGRESSORS)
def test_a_value_far_outside_training_is_named(name):
    X = pd.DataFrame({"x0": np.arange(60.0), "noisy": np.arange(60.0) % 2})
    model = REGRESSORS[name].set_params(**QUICK).fit(X, X["x0"] % 7 + X["x0"])
    with pytest.warns(UserWarning, match="'x0' holds 500, far outside the 0 to 59 of training"):
        model.predict(X[:2].assign(x0=[70.0, 500.0]))


@pytest.mark.parametrize(("low", "high"), [(0, np.inf), (-1, 1), (-np.inf, 0)])
def test_a_range_stays_within_the_bounds_at_which_y_piles_up(low, high):
    X, random = normal(400, 1)
    y = (X["x0"] + random.normal(size=400)).clip(low, high)
    bounds = AntPanelRegressor(model="linear", **QUICK).fit(X, y).predict_interval(X)
    assert low <= bounds.min() < bounds.max() <= high


@pytest.mark.parametrize("n_rows", [12, 150])
def test_no_centre_of_a_kernel_is_a_training_row(n_rows):
    X, _ = normal(n_rows, 3)
    panel = AntPanelRegressor(model="kernel", keep=list(X), **QUICK).fit(X, X.prod(axis=1)).panel_
    clip, features, _ = panel.parts["kernel"].steps
    rows = clip(panel.terms.of_codes(X.to_numpy()))
    assert np.abs(rows[:, None] - features.centres).max(axis=2).min() > 1e-3


@pytest.mark.parametrize("seed", range(8))
def test_a_small_survey_without_equal_rows_is_no_table_of_counts(seed):
    random = np.random.default_rng(seed)
    X, y = 1.0 * random.integers(5, size=(30, 2)), 1.0 * random.integers(10, size=30)
    model = AntPanelRegressor(model="linear", **QUICK)
    model.fit(X, y, sample_weight=random.integers(500, 3000, 30))
    assert np.ptp(model.estimated_interval_) > 0.1


def test_the_few_cases_among_millions_all_count():
    X, y = np.repeat(np.arange(5.0), 2)[:, None], np.tile([0, 1], 5)
    counts = np.ravel([[10**7, 20 * 2**dose] for dose in range(5)])
    model = AntPanelClassifier(model="linear", scoring="roc_auc", **QUICK)
    low, high = model.fit(X, y, sample_weight=counts).estimated_interval_
    assert 0.68 < low < model.estimated_score_ < high < 0.8


def test_the_highest_dose_of_an_experiment_is_no_cap_on_a_range():
    dose = np.repeat(np.arange(30.0), 10)[:, None]
    model = AntPanelRegressor(model="linear", **QUICK).fit(dose, 2 * dose[:, 0] + 5)
    assert model.predict_interval([[35.0]])[0] == pytest.approx([75, 75], abs=0.5)


@pytest.mark.parametrize(("is_label_of_group", "lowest"), [(False, 0.98), (True, 0.6)])
def test_flawless_groups_are_as_sure_as_their_independent_labels(is_label_of_group, lowest):
    X, random = normal(1200, 1)
    groups = np.arange(1200) % 12
    y = groups % 2 if is_label_of_group else random.integers(2, size=1200)
    model = AntPanelClassifier(model="linear", **QUICK).fit(X.add(20 * y, axis=0), y, groups=groups)
    assert lowest < model.estimated_interval_[0] < lowest + 0.2
