"""An estimate that allows for a choice having been made: choose without fold k, predict fold k."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from antlearn._colony.candidate import Evaluation
from antlearn._evaluation.metrics import Metric
from antlearn._evaluation.probabilities import Calibrator

Choice = TypeVar("Choice")


@dataclass(frozen=True)
class CrossFitted(Generic[Choice]):
    """For each fold, what the other folds chose, and how that did on the fold's test rows."""

    choices: list[Choice]
    evaluations: list[Evaluation]


def cross_fit(
    n_folds: int,
    choose: Callable[[list[int]], Choice],
    evaluate: Callable[[Choice, int], Evaluation],
) -> CrossFitted[Choice]:
    """Repeat a choice without each fold, and evaluate what it picks on that fold.

    `choose` gets the folds whose test rows it may consult. A single fold has no others, so it both
    chooses and is scored.
    """
    folds = range(n_folds)
    choices = [choose([other for other in folds if other != fold] or [fold]) for fold in folds]
    return CrossFitted(choices, [evaluate(choices[fold], fold) for fold in folds])


def calibrated(
    fitted: CrossFitted[Choice], calibrator: Calibrator, metric: Metric
) -> CrossFitted[Choice]:
    """Give each fold probabilities from its margins, by a calibration that the others fitted."""
    folds = [fold for each in fitted.evaluations for fold in each.predictions or ()]
    evaluations = []
    for result, own in zip(fitted.evaluations, calibrator.cross_calibrated(folds), strict=True):
        score = result.score if metric.needs_model else metric.score(own)
        evaluations.append(Evaluation(score, predictions=[own]))
    return CrossFitted(fitted.choices, evaluations)
