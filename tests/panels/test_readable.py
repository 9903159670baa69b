"""Curves and cards find the true shapes, obey directions, and are the default where they do."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from antlearn import AntPanelClassifier, AntPanelRegressor, AntPanelSurvival
from antlearn._panel.grid import roundest
from antlearn._targets.survival.parsing import survival_array

QUICK = {"n_ants": 2, "max_iter": 1, "cv": 3, "random_state": 0}


def table(n_rows, seed=0):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.uniform(0, 100, (n_rows, 5)), columns=["line", "u", "step", "a", "b"])
    signal = X["line"] / 40 + np.square(X["u"] - 50) / 900 + 2 * (X["step"] > 70) - 2.8
    return X, signal.to_numpy(), random


def fitted(task, X, signal, random, **options):
    if task == "classes":
        return AntPanelClassifier(**QUICK | options).fit(X, random.random(len(X)) < expit(signal))
    if task == "numbers":
        return AntPanelRegressor(**QUICK | options).fit(X, signal + random.normal(size=len(X)) / 2)
    times = random.exponential(np.exp(-signal))
    return AntPanelSurvival(**QUICK | options).fit(X, survival_array(times < 2, times.clip(max=2)))


@pytest.mark.parametrize("task", ["classes", "numbers", "survival"])
def test_a_curve_stays_straight_bends_or_steps_as_the_rows_say(task):
    model = fitted(task, *table(3000), model="additive")
    assert list(model.curves_) == ["line", "u", "step"]

    def part(name, values):
        return np.interp(values, model.curves_[name]["knots"], model.curves_[name]["values"])

    assert_allclose(np.diff(part("line", [10, 30, 50, 70, 90])), 0.5, atol=0.15)
    assert_allclose(part("u", [10, 90]) - part("u", 50), 1600 / 900, atol=0.4)
    assert_allclose(np.diff(part("step", [10, 67, 73, 95])), [0, 2, 0], atol=0.45)
    assert max(len(each["knots"]) for each in model.curves_.values()) <= 21
    X = table(50, 1)[0]
    scores = model.decision_function(X) if task == "classes" else model.predict(X)
    assert_allclose(model.intercept_ + sum(part(name, X[name]) for name in model.curves_), scores)


def test_a_card_has_few_bands_round_cuts_and_whole_points():
    X, signal, random = table(2000)
    X["town"] = random.choice(list("abcdefgh"), 2000)
    signal = signal + X["town"].map(ord).to_numpy() % 4 / 2 - 0.7
    X.loc[::10, "line"] = np.nan
    model = fitted("classes", X, signal, random, model="points", max_features=4)
    card = pd.DataFrame(model.points_)
    by_column = card.groupby("column")["points"]
    assert set(card["column"]) == {"line", "u", "step", "town"}
    assert by_column.size().max() <= 6
    assert (by_column.min() == 0).all()
    assert card["points"].dtype == int
    assert card["points"].max() <= 20
    assert card["band"][card["column"] == "step"].str.contains(r"\b(?:69|70|71)\b").any()
    assert not card["band"].str.contains(r"\.\d\d").any()
    # Equal totals have one risk, and each further point adds the same to its log odds.
    steps = np.diff(np.unique(model.decision_function(X).round(9)))
    assert_allclose(steps / steps.min(), np.round(steps / steps.min()), atol=1e-5)


def test_a_missing_number_is_not_read_from_where_no_row_lies():
    random = np.random.default_rng(0)
    gain = np.where(random.random(800) < 0.9, 0, random.uniform(100, 5000, 800))
    y = np.where(gain > 0, gain / 500 - 6, 0) + random.normal(size=800) / 3
    model = AntPanelRegressor(model="additive", **QUICK).fit(gain[:, None], y)
    assert model.predict([[np.nan]])[0] == pytest.approx(0, abs=0.1)


def test_a_card_is_refused_for_three_classes():
    with pytest.raises(ValueError, match="cannot tell 3 classes apart"):
        AntPanelClassifier(model="points").fit(table(30)[0], np.arange(30) % 3)


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(0, 1, 1), (-3, 8, 0), (41.2, 47, 45), (61, 64.5, 63), (0.21, 0.26, 0.25), (-9, -7.5, -8)],
)
def test_the_roundest_number(low, high, expected):
    assert roundest(low, high) == expected


def test_the_default_can_be_read_unless_a_blend_is_clearly_better():
    X, signal, random = table(1500, 1)
    assert hasattr(fitted("classes", X, X["line"] / 25 - 2, random), "coefficients_")
    assert hasattr(fitted("numbers", X, signal, random), "curves_")
    blend = fitted("numbers", X, signal + (X["a"] - 50) * (X["b"] - 50) / 600, random)
    assert not hasattr(blend, "formula")


@pytest.mark.parametrize("task", ["classes", "numbers", "survival"])
@pytest.mark.parametrize("family", ["linear", "additive", "points", "trees", "auto"])
def test_directions_hold_for_every_row_and_value(task, family):
    X, signal, random = table(500)
    signal = signal + (X["a"] - 50) * (X["line"] - 50) / 900
    X.loc[::9, "u"] = np.nan
    directions = {"line": 1, "u": 1, "step": -1, "a": -1}
    model = fitted(task, X, signal, random, model=family, monotonic_cst=directions, min_features=5)
    assert "kernel" not in model.model_weights_
    values, rows = np.r_[-1e6, np.linspace(-20, 120, 140), 1e6], X[:25]
    for name, direction in directions.items():
        tried = rows.loc[rows.index.repeat(len(values))].assign(**{name: np.tile(values, 25)})
        with pytest.warns(UserWarning, match="far outside"):
            said = model.decision_function(tried) if task == "classes" else model.predict(tried)
        rises = direction * np.diff(said.reshape(25, -1))
        assert rises.min() >= -1e-12
        assert name != "line" or rises.sum(axis=1).mean() > 0.5


@pytest.mark.parametrize("family", ["linear", "additive", "trees"])
def test_a_column_that_goes_against_its_direction_takes_no_place(family):
    X, _, random = table(600)
    signal = (3 * X["a"] + X["b"]) / 50
    model = fitted(
        "numbers", X, signal, random, model=family, monotonic_cst=[0, 0, 0, -1, 1], max_features=1
    )
    assert model.get_feature_names_out().tolist() == ["b"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": ["linear", "kernel"], "monotonic_cst": {"a": 1}}, "'kernel' cannot obey"),
        ({"monotonic_cst": {"c": 1}}, "'c', which is not a column"),
        ({"monotonic_cst": {"a": 2}}, "must be 1, 0 or -1"),
        ({"monotonic_cst": [1]}, "each of 2 columns"),
        ({"monotonic_cst": {"town": 1}}, "'town', which holds categories"),
        ({"monotonic_cst": {"a": 1}}, "needs two classes"),
    ],
)
def test_directions_that_cannot_hold_are_refused(options, message):
    X = pd.DataFrame({"a": np.arange(30.0), "town": ["x", "y"] * 15})
    with pytest.raises(ValueError, match=message):
        AntPanelClassifier(**options).fit(X, np.arange(30) % 3)


@pytest.mark.parametrize("family", ["auto", "additive", "points"])
def test_directions_hold_on_a_target_without_noise(family):
    random = np.random.default_rng(2)
    X = pd.DataFrame({"a": random.integers(0, 10, 600), "g": random.choice(list("abcd"), 600)})
    y = 3.0 * (X["a"] > 4) + (X["g"] == "a")
    model = AntPanelRegressor(model=family, monotonic_cst={"a": 1}, **QUICK).fit(X, y)
    assert model.score(X, y) > 0.99


@pytest.mark.parametrize("sign", [1, -1])
def test_an_unseen_category_gets_the_band_nearest_to_the_average(sign):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"g": random.choice(["a", "b", "rare"], 900, p=[0.47, 0.47, 0.06])})
    model = fitted("classes", X, sign * np.where(X["g"] == "rare", 2, -2.5), random, model="points")
    unseen, usual, rare = model.decision_function(pd.DataFrame({"g": [None, "a", "rare"]}))
    assert abs(unseen - usual) < abs(unseen - rare) / 3


def test_a_column_of_one_value_or_none_has_a_knot():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"ticked": random.choice([1, np.nan], 200)})
    model = fitted("numbers", X, 10.0 * X["ticked"].notna(), random, model="additive")
    curve = model.curves_["ticked"]
    part = np.interp(1, curve["knots"], curve["values"])
    assert model.intercept_ + part == pytest.approx(10, abs=0.2)
    assert f"{part:.5f}"[:-1] in model.formula()


def test_a_family_keeps_its_score_when_a_readable_model_is_preferred():
    X, _, random = table(200, 9)
    model = fitted("classes", X, X["line"] / 25 - 2, random)
    assert hasattr(model, "formula")
    assert np.isfinite([model.model_scores_[name] for name in ("trees", "kernel")]).any()
