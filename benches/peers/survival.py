"""Tools that choose a few raw columns for a time to an event, and deliver a model of their own.

Each returns a function that predicts the risks of a new frame, or for competing events the chances.
"""

import numpy as np
import pandas as pd
from sksurv.linear_model import CoxnetSurvivalAnalysis, CoxPHSurvivalAnalysis
from xgboost import XGBRegressor

from peers import folds, on_first_columns, order_of_entry, top
from runner import survival_target

_PENALTIES = np.geomspace(3, 0.001, 8)


def score_test(X, y, size, seed):
    """Take the best columns by Cox's score test, and tune a ridge Cox model on them."""
    return on_first_columns(_by_score_test, _ridge_cox, X, y, size, seed)


def coxnet(X, y, size, seed):
    """Take the first columns on the path of an elastic net, and tune a ridge Cox model on them."""
    return on_first_columns(_by_path, _ridge_cox, X, y, size, seed)


def xgboost(X, y, size, seed):
    """Take the columns with the most gain, and average five Cox boosters of them."""
    return on_first_columns(_by_gain, _booster_bag, X, y, size, seed)


def cause_specific_cox(X, codes, times, cause, size, seed):
    """Fit a Cox model to each kind of event, and return a function of new rows and times."""

    def fit(numbers, *_):
        kinds = np.unique(codes[codes > 0])
        models = {
            kind: CoxPHSurvivalAnalysis(alpha=1.0).fit(
                numbers, survival_target(codes == kind, times)
            )
            for kind in kinds
        }
        steps = np.unique(times)

        def predict(new):
            hazards = {
                k: m.predict_cumulative_hazard_function(new, True) for k, m in models.items()
            }
            rises = {kind: np.diff(each, prepend=0) for kind, each in hazards.items()}
            falls = -np.diff(np.exp(-sum(hazards.values())), prepend=1)
            found = np.cumsum(falls * rises[cause] / (sum(rises.values()) + 1e-300), axis=1)
            return lambda horizons: found[:, steps.searchsorted(horizons, "right") - 1]

        return predict

    return _on_columns_of_the_cause(fit, X, codes == cause, times, size, seed)


def survival_boost(X, codes, times, cause, size, seed):
    """Fit hazardous's SurvivalBoost with its defaults, and return the same."""
    from hazardous import SurvivalBoost

    def fit(numbers, *_):
        model = SurvivalBoost(show_progressbar=False, random_state=seed)
        model.fit(numbers, pd.DataFrame({"event": codes, "duration": times}))
        return lambda new: lambda at: model.predict_cumulative_incidence(new, times=at)[:, cause]

    return _on_columns_of_the_cause(fit, X, codes == cause, times, size, seed)


def _on_columns_of_the_cause(fit, X, events, times, size, seed):
    predict = on_first_columns(_by_path, fit, X, survival_target(events, times), size, seed)
    return lambda new, horizons: predict(new)(horizons)


def _sums_at_risk(y, values):
    """For each event, sum the values of the rows that are at risk then, with Breslow's ties."""
    latest_first = np.argsort(-y["time"], kind="stable")
    n_at_risk = np.searchsorted(-y["time"][latest_first], -y["time"][y["event"]], "right")
    return values[latest_first].cumsum(axis=0)[n_at_risk - 1]


def _by_score_test(X, y, size):
    n_at_risk = _sums_at_risk(y, np.ones((len(y), 1)))
    means = _sums_at_risk(y, X) / n_at_risk
    variances = _sums_at_risk(y, X**2) / n_at_risk - means**2
    slopes = (X[y["event"]] - means).sum(axis=0)
    return top(slopes**2 / (variances.sum(axis=0) + 1e-9), X.shape[1])


def _by_path(X, y, size):
    model = CoxnetSurvivalAnalysis(l1_ratio=0.9, n_alphas=30, alpha_min_ratio=0.1, tol=1e-5)
    return order_of_entry(model.fit(X, y).coef_)


def _ridge_cox(X, y, seed):
    """Fit with the penalty that has the best cross-validated partial likelihood."""

    def slopes(rows):
        model = CoxnetSurvivalAnalysis(alphas=_PENALTIES, l1_ratio=1e-4).fit(X[rows], y[rows])
        missing = len(_PENALTIES) - model.coef_.shape[1]
        return np.pad(model.coef_, ((0, 0), (0, missing)), mode="edge")

    losses = np.zeros(len(_PENALTIES))
    for train, test in folds(y, seed):
        margins = X[test] @ slopes(train)
        totals = _sums_at_risk(y[test], np.exp(margins))
        losses += (np.log(totals) - margins[y["event"][test]]).sum(axis=0)
    best = slopes(slice(None))[:, losses.argmin()]
    return lambda new: new @ best


def _signed_times(y):
    return np.where(y["event"], 1, -1) * (y["time"] + 1e-6)


def _booster(**options):
    return XGBRegressor(objective="survival:cox", max_depth=3, n_jobs=1, max_bin=64, **options)


def _by_gain(X, y, size):
    model = _booster(n_estimators=60, learning_rate=0.1, importance_type="total_gain")
    return top(model.fit(X, _signed_times(y)).feature_importances_, X.shape[1])


def _booster_bag(X, y, seed):
    """Average five models, each stopped early on its own fold."""
    times, options = _signed_times(y), {"subsample": 0.7, "random_state": seed}
    models = [
        _booster(n_estimators=600, learning_rate=0.05, early_stopping_rounds=40, **options).fit(
            X[train], times[train], eval_set=[(X[test], times[test])], verbose=False
        )
        for train, test in folds(y, seed)
    ]
    return lambda new: np.mean([each.predict(new, output_margin=True) for each in models], axis=0)
