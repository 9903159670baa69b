"""How much each column matters to the score on held-out rows."""

from collections.abc import Iterable
from functools import partial

import numpy as np
from sklearn.dummy import DummyRegressor
from sklearn.inspection import permutation_importance

from antlearn._data.columns import as_pandas, is_frame
from antlearn._data.inputs import is_sparse, take_columns, take_rows
from antlearn._prediction.folds import FoldPredictions
from antlearn._scoring.metric import METHODS, Metric
from antlearn._selection.fitted import FittedSelector
from antlearn._types import Estimator, Floats, Indices, Table

#: About how many shuffles each fold gets, over all its columns. Each column gets at least one.
_SHUFFLES = 40


def shuffled_losses(
    X: Table, folds: Iterable[tuple[FittedSelector, Indices]], metric: Metric, seed: int
) -> Floats:
    """A fold is a fitted, and rows that it was not fitted on."""
    losses, n_folds = np.zeros(X.shape[1]), 0
    for fitted, test in folds:
        part = take_rows(take_columns(X, fitted.columns), test)
        part = as_pandas(part) if is_frame(part) else part.toarray() if is_sparse(part) else part
        # The rows stand in for y, since the metric knows their labels and weights. The scorer knows
        # the fitted, whose model need not be a whole estimator.
        losses[fitted.columns] += permutation_importance(
            DummyRegressor(),
            part,
            test,
            scoring=partial(_score, fitted, metric),
            n_repeats=max(1, min(10, _SHUFFLES // len(fitted.columns))),
            random_state=seed,
        ).importances_mean
        n_folds += 1
    return losses / n_folds


def _score(fitted: FittedSelector, metric: Metric, _: Estimator, X: Table, rows: Indices) -> float:
    model = fitted.model
    if metric.needs_model or (method := metric.method(list(filter(fitted.has, METHODS)))) is None:
        return metric.predict_and_score(model, fitted.encode(X), rows)[1]
    classes, task = getattr(model, "classes_", None), metric.target.task
    is_own = hasattr(model, method)
    output = task.output_of(model, method, fitted.encode(X)) if is_own else fitted.output(method, X)
    return metric.score(FoldPredictions(rows, classes, {method: output}))
