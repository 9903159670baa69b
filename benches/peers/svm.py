"""Other ways to choose columns for an RBF machine. All take standardised numbers."""

from itertools import product
from typing import Any, NamedTuple

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor, RandomForestClassifier
from sklearn.feature_selection import RFECV, f_classif, f_regression
from sklearn.svm import SVC, SVR, LinearSVC

import private_names
from antlearn import Candidate
from antlearn.evaluators import SVCEvaluator
from peers import folds, lightgbm, top
from runner import is_regression

#: The peers tune over every level that antlearn can choose. Gamma is divided by the number of
#: columns. For numbers, C and epsilon are multiplied by the spread of y.
C_LEVELS = [2.0**power for power in range(-1, 8)]
GAMMA_LEVELS = [2.0**power for power in range(-4, 5)]
EPSILON_LEVELS = [0.025, 0.05, 0.1, 0.2, 0.4, 0.8]
#: Forward selection is offered this many columns, the best by F-score.
OFFERED = 300


class Fitted(NamedTuple):
    """A model, the columns that it takes, and the score that its method reports."""

    model: Any
    columns: np.ndarray
    claimed: float

    def score(self, X, y):
        return self.model.score(X[:, self.columns], y)


def tune(X, y, columns, seed):
    """Fit a machine to some columns, with the parameters that `GridSearchCV` would choose."""
    items, splits = tuple(columns.tolist()), folds(y, seed)
    if is_regression(y):
        spread = y.std()
        grid = [
            {"C": C * spread, "gamma": gamma / len(items), "epsilon": epsilon * spread}
            for gamma, C, epsilon in product(GAMMA_LEVELS, C_LEVELS, EPSILON_LEVELS)
        ]
        scores = private_names.svr_scores(X, y, splits, [Candidate(items, each) for each in grid])
        model = SVR(tol=1e-3 * spread, **grid[np.argmax(scores)])
    else:
        grid = [{"C": C, "gamma": g / len(items)} for C, g in product(C_LEVELS, GAMMA_LEVELS)]
        scores = _accuracies(SVCEvaluator(X, y, cv=splits), [Candidate(items, p) for p in grid])
        model = SVC(**grid[np.argmax(scores)])
    return Fitted(model.fit(X[:, columns], y), columns, max(scores))


def _accuracies(evaluator, candidates):
    return np.array([result.score for result in evaluator.evaluate(candidates)])


def _f_scores(X, y):
    return np.nan_to_num((f_regression if is_regression(y) else f_classif)(X, y)[0])


# With a bound. Each of these returns the positions of its columns.


def extra_trees_rfe(X, y, size, seed):
    """Fit 100 extra trees, drop the 40% of columns that matter least, and repeat."""
    trees = (ExtraTreesRegressor if is_regression(y) else ExtraTreesClassifier)(random_state=seed)
    columns = np.arange(X.shape[1])
    while len(columns) > size:
        importances = trees.fit(X[:, columns], y).feature_importances_
        columns = columns[top(importances, max(size, int(0.6 * len(columns))))]
    return columns


def forward(X, y, size, seed):
    """Add the column that raises the cross-validated accuracy of an RBF machine most."""
    columns, _ = _greedy_path(X, y, np.ones(X.shape[1]), size, seed)
    return columns


def gain_per_cost(X, y, costs, budget, seed):
    """Add the column with the most accuracy gained for its cost, and keep the best subset met."""
    columns, accuracies = _greedy_path(X, y, costs, budget, seed)
    return columns[: 1 + np.argmax(accuracies)]


def _greedy_path(X, y, costs, budget, seed):
    """Return the columns that the budget buys, in their order, and the accuracy after each."""
    evaluator = SVCEvaluator(X, y, cv=folds(y, seed))
    offered = top(_f_scores(X, y) * (costs <= budget), OFFERED).tolist()
    chosen, accuracies = [], [np.bincount(y).max() / len(y)]
    while left := [j for j in offered if j not in chosen and costs[[*chosen, j]].sum() <= budget]:
        params = {"C": 4.0, "gamma": 1 / (len(chosen) + 1)}
        trials = [Candidate(tuple(sorted([*chosen, j])), params) for j in left]
        scores = _accuracies(evaluator, trials)
        gains = scores - accuracies[-1]
        best = np.argmax(gains / costs[left] if gains.max() > 0 else gains)
        chosen.append(left[best])
        accuracies.append(scores[best])
    return np.array(chosen), accuracies[1:]


def lightgbm_gain(X, y, size, seed):
    """Take the columns with the most gain in 50 small trees."""
    options = {"n_estimators": 50, "num_leaves": 8, "min_child_samples": 5}
    model = lightgbm(y, importance_type="gain", random_state=seed, **options)
    return top(model.fit(X, y).feature_importances_, size)


def fastcan(X, y, size, seed):
    """Add the column with the most canonical correlation."""
    from fastcan import FastCan

    varying = np.flatnonzero(X.std(axis=0) > 0)
    target = y if is_regression(y) else (y[:, None] == np.unique(y)[1:]).astype(float)
    return varying[FastCan(size, verbose=0).fit(X[:, varying], target).indices_]


def mrmr(X, y, size, seed):
    """Add the column with the most F-score for its mean correlation with those chosen."""
    relevance, redundancy = _f_scores(X, y), np.zeros(X.shape[1])
    chosen = [int(np.argmax(relevance))]
    while len(chosen) < size:
        redundancy += np.maximum(np.abs(X[:, chosen[-1]] @ X) / len(X), 1e-3)
        merit = relevance / redundancy
        merit[chosen] = -np.inf
        chosen.append(int(np.argmax(merit)))
    return np.array(chosen)


def f_score(X, y, size, seed):
    """Take the top of the ranking by F-score."""
    return top(_f_scores(X, y), size)


# With no bound. Each of these returns a `Fitted`.


def tuned_svc(X, y, seed):
    """Tune a machine on all columns."""
    return tune(X, y, np.arange(X.shape[1]), seed)


def random_forest(X, y, seed):
    """Fit a forest to all columns, and report its out-of-bag accuracy."""
    model = RandomForestClassifier(200, oob_score=True, random_state=seed).fit(X, y)
    return Fitted(model, np.arange(X.shape[1]), model.oob_score_)


def f_percentile(X, y, seed):
    """Search a grid of the share of columns, C and gamma. Each fold ranks the columns itself."""
    sizes = [max(1, X.shape[1] * share // 100) for share in (5, 10, 25, 50, 100)]

    def candidates(rows):
        order = top(_f_scores(X[rows], y[rows]), X.shape[1]).tolist()
        return [
            Candidate(tuple(sorted(order[:size])), {"C": C, "gamma": gamma / size})
            for size, C, gamma in product(sizes, C_LEVELS, GAMMA_LEVELS)
        ]

    by_fold = [
        _accuracies(SVCEvaluator(X, y, cv=[(train, test)]), candidates(train))
        for train, test in folds(y, seed)
    ]
    scores = np.mean(by_fold, axis=0)
    best = candidates(np.arange(len(y)))[scores.argmax()]
    columns = np.array(best.items)
    return Fitted(SVC(**best.params).fit(X[:, columns], y), columns, scores.max())


def rfecv(X, y, seed):
    """Eliminate by the weights of a linear machine, and tune an RBF machine on what is left."""
    step = max(1, X.shape[1] // 30)
    selector = RFECV(LinearSVC(C=0.1, random_state=seed), step=step, cv=folds(y, seed))
    return tune(X, y, selector.fit(X, y).get_support(indices=True), seed)
