"""A quick, seeded part of benches/truth.py."""

import pandas as pd
import pytest
from scipy.stats import binom
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor

import populations
import truth

#: The default pools, and a kernel on twelve classes, take seconds for each fit.
QUICK = {
    "AntPanelClassifier": {"model": ["linear", "trees"], "max_features": 6, "n_ants": 1},
    "AntPanelRegressor": {"max_features": 6, "n_ants": 1},
    "AntPanelSurvival": {"model": ["linear", "trees"], "max_features": 6, "n_ants": 1},
    "AntStackingClassifier": {
        "estimators": [("line", LogisticRegression()), ("bayes", GaussianNB())]
    },
    "AntStackingRegressor": {"estimators": [("line", Ridge()), ("near", KNeighborsRegressor(15))]},
}
CASES = ["40 rows", "5 positives", "12 classes", "skewed target", "groups", "time", "weights"]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", ["AntPanel", "AntSV", "selector", "AntStacking"])
def test_the_interval_holds_and_the_estimate_is_not_optimistic(kind):
    results = pd.DataFrame(
        truth.measure(case, estimator, 0, max_iter=1, cv=3, **QUICK.get(estimator, {}))
        for estimator in truth.ESTIMATORS
        for case in [*CASES, "other metrics", "narrow"]
        if estimator.startswith(kind) and truth.suits(truth.CASES[case], estimator)
    )
    assert results.notna().all(axis=None)
    [found] = truth.summary(results.assign(kind=kind), "kind").to_dict("records")
    # A 95% interval misses more often than this in under one run of twenty.
    assert (100 - found["holds, %"]) * found["fits"] / 100 < binom.isf(
        0.05, found["fits"], 0.05
    ) + 0.5
    assert found["optimism"] <= 2 + 2 * found["+-"]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_interval_holds_on_populations_with_random_traits():
    quick = {"model": ["linear", "trees"], "n_ants": 1, "max_iter": 1}
    drawn = (populations.draw(seed, rows=[200, 500], widths=[8]) for seed in range(60))
    results = pd.DataFrame(truth.measure_population(each, 0, **quick) for each in drawn)
    assert results["true"].between(results["low"], results["high"]).mean() >= 0.9
    assert abs((results["claimed"] - results["true"]).mean()) < 0.025
