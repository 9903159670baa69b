"""Thresholds, the added value and prediction intervals."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.metrics import precision_score, recall_score

from antlearn import AntPanelClassifier, AntPanelRegressor, load_model, save_model
from searches import Maker


def rare(n_rows=600, seed=0):
    random = np.random.default_rng(seed)
    y = random.random(n_rows) < 0.15
    return random.normal(size=(n_rows, 8)) + 1.2 * y[:, None] * (np.arange(8) < 2), y


def classifier(kind, **options):
    return Maker(kind, "robust")(**options, **({"model": "linear"} if kind == "panel" else {}))


MEASURES = {
    "sensitivity": recall_score,
    "precision": precision_score,
    "share": lambda _, said: said.mean(),
}


@pytest.mark.parametrize("kind", ["panel", "stack"])
@pytest.mark.parametrize(
    ("aim", "value"), [("sensitivity", 0.9), ("precision", 0.6), ("share", 0.05)]
)
def test_a_threshold_meets_its_aim_on_held_out_and_on_new_rows(kind, aim, value):
    (X, y), (new, truth) = rare(), rare(5000, seed=1)
    model = classifier(kind, threshold={aim: value}).fit(X, y)
    assert value <= MEASURES[aim](y, model.oof_predictions_) < value + 0.02
    assert model.estimated_score_ == pytest.approx((model.oof_predictions_ == y).mean())
    assert_array_equal(model.predict(new), model.predict_proba(new)[:, 1] >= model.threshold_)
    assert MEASURES[aim](truth, model.predict(new)) == pytest.approx(value, rel=0.1, abs=0.02)


def test_a_threshold_overrides_the_metric_and_is_saved(tmp_path):
    X, y = rare()
    model = classifier("panel", threshold=0.9, scoring="f1", pos_label=False).fit(X, y)
    save_model(model, tmp_path)
    for each in (load_model(tmp_path), model.narrow(X, y, max_features=1)):
        assert each.threshold_ == 0.9
        assert_array_equal(each.predict(X), each.predict_proba(X)[:, 0] < 0.9)
        assert_array_equal(each.predict(X), each.decision_function(X) > 0)


def test_a_precision_out_of_reach_is_said():
    X, y = rare()
    with pytest.warns(UserWarning, match="No threshold reaches a precision of 1"):
        classifier("panel", threshold={"precision": 1}).fit(X[:, 2:], y)


@pytest.mark.parametrize("threshold", [2, "0.5", {"recall": 0.9}, {"share": 0}, np.nan, {}])
def test_a_wrong_threshold_is_refused(threshold):
    with pytest.raises(ValueError, match="must be a probability"):
        AntPanelClassifier(threshold=threshold).fit(*rare(40))


def test_a_threshold_needs_two_classes_and_an_aim_needs_held_out_rows():
    X, y = rare(60)
    with pytest.raises(ValueError, match="needs two classes"):
        AntPanelClassifier(threshold=0.3).fit(X, np.arange(60) % 3)
    with pytest.raises(ValueError, match="only strategy='robust'"):
        Maker("stack", "classic")(threshold={"share": 0.1}).fit(X, y)


@pytest.mark.parametrize("kind", ["panel", "svc", "selector"])
def test_the_added_value_is_the_gain_over_the_kept_columns(kind):
    X, y = rare(900)
    X[:, 7] = X[:, 0] + X[:, 7] / 100
    options = {"scoring": "roc_auc", "min_features": 3, "max_features": 3}
    model = classifier(kind, keep=[0], **options).fit(X, y)
    # One such column has an AUC of 0.80, and two have 0.885.
    assert 0 < model.added_interval_[0] < 0.085 < model.added_interval_[1] < 0.16
    assert model.substitutes_["x0"] == []
    low, high = classifier(kind, keep=[0, 1], **options).fit(X, y).added_interval_
    assert -0.05 < low < 0 < high + 0.01 < 0.05


def test_a_panel_of_the_kept_columns_alone_adds_nothing():
    X, y = rare()
    model = classifier("panel", keep=[0]).fit(X, y).narrow(X, y, max_features=1)
    assert (model.added_score_, model.added_interval_) == (0, (0, 0))


@pytest.mark.parametrize("kind", ["panel-regressor", "svr", "regressor"])
def test_intervals_hold_and_widen_with_the_errors(kind):
    random = np.random.default_rng(0)
    X = random.uniform(size=(6000, 8))
    y = 10 * X[:, 0] + (0.2 + 2 * X[:, 0]) * random.normal(size=6000)
    options = {"max_features": 1} if kind != "regressor" else {}
    model = Maker(kind, "robust")(**options).fit(X[:1000], y[:1000])
    order = 1000 + np.argsort(X[1000:, 0])
    low, high = model.predict_interval(X[order]).T
    holds = ((low <= y[order]) & (y[order] <= high)).reshape(4, -1).mean(axis=1)
    assert 0.87 < holds.mean() < 0.93
    assert holds.min() > 0.84
    assert (high - low)[-1000:].mean() > 3 * (high - low)[:1000].mean()


def test_a_coverage_that_the_rows_cannot_give_is_refused():
    X = np.random.default_rng(0).normal(size=(30, 2))
    model = AntPanelRegressor(model="linear").fit(X, X.sum(axis=1))
    for coverage, message in [(0.99, "needs 199 held-out rows"), (90, "between 0 and 1")]:
        with pytest.raises(ValueError, match=message):
            model.predict_interval(X, coverage)
    assert not hasattr(AntPanelClassifier(), "predict_interval")
