"""A smooth stand-in for accuracy.

Accuracy moves in steps of one row, so a search by accuracy sees plateaus, and picks up luck. How
far each row lies on the right side of the boundary moves smoothly, and its log loss ranks models
with much less noise.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from antlearn._colony.candidate import Evaluation
from antlearn._data.types import Array, Estimator, Floats, Table

#: Margins have no natural scale, so a model is judged at whichever of these suits it best.
_SCALES = np.geomspace(0.35, 22, 11, dtype=np.float32)[:, None]
#: Keeps the log of a probability finite, and a forest's vote of zero from counting as certainty.
_PROBABILITY_FLOOR = 0.02


@dataclass(frozen=True, slots=True)
class MarginEvaluation(Evaluation):
    """An evaluation that also has the log loss of the margins, at each of several scales."""

    margin_losses: tuple[float, ...] = field(kw_only=True)


def with_margin_losses(result: Evaluation, shares: Floats) -> MarginEvaluation:
    """Compute the losses from a result's predictions. `shares` weighs their rows, and sums to 1."""
    folds = result.predictions or ()
    margins = np.concatenate([np.asarray(fold.margins) for fold in folds])
    wrong = np.clip(_SCALES * -margins.astype(np.float32), -80, 80)
    losses = tuple((np.log(1 + np.exp(wrong)) @ shares).tolist())
    return MarginEvaluation(result.score, result.weights, predictions=folds, margin_losses=losses)


def least_loss(folds: Sequence[MarginEvaluation]) -> float:
    """The mean loss at the best scale. All folds share it: the few rows of one cannot settle it."""
    losses = [
        sum(each) / len(folds) for each in zip(*(f.margin_losses for f in folds), strict=True)
    ]
    at = losses.index(least := min(losses))
    if not 0 < at < len(losses) - 1:
        return least
    # The best scale lies between two of those tried, at the foot of a parabola.
    left, right = losses[at - 1] - least, losses[at + 1] - least
    return max(least - (left - right) ** 2 / (8 * (left + right)), 0.0)


def margins_of(model: Estimator, X: Table, y: Array) -> Floats:
    """How far each row's own class is ahead of the strongest other, for any classifier."""
    if hasattr(model, "predict_proba"):
        return lead(
            np.log(np.asarray(model.predict_proba(X)) + _PROBABILITY_FLOOR), model.classes_, y
        )
    if hasattr(model, "decision_function"):
        values = np.asarray(model.decision_function(X), dtype=float)
        if values.ndim == 1:
            return lead(np.column_stack([-values, values]), model.classes_, y)
        if values.shape[1] == len(model.classes_):
            return lead(values, model.classes_, y)
    return np.where(model.predict(X) == y, 1.0, -1.0)


def lead(merits: Floats, classes: Array, y: Array) -> Floats:
    """Half of the own class's lead. A class that the model never saw has -1."""
    own = y[:, None] == classes
    ahead = np.where(own, merits, 0).sum(axis=1) - np.where(own, -np.inf, merits).max(axis=1)
    return np.where(own.any(axis=1), ahead / 2, -1.0)
