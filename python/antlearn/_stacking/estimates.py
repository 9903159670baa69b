"""What a stack will score on new rows."""

import math
from typing import NamedTuple

import numpy as np

from antlearn._colony.candidate import Candidate, Evaluation
from antlearn._data.predictions import FoldPredictions
from antlearn._evaluation.metrics import Metric
from antlearn._search.cross_fitting import cross_fit
from antlearn._search.estimate import Estimate
from antlearn._search.interval import overall_score
from antlearn._stacking.problem import StackingProblem
from antlearn._stacking.shortlist import ErrorProducts


class StackEstimate(NamedTuple):
    estimate: Estimate
    folds: list[FoldPredictions]
    #: The same estimate for the best single member.
    baseline_score: float


def estimate_stack(
    problem: StackingProblem, chosen: Candidate, metric: Metric, most: int
) -> StackEstimate:
    """Choose members anew without each fold, from the stored predictions, and score that fold.

    The ants saw all folds, so none of their stacks can be used. The choice here is the one that
    they start from, with the meta-learner that they chose.
    """
    level, usable = problem.meta_level, problem.cache.usable()
    errors = np.array([problem.residuals(item) for item in usable])
    meta = problem.meta_learner(chosen)

    def evaluate(members: tuple[int, ...], fold: int) -> Evaluation:
        inputs = problem.meta_inputs([usable[at] for at in members])
        return level.predict_fold(meta, np.asarray(inputs), fold, metric)

    def of_at_most(most: int) -> list[Evaluation]:
        def choose(folds: list[int]) -> tuple[int, ...]:
            # A fold's training rows respect the order in time, and any repeats, of `cv`.
            left_out = next((f for f in range(len(level.splits)) if f not in folds), folds[0])
            products = ErrorProducts(errors[:, level.splits[left_out][0]])
            return products.best(most)

        return cross_fit(len(level.splits), choose, evaluate).evaluations

    results, single = of_at_most(most), of_at_most(1)
    if not all(math.isfinite(each.score) for each in results + single):
        return StackEstimate(Estimate(), [], math.nan)
    folds = [fold for each in results for fold in each.predictions or ()]
    estimate = Estimate.of(results, metric, problem.target)
    return StackEstimate(estimate, folds, overall_score(single, metric))
