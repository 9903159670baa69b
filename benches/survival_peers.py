"""Other tools that choose a few raw columns for a time to an event, and fit their own model."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold
from sksurv.linear_model import CoxnetSurvivalAnalysis
from xgboost import XGBRegressor

from antlearn._data.encoder import TableEncoder
from antlearn._models import hazards

_PENALTIES = np.geomspace(3, 0.001, 8)


def _folds(y: np.ndarray, seed: int) -> Any:
    return StratifiedKFold(5, shuffle=True, random_state=seed).split(y, y["event"])


def _ridge_cox(X: np.ndarray, y: np.ndarray, seed: int) -> Callable[[np.ndarray], np.ndarray]:
    """With the penalty of the least cross-validated partial likelihood."""

    def slopes(rows: Any) -> np.ndarray:
        model = CoxnetSurvivalAnalysis(alphas=_PENALTIES, l1_ratio=1e-4).fit(X[rows], y[rows])
        missing = len(_PENALTIES) - model.coef_.shape[1]
        return np.pad(model.coef_, ((0, 0), (0, missing)), mode="edge")

    losses = np.zeros(len(_PENALTIES))
    for train, test in _folds(y, seed):
        ranks, ones = hazards.ranks_of(y[test]), np.ones(len(test))
        losses += [
            hazards.partial_losses(ranks, m, ones).sum() for m in (X[test] @ slopes(train)).T
        ]
    best = slopes(slice(None))[:, losses.argmin()]
    return lambda new: new @ best


def _choose_and_fit(order: Callable[..., np.ndarray], fit: Callable[..., Any], *task: Any) -> Any:
    X, y, size, seed = task
    encoder = TableEncoder().fit(X)
    numbers = encoder.transform(X).clip(-4, 4)
    first = pd.unique(encoder.sources_[order(numbers, y)])[:size]
    used = np.isin(encoder.sources_, first)
    predict = fit(numbers[:, used], y, seed)
    return SimpleNamespace(predict=lambda new: predict(encoder.transform(new).clip(-4, 4)[:, used]))


def _by_score_test(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    ranks, ones = hazards.ranks_of(y), np.ones(len(y))
    slope, curvature = np.transpose([hazards.slope_and_curvature(ranks, x, ones, 0) for x in X.T])
    return np.argsort(-(slope**2) / (curvature + 1e-9), kind="stable")


def _by_path(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    model = CoxnetSurvivalAnalysis(l1_ratio=0.9, n_alphas=30, alpha_min_ratio=0.1, tol=1e-5)
    sizes = np.abs(model.fit(X, y).coef_)
    return np.lexsort([-sizes[:, -1], np.where(sizes.any(axis=1), (sizes > 0).argmax(axis=1), 99)])


def _signed_times(y: np.ndarray) -> np.ndarray:
    return np.where(y["event"], 1, -1) * (y["time"] + 1e-6)


def _booster(**options: Any) -> XGBRegressor:
    return XGBRegressor(objective="survival:cox", max_depth=3, n_jobs=1, max_bin=64, **options)


def _by_gain(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    model = _booster(n_estimators=60, learning_rate=0.1, importance_type="total_gain")
    return np.argsort(-model.fit(X, _signed_times(y)).feature_importances_, kind="stable")


def _boosted(X: np.ndarray, y: np.ndarray, seed: int) -> Callable[[np.ndarray], np.ndarray]:
    """The mean of five models, each stopped early on its own fold."""
    times, options = _signed_times(y), {"subsample": 0.7, "random_state": seed}
    models = [
        _booster(n_estimators=600, learning_rate=0.05, early_stopping_rounds=40, **options).fit(
            X[train], times[train], eval_set=[(X[test], times[test])], verbose=False
        )
        for train, test in _folds(y, seed)
    ]
    return lambda new: np.mean([each.predict(new, output_margin=True) for each in models], axis=0)


def score_test(X: pd.DataFrame, y: np.ndarray, size: int, seed: int) -> Any:
    return _choose_and_fit(_by_score_test, _ridge_cox, X, y, size, seed)


def coxnet(X: pd.DataFrame, y: np.ndarray, size: int, seed: int) -> Any:
    return _choose_and_fit(_by_path, _ridge_cox, X, y, size, seed)


def xgboost(X: pd.DataFrame, y: np.ndarray, size: int, seed: int) -> Any:
    return _choose_and_fit(_by_gain, _boosted, X, y, size, seed)
