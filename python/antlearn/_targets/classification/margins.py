"""A smooth stand-in for accuracy, and for other metrics that move in steps.

Accuracy moves in steps of one row, so a search by accuracy sees plateaus, and fits noise. A class's
margin, which says how far a row lies on that class's side of the boundary, moves smoothly. The log
loss of the margins' softmax ranks models with much less noise. It is a proper loss: with many
classes, a model that says little pays for every class that it does not rule out.
"""

from itertools import combinations

import numpy as np

from antlearn._prediction.folds import FoldPredictions
from antlearn._types import Array, Estimator, Floats, Table

#: Margins have no natural scale, so a model is judged at whichever of these suits it best.
_SCALES = np.geomspace(0.175, 11, 11, dtype=np.float32)[:, None, None]
#: Keeps the log of a probability finite, and a forest's vote of zero from counting as certainty.
_PROBABILITY_FLOOR = 0.02


def log_losses(fold: FoldPredictions, y: Array) -> Floats:
    """Return the log loss of each row at each of `_SCALES`."""
    margins = np.asarray(fold.margins, dtype=np.float32).T
    is_own = np.asarray(fold.classes)[:, None] == y[fold.rows]
    # A class that the model never saw is far behind all others, whatever the columns.
    own = np.where(is_own.any(axis=0), (margins * is_own).sum(axis=0), margins.max(axis=0) - 2)
    ahead = np.clip(_SCALES * (margins - own), -80, 80)
    return np.asarray(np.log(np.exp(ahead).sum(axis=1)))


def of_model(model: Estimator, X: Table, outputs: dict[str, Array]) -> Floats:
    """Return the margin of each row for each class that a classifier knows."""
    n_classes = len(model.classes_)
    if "predict_proba" in outputs:
        return np.asarray(np.log(outputs["predict_proba"] + _PROBABILITY_FLOOR))
    if hasattr(model, "decision_function"):
        values = np.asarray(model.decision_function(X), dtype=float)
        if values.ndim == 1:
            return np.column_stack([-values, values])
        if is_one_vs_one(model):
            return least_of_pairs(values, n_classes)
        if values.shape[1] == n_classes:
            return values
    return np.where(np.reshape(outputs["predict"], (-1, 1)) == model.classes_, 1.0, -1.0)


def is_one_vs_one(model: Estimator) -> bool:
    """Return whether a model's decision values have a column for each pair of classes.

    Their shape cannot tell, since three classes make three pairs.
    """
    while hasattr(model, "steps") or hasattr(model, "best_estimator_"):
        model = model[-1] if hasattr(model, "steps") else model.best_estimator_
    return getattr(model, "decision_function_shape", None) == "ovo"


def least_of_pairs(values: Floats, n_classes: int) -> Floats:
    """Return each class's lowest one-against-one decision value against any other class."""
    lowest = np.full((len(values), n_classes), np.inf)
    for column, (a, b) in zip(values.T, combinations(range(n_classes), 2), strict=True):
        lowest[:, a] = np.minimum(lowest[:, a], column)
        lowest[:, b] = np.minimum(lowest[:, b], -column)
    return lowest
