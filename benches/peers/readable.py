"""Tools whose models can be read, for two classes. Each returns a function that predicts."""

import numpy as np

from peers import lightgbm, top, with_plain_names


def after_elimination(fit, X, y, sizes, seed):
    """Eliminate by the gain of 200 stumps, once for all sizes, and fit a model for each size."""
    ranker = lightgbm(y, n_estimators=200, num_leaves=2, importance_type="gain", random_state=seed)
    table, left, found = with_plain_names(X), np.arange(X.shape[1]), {}
    for size in sorted(sizes, reverse=True):
        while len(left) > size:
            gains = ranker.fit(table.iloc[:, left], y).feature_importances_
            left = left[top(gains, max(size, int(0.6 * len(left))))]
        model, columns = fit(X.iloc[:, left], y, seed), X.columns[left]
        found[size] = lambda new, model=model, columns=columns: model.predict_proba(new[columns])
    return [found[size] for size in sizes]


def ebm(X, y, seed):
    """Fit an explainable boosting machine, with no interactions and six bags."""
    from interpret.glassbox import ExplainableBoostingClassifier

    options = {"interactions": 0, "outer_bags": 6, "n_jobs": 1, "random_state": seed}
    return ExplainableBoostingClassifier(**options).fit(X, y)


def scorecard(X, y, seed):
    """Fit optbinning's scorecard, with five bins for each column."""
    from optbinning import BinningProcess, Scorecard
    from sklearn.linear_model import LogisticRegression

    text = X.select_dtypes(exclude="number").columns.tolist()
    bins = BinningProcess(X.columns.tolist(), categorical_variables=text, max_n_bins=5)
    return Scorecard(bins, LogisticRegression()).fit(X, y, metric_missing="empirical")
