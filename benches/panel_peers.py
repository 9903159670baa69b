"""Other ways to choose a few columns. Each takes standardised columns, a size and a seed."""

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.feature_selection import f_classif, f_regression
from sklearn.model_selection import StratifiedKFold

from antlearn import Candidate
from antlearn.evaluators import SVCEvaluator

#: Forward selection is offered this many columns, the best by F-score.
OFFERED = 300


def is_regression(y: np.ndarray) -> bool:
    return y.dtype.kind == "f"


def _f_scores(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.nan_to_num((f_regression if is_regression(y) else f_classif)(X, y)[0])


def _top(values: np.ndarray, size: int) -> np.ndarray:
    return np.argsort(-values, kind="stable")[:size]


def extra_trees_rfe(X: np.ndarray, y: np.ndarray, size: int, seed: int) -> np.ndarray:
    """Fit 100 extra trees, drop the 40% of columns that matter least, and repeat."""
    trees = (ExtraTreesRegressor if is_regression(y) else ExtraTreesClassifier)(random_state=seed)
    columns = np.arange(X.shape[1])
    while len(columns) > size:
        importances = trees.fit(X[:, columns], y).feature_importances_
        columns = columns[_top(importances, max(size, int(0.6 * len(columns))))]
    return columns


def forward(X: np.ndarray, y: np.ndarray, size: int, seed: int) -> np.ndarray:
    """Add the column that raises the cross-validated accuracy of an RBF machine most."""
    return gain_per_cost(X, y, np.ones(X.shape[1]), size, seed, fill=True)


def gain_per_cost(
    X: np.ndarray, y: np.ndarray, costs: np.ndarray, budget: float, seed: int, fill: bool = False
) -> np.ndarray:
    """Add the column with the most accuracy gained for its cost, while the budget lasts.

    Unless `fill` is set, the result is the best subset met on the way.
    """
    evaluator = SVCEvaluator(X, y, cv=StratifiedKFold(5, shuffle=True, random_state=seed))
    offered = _top(_f_scores(X, y) * (costs <= budget), OFFERED).tolist()
    chosen: list[int] = []
    path = [np.bincount(y).max() / len(y)]
    while left := [j for j in offered if j not in chosen and costs[[*chosen, j]].sum() <= budget]:
        params = {"C": 4.0, "gamma": 1 / (len(chosen) + 1)}
        trials = [Candidate(tuple(sorted([*chosen, j])), params) for j in left]
        scores = np.array([each.score for each in evaluator.evaluate(trials)])
        gains = scores - path[-1]
        best = int(np.argmax(gains / costs[left] if gains.max() > 0 else gains))
        chosen.append(left[best])
        path.append(scores[best])
    return np.array(chosen if fill else chosen[: 1 + int(np.argmax(path[1:]))])


def lightgbm_gain(X: np.ndarray, y: np.ndarray, size: int, seed: int) -> np.ndarray:
    from lightgbm import LGBMClassifier, LGBMRegressor

    model = (LGBMRegressor if is_regression(y) else LGBMClassifier)(
        n_estimators=50,
        num_leaves=8,
        min_child_samples=5,
        importance_type="gain",
        n_jobs=1,
        random_state=seed,
        verbose=-1,
    )
    return _top(model.fit(X, y).feature_importances_, size)


def fastcan(X: np.ndarray, y: np.ndarray, size: int, seed: int) -> np.ndarray:
    from fastcan import FastCan

    varying = np.flatnonzero(X.std(axis=0) > 0)
    target = y if is_regression(y) else (y[:, None] == np.unique(y)[1:]).astype(float)
    return varying[FastCan(size, verbose=0).fit(X[:, varying], target).indices_]


def mrmr(X: np.ndarray, y: np.ndarray, size: int, seed: int) -> np.ndarray:
    """Add the column with the most F-score for its mean correlation with those chosen."""
    relevance, redundancy = _f_scores(X, y), np.zeros(X.shape[1])
    chosen = [int(np.argmax(relevance))]
    while len(chosen) < size:
        redundancy += np.maximum(np.abs(X[:, chosen[-1]] @ X) / len(X), 1e-3)
        merit = relevance / redundancy
        merit[chosen] = -np.inf
        chosen.append(int(np.argmax(merit)))
    return np.array(chosen)


def f_score(X: np.ndarray, y: np.ndarray, size: int, seed: int) -> np.ndarray:
    return _top(_f_scores(X, y), size)
