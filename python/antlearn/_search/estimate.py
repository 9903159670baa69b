"""The attributes that say what to expect on new rows, and the warnings that go with them."""

import math
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple, TypedDict

import numpy as np

from antlearn._colony.candidate import Evaluation
from antlearn._data.inputs import Target
from antlearn._data.predictions import FoldPredictions
from antlearn._data.types import Array, Estimator, Floats, Indices
from antlearn._evaluation.metrics import Metric
from antlearn._evaluation.named_scorers import for_all_classes
from antlearn._search.interval import interval, overall_score, pooled

_RECORD = "_held_out_"
#: The shuffles of the predictions that give the score of guessing.
_SHUFFLES = 10


class Estimate(NamedTuple):
    score: float = math.nan
    low: float = math.nan
    high: float = math.nan

    @classmethod
    def of(cls, results: Sequence[Evaluation], metric: Metric, target: Target) -> "Estimate":
        low, high = interval(results, metric, target)
        return cls(overall_score(results, metric), float(low), float(high))


class HeldOutRecord(TypedDict):
    """What a fitted model keeps of its target. It is a plain dict, so that it can be saved."""

    #: The rows that were held out. The other entries cover all rows.
    rows: Indices
    y: Array
    groups: Indices | None
    weights: Floats | None


def held_out_record(model: Estimator) -> HeldOutRecord | None:
    record: HeldOutRecord | None = getattr(model, _RECORD, None)
    return record


def set_estimate(
    model: Estimator, estimate: Estimate, folds: Sequence[FoldPredictions], target: Target
) -> None:
    """Set the attributes that every robust estimator has. Without folds, they are all missing."""
    model.estimated_score_ = estimate.score
    model.estimated_interval_ = estimate.low, estimate.high
    model.oof_predictions_, model.oof_probabilities_ = _out_of_fold(folds, target)
    shared = target.originals if target.groups is None else target.groups
    record = folds and HeldOutRecord(
        rows=np.unique(np.concatenate([fold.rows for fold in folds])),
        y=target.y.copy(),
        groups=None if shared is None else np.unique(shared, return_inverse=True)[1],
        weights=target.weights,
    )
    setattr(model, _RECORD, record or None)


def _out_of_fold(folds: Sequence[FoldPredictions], target: Target) -> tuple[Array, Floats | None]:
    """A row that several folds held out gets the first one's answer."""
    n_rows, classes = len(target.y), target.classes
    said: Array = np.full(n_rows, np.nan) if classes is None else np.full(n_rows, -1)
    probabilities = None
    if folds and all("predict_proba" in fold.outputs for fold in folds):
        probabilities = np.full((n_rows, len(np.asarray(classes))), np.nan)
    for fold in reversed(folds):
        predicted = np.ravel(fold.outputs["predict"])
        said[fold.rows] = predicted if classes is None else np.searchsorted(classes, predicted)
        if classes is not None and probabilities is not None:
            known = np.searchsorted(classes, np.asarray(fold.classes))
            own = fold.outputs["predict_proba"]
            probabilities[fold.rows] = for_all_classes(own, known, len(classes), 0.0)
    if classes is None or said.min() >= 0:
        return said if classes is None else classes[said], probabilities
    # The position -1 picks the missing value at the end.
    is_exact = classes.dtype.kind in "iuf" and np.abs(classes).max() < 2**53
    labels: list[Any] = [*classes.tolist(), np.nan if is_exact else None]
    return np.array(labels, dtype=float if is_exact else object)[said], probabilities


def warn_of_no_estimate(*, ran_out: bool) -> None:
    cause = (
        "max_time ran out before every fold had scored a model. Allow more time"
        if ran_out
        else "no model could be fitted and scored on every fold. See history_['error']"
    )
    warnings.warn(f"There is no estimate of the score on new rows, because {cause}", stacklevel=3)


def warn_if_trivial(
    estimate: Estimate, folds: Sequence[FoldPredictions], metric: Metric, target: Target
) -> None:
    """Warn if the interval reaches down to the score of a model that knows nothing."""
    everything = pooled(folds, ["predict"])
    if math.isnan(metric.trivial):
        # The scorer needs a real model, so accuracy or R^2 must tell.
        metric = Metric(None, target)
        result = Evaluation(metric.score(everything), predictions=[everything])
        estimate = Estimate.of([result], metric, target)
    trivial = Metric(metric.scoring, target.take(everything.rows)).trivial
    rival = f"always predicting the {'mean' if metric.is_regression else 'majority class'}"
    if metric.needs_smoothing and not (metric.is_accuracy or metric.is_ranking):
        # By a metric such as F1, a guess beats the majority class.
        random = np.random.default_rng(0)
        shuffles = [random.permutation(everything.rows) for _ in range(_SHUFFLES)]
        guess = float(np.mean([metric.score(everything._replace(rows=at)) for at in shuffles]))
        trivial, rival = max((trivial, rival), (guess, f"guessing, or than {rival}"))
    if estimate.low <= trivial:
        warnings.warn(
            f"The model may be no better than {rival}: that trivial baseline scores {trivial:.3g}, "
            f"and the model's 95% interval is {estimate.low:.3g} to {estimate.high:.3g}",
            stacklevel=3,
        )
