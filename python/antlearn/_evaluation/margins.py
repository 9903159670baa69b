"""A smooth stand-in for accuracy, and for other metrics that move in steps.

Accuracy moves in steps of one row, so a search by accuracy sees plateaus, and picks up luck. A
class's margin, which says how far a row lies on that class's side of the boundary, moves smoothly.
The log loss of the margins' softmax ranks models with much less noise. It is a proper loss: with
many classes, a model that says little pays for every class that it does not rule out.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from antlearn._colony.candidate import Evaluation
from antlearn._data.predictions import FoldPredictions
from antlearn._data.types import Array, Estimator, Floats, Table

#: Margins have no natural scale, so a model is judged at whichever of these suits it best.
_SCALES = np.geomspace(0.175, 11, 11, dtype=np.float32)[:, None, None]
#: Keeps the log of a probability finite, and a forest's vote of zero from counting as certainty.
_PROBABILITY_FLOOR = 0.02


@dataclass(frozen=True, slots=True)
class LossEvaluation(Evaluation):
    """An evaluation with a loss to choose by: one value, or one for each scale of margins."""

    losses: tuple[float, ...] = field(kw_only=True)


def with_margin_losses(
    result: Evaluation, y: Array, shares: Floats, *, centred: bool
) -> LossEvaluation:
    """Compute the losses from a result's predictions. `shares` weighs their rows, and sums to 1.

    `centred` first moves each threshold to the middle of the rows, for a metric that has none.
    """
    folds, start, losses = result.predictions or (), 0, np.zeros(len(_SCALES))
    for fold in folds:
        own, margins = shares[start : start + len(fold.rows)], np.asarray(fold.margins)
        if centred:
            margins = margins - own @ margins / own.sum()
        losses += _row_losses(fold._replace(margins=margins), y) @ own
        start += len(own)
    return LossEvaluation(
        result.score, result.weights, predictions=folds, losses=tuple(losses.tolist())
    )


def _row_losses(fold: FoldPredictions, y: Array) -> Floats:
    """The log loss of each row, at each scale."""
    margins = np.asarray(fold.margins, dtype=np.float32).T
    is_own = np.asarray(fold.classes)[:, None] == y[fold.rows]
    # A class that the model never saw is far behind all others, whatever the columns.
    own = np.where(is_own.any(axis=0), (margins * is_own).sum(axis=0), margins.max(axis=0) - 2)
    ahead = np.clip(_SCALES * (margins - own), -80, 80)
    return np.asarray(np.log(np.exp(ahead).sum(axis=1)))


def least_loss(folds: Sequence[LossEvaluation]) -> float:
    """The mean loss at the best scale. All folds share it: the few rows of one cannot settle it."""
    losses = [sum(each) / len(folds) for each in zip(*(f.losses for f in folds), strict=True)]
    at = losses.index(least := min(losses))
    if not 0 < at < len(losses) - 1:
        return least
    # The best scale lies between two of those tried, at the foot of a parabola.
    left, right = losses[at - 1] - least, losses[at + 1] - least
    return max(least - (left - right) ** 2 / (8 * (left + right)), 0.0)


def with_details(fold: FoldPredictions, model: Estimator, X: Table) -> FoldPredictions:
    """Add what the scorer did not need: the labels or amounts, probabilities and margins."""
    outputs = dict(fold.outputs)
    for method in ("predict", "predict_proba"):
        if method not in outputs and hasattr(model, method):
            outputs[method] = np.asarray(getattr(model, method)(X))
    margins = None if fold.classes is None else _margins(model, X, outputs)
    return fold._replace(outputs=outputs, margins=margins)


def _margins(model: Estimator, X: Table, outputs: dict[str, Array]) -> Floats:
    """The margin of each row for each class, from whatever a classifier offers."""
    n_classes = len(model.classes_)
    if "predict_proba" in outputs:
        return np.asarray(np.log(outputs["predict_proba"] + _PROBABILITY_FLOOR))
    # One-against-one values have a column for each pair, and three classes make three pairs.
    by_pair = n_classes > 2 and "ovo" in [
        value for name, value in model.get_params().items() if name.endswith("function_shape")
    ]
    if hasattr(model, "decision_function") and not by_pair:
        values = np.asarray(model.decision_function(X), dtype=float)
        if values.ndim == 1:
            return np.column_stack([-values, values])
        if values.shape[1] == n_classes:
            return values
    return np.where(np.reshape(outputs["predict"], (-1, 1)) == model.classes_, 1.0, -1.0)
