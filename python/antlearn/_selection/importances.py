"""How much each column matters to the score on held-out rows."""

from collections.abc import Callable, Sequence

import numpy as np
from sklearn.inspection import permutation_importance

from antlearn._data.inputs import is_frame, is_sparse, take_columns, take_rows
from antlearn._data.schema import as_pandas
from antlearn._data.types import Estimator, Floats, Indices, Table
from antlearn._evaluation.metrics import Metric

#: About how many shuffles each fold gets, over all its columns. Each column gets at least one.
_SHUFFLES = 40


def shuffled_losses(
    X: Table,
    folds: Sequence[tuple[Indices, Indices, Indices]],
    fit: Callable[[Table, Indices, Indices], Estimator],
    metric: Metric,
    seed: int,
) -> Floats:
    """A fold is columns, training rows and test rows. `fit` gets a part of X, and the first two."""
    losses = np.zeros(X.shape[1])
    for columns, train, test in folds:
        part = take_columns(X, columns)
        part = as_pandas(part) if is_frame(part) else part.toarray() if is_sparse(part) else part
        # The rows stand in for y, since the metric knows their labels and weights.
        losses[columns] += permutation_importance(
            fit(take_rows(part, train), columns, train),
            take_rows(part, test),
            test,
            scoring=lambda model, table, rows: metric.predict_and_score(model, table, rows)[1],
            n_repeats=max(1, min(10, _SHUFFLES // len(columns))),
            random_state=seed,
        ).importances_mean
    return losses / len(folds)
