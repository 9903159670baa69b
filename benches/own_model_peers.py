"""Other tools that choose a few raw columns, and deliver a model of their own."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegressionCV, RidgeCV, enet_path
from sklearn.model_selection import KFold, StratifiedKFold

from antlearn._data.encoder import TableEncoder
from panel_peers import is_regression

Predict = Callable[[pd.DataFrame], np.ndarray]


def _folds(y: np.ndarray, seed: int) -> Any:
    return (KFold if is_regression(y) else StratifiedKFold)(5, shuffle=True, random_state=seed)


def _linear(order: Callable[..., np.ndarray], most_c: float, *task: Any) -> Predict:
    """The first columns of an order of the encoded ones, and a tuned ridge or logistic model."""
    X, y, size, seed = task
    encoder = TableEncoder().fit(X)
    numbers = encoder.transform(X).clip(-4, 4)
    targets = y[:, None] if is_regression(y) else (y[:, None] == np.unique(y)).astype(float)
    varying = np.flatnonzero(numbers.std(axis=0) > 0)
    first = varying[order(numbers[:, varying] - numbers[:, varying].mean(axis=0), targets, size)]
    used = np.isin(encoder.sources_, pd.unique(encoder.sources_[first])[:size])
    levels = np.geomspace(0.01, most_c, 8)
    model = RidgeCV(1 / levels)
    if not is_regression(y):
        options = {"scoring": "neg_log_loss", "l1_ratios": (0,), "use_legacy_attributes": False}
        model = LogisticRegressionCV(Cs=levels, cv=_folds(y, seed), max_iter=300, **options)
    model.fit(numbers[:, used], y)
    predict = model.predict if is_regression(y) else model.predict_proba
    return lambda new: predict(encoder.transform(new).clip(-4, 4)[:, used])


def _path_order(X: np.ndarray, targets: np.ndarray, size: int) -> np.ndarray:
    targets = (targets - targets.mean(axis=0)) / targets.std()
    targets = targets[:, -1] if targets.shape[1] <= 2 else targets
    path = enet_path(X, targets, l1_ratio=0.9, eps=0.02, alphas=30, tol=1e-3)[1]
    sizes = np.abs(path.reshape(-1, *path.shape[-2:])).sum(axis=0)
    return np.lexsort([-sizes[:, -1], np.where(sizes.any(axis=1), (sizes > 0).argmax(axis=1), 99)])


def _forward_order(X: np.ndarray, targets: np.ndarray, size: int) -> np.ndarray:
    from fastcan import FastCan

    count = min(3 * size, np.linalg.matrix_rank(X) - 1)
    return FastCan(count, verbose=0).fit(X, targets[:, targets.shape[1] > 1 :]).indices_


def lasso(X: pd.DataFrame, y: np.ndarray, size: int, seed: int) -> Predict:
    return _linear(_path_order, 100, X, y, size, seed)


def stepwise(X: pd.DataFrame, y: np.ndarray, size: int, seed: int) -> Predict:
    return _linear(_forward_order, 1e5, X, y, size, seed)


def boosted(X: pd.DataFrame, y: np.ndarray, size: int, seed: int) -> Predict:
    """Elimination by LightGBM's gain, and then the CatBoost bag."""
    from lightgbm import LGBMClassifier, LGBMRegressor

    model = (LGBMRegressor if is_regression(y) else LGBMClassifier)(
        n_estimators=60, num_leaves=8, importance_type="gain", n_jobs=1, verbose=-1
    )
    model.set_params(min_child_samples=min(20, len(y) // 10), random_state=seed)
    table, left = X.set_axis([f"x{at}" for at in range(X.shape[1])], axis=1), np.arange(X.shape[1])
    while len(left) > size:
        gains = model.fit(table.iloc[:, left], y).feature_importances_
        left = left[np.argsort(-gains, kind="stable")[: max(size, int(0.6 * len(left)))]]
    predict = catboost_bag(X.iloc[:, left], y, seed)
    return lambda new: predict(new.iloc[:, left])


def catboost_bag(X: pd.DataFrame, y: np.ndarray, seed: int) -> Predict:
    """The mean of five models, each stopped early on its own fold."""
    from catboost import CatBoostClassifier, CatBoostRegressor

    text = X.select_dtypes(exclude=["number", "bool"]).columns.tolist()

    def prepared(table: pd.DataFrame) -> pd.DataFrame:
        return table.assign(
            **{name: table[name].astype(object).fillna("").map(str) for name in text}
        )

    options = {"depth": 5, "learning_rate": 0.06, "border_count": 64, "iterations": 600}
    options |= {"thread_count": 1, "verbose": 0, "allow_writing_files": False, "random_seed": seed}
    kind, X = CatBoostRegressor if is_regression(y) else CatBoostClassifier, prepared(X)
    models = [
        kind(cat_features=text, early_stopping_rounds=40, **options).fit(
            X.iloc[train], y[train], eval_set=(X.iloc[test], y[test])
        )
        for train, test in _folds(y, seed).split(X, y)
    ]
    method = "predict" if is_regression(y) else "predict_proba"
    return lambda new: np.mean([getattr(each, method)(prepared(new)) for each in models], axis=0)
