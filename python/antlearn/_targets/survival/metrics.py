"""The metrics of survival, which scikit-learn lacks."""

from collections.abc import Callable
from functools import partial
from typing import Protocol

import numpy as np

from antlearn import _native
from antlearn._data.task import NamedScorer, ScoredRows
from antlearn._targets.survival import competing, hazards
from antlearn._targets.survival.calibration import cross_calibrated
from antlearn._types import Array, Floats


class FollowUp(Protocol):
    """What the metrics need of the task."""

    @property
    def horizons(self) -> Floats: ...

    @property
    def censoring(self) -> hazards.StepFunction: ...


def harrell_c(task: FollowUp, y: Array, risks: Floats, weights: Floats) -> float:
    return _native.concordance(hazards.ranks_of(y), risks, weights, weights)


def uno_c(task: FollowUp, y: Array, risks: Floats, weights: Floats) -> float:
    """Return Uno's C for the events up to the last horizon. Later ones would get huge weights."""
    counts = (y["time"] <= task.horizons[-1]) * _uncensored_weights(task, y["time"]) ** 2
    return _native.concordance(hazards.ranks_of(y), risks, weights * counts, weights)


def neg_integrated_brier_score(task: FollowUp, y: Array, said: Floats, weights: Floats) -> float:
    """Return the negated Brier score, averaged over the task's horizons.

    If `said` holds risks and not chances, each half of the rows calibrates the other.
    """
    horizons, (endings, times) = task.horizons, competing.observed(y)
    if said.ndim == 1:
        said = cross_calibrated(y, said, weights, horizons)
    is_followed = times[:, None] > horizons
    has_lasted = is_followed | ~y["event"][:, None]
    of_events = _uncensored_weights(task, times) * (endings != competing.CENSORED)
    counts = np.where(is_followed, _uncensored_weights(task, horizons), of_events[:, None])
    scores = weights @ (counts * np.square(has_lasted - said)) / weights.sum()
    if len(horizons) == 1:
        return -float(scores[0])
    return -float(np.trapezoid(scores, horizons) / np.ptp(horizons))


def _uncensored_weights(task: FollowUp, times: Floats) -> Floats:
    """Return the inverse of the chance of not being censored by each time, or 0 if that is 0."""
    shares = task.censoring.at(times)
    return np.asarray(np.divide(1, shares, out=np.zeros(len(times)), where=shares > 0))


def _of_rows(formula: Callable[..., float], rows: ScoredRows) -> float:
    return formula(rows.task, rows.truth, rows.output, rows.weights)


SCORERS = (
    # The risks of two models have no common scale.
    NamedScorer("harrell_c", partial(_of_rows, harrell_c), "risks", is_by_fold=True),
    NamedScorer("uno_c", partial(_of_rows, uno_c), "risks", is_by_fold=True),
    NamedScorer(
        "neg_integrated_brier_score", partial(_of_rows, neg_integrated_brier_score), "survival"
    ),
)
