"""The arithmetic of survival, against scikit-survival's. The times have ties and zeros."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize

from antlearn import AntPanelSurvival, _native, save_model
from antlearn._targets.survival import hazards
from antlearn._targets.survival.likelihood import Cox
from antlearn.cli import main
from problems import times_to_event

linear_model, metrics, nonparametric = (
    pytest.importorskip(f"sksurv.{name}") for name in ("linear_model", "metrics", "nonparametric")
)
#: The ties of Y are light, and those of GROUPED are heavy.
X, Y = times_to_event(300, digits=2)
GROUPED = times_to_event(300)[1]
ONES = np.ones(300)
REFERENCE = linear_model.CoxPHSurvivalAnalysis(alpha=3.0, tol=1e-12).fit(X, Y)


def fitted(X, y, weights):
    rows, width = ("cox", np.asfortranarray(Cox().targets(y)), weights), X.shape[1]
    penalty, features = (np.full(width, 3.0), np.zeros((width, 1))), X.T.astype(np.float32).ravel()
    return _native.solve_ridge(features, rows, penalty, np.zeros(width), 1e-9)[0]


@pytest.fixture(scope="module")
def model():
    return AntPanelSurvival(model="linear", max_features=2, max_iter=1, random_state=0).fit(X, Y)


def test_the_cox_fit_and_its_baseline_hazard():
    assert len(np.unique(Y["time"])) < 280
    slopes = fitted(X, Y, ONES)
    assert_allclose(slopes, REFERENCE.coef_, atol=1e-4)
    theirs = REFERENCE.cum_baseline_hazard_
    assert_allclose(hazards.baseline_hazard(Y, X @ slopes, ONES).at(theirs.x), theirs.y, rtol=1e-4)
    assert_allclose(
        hazards.kaplan_meier(Y, ONES)[:2],
        nonparametric.kaplan_meier_estimator(Y["event"], Y["time"]),
    )


def test_heavy_ties_get_the_exact_likelihood_of_grouped_times():
    steps = np.unique(GROUPED["time"][GROUPED["event"]])
    rows, at = np.nonzero(GROUPED["time"][:, None] >= steps)
    has_event = GROUPED["event"][rows] & (GROUPED["time"][rows] == steps[at])
    design = np.c_[X[rows], np.eye(len(steps))[at]]

    def loss(values):
        expected = np.exp(design @ values)
        lost = np.where(has_event, -np.log(-np.expm1(-expected)), expected)
        return lost.sum() + 1.5 * values[:8] @ values[:8]

    best = minimize(loss, np.zeros(design.shape[1]))
    assert_allclose(slopes := fitted(X, GROUPED, ONES), best.x[:8], atol=1e-3)
    nats = Cox().nats((X @ slopes)[:, None], GROUPED, ONES)
    assert nats + 1.5 * slopes @ slopes == pytest.approx(best.fun, abs=0.01)
    baseline = hazards.baseline_hazard(GROUPED, X @ slopes, ONES)
    assert_allclose(baseline.values, np.exp(best.x[8:]).cumsum(), rtol=0.01)


def test_the_three_metrics(model, tmp_path, capsys):
    # Rounded columns give tied risks.
    rows, file = X.round(), tmp_path / "rows.csv"
    pd.DataFrame(rows).add_prefix("x").assign(**pd.DataFrame(Y)).to_csv(file, index=False)
    save_model(model, tmp_path)
    assert main(["evaluate", str(tmp_path), str(file), "--target", "time", "--json"]) == 0
    times = Y["time"][Y["time"] < Y["time"].max()]
    horizons = np.unique(np.quantile(times, np.linspace(0.1, 0.9, 17), method="lower"))
    risks, chances = model.predict(rows), model.predict_survival(rows, horizons)
    theirs = {
        "harrell_c": metrics.concordance_index_censored(Y["event"], Y["time"], risks)[0],
        "uno_c": metrics.concordance_index_ipcw(Y, Y, risks, horizons[-1] + 1e-9)[0],
        "neg_integrated_brier_score": -metrics.integrated_brier_score(Y, Y, chances, horizons),
    }
    assert json.loads(capsys.readouterr().out)["metrics"] == pytest.approx(theirs, abs=1e-9)


def test_a_whole_weight_counts_as_so_many_rows(model):
    Y = GROUPED
    counts = np.random.default_rng(0).integers(1, 4, 300)
    rows, weights, risks = np.repeat(np.arange(300), counts), counts.astype(float), X[:, 1]
    assert_allclose(fitted(X, Y, weights), fitted(X[rows], Y[rows], np.ones(len(rows))), atol=1e-4)
    weighted = hazards.baseline_hazard(Y, risks, weights)
    assert_allclose(weighted[1], hazards.baseline_hazard(Y[rows], risks[rows], 0 * rows + 1)[1])
    assert model.score(X, Y, sample_weight=weights) == pytest.approx(
        metrics.concordance_index_censored(
            Y["event"][rows], Y["time"][rows], model.predict(X[rows])
        )[0]
    )


def test_the_booster_takes_newton_steps_and_scores_its_validation_rows_apart():
    bins = np.asfortranarray(X[:, 1:2] > 0, dtype=np.uint8)
    train, valid, ranks = np.arange(200), np.arange(200, 300), np.asfortranarray(Cox().targets(Y))
    rows, job = ("cox", ranks, np.zeros((300, 1)), ONES), ([0], train, valid, 0)
    [(_, leaves, _, _, margins, loss)] = _native.boost(
        (bins, 2, np.zeros(1, np.int8)), rows, (1, 0.5, 1, 1, 1, 2), [job], 1
    )

    def gradient(margins):
        return Cox().loss(margins[:, None], ranks[train], ONES[train])[1][:, 0]

    curvatures = [
        (gradient(1e-6 * step) - gradient(0 * step)) @ step / 1e-6 for step in np.eye(200)
    ]
    sums = [np.bincount(bins[train, 0], each) for each in (gradient(0.0 * train), curvatures)]
    assert_allclose(leaves, -0.5 * sums[0] / (sums[1] + 2), rtol=1e-4)
    assert loss == pytest.approx(Cox().nats(margins[:, None].astype(float), Y[valid], ONES[valid]))


def test_ranks_out_of_range_are_an_error_and_no_panic():
    with pytest.raises(ValueError, match="out of range"):
        _native.concordance(np.array([1e30]), *[np.ones(1)] * 3)
