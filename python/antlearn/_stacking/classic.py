"""ACO-Stacking (Chen and Wong 2011), with the settings of its Table 1."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np
from sklearn.metrics import precision_score, r2_score

from antlearn._search.budget import OutOfTime
from antlearn._search.colonies import ClassifierColony
from antlearn._search.history import Entry
from antlearn._search.loop import RecordedColony, run_search
from antlearn._search.recorder import Recorder
from antlearn._search.search import Search
from antlearn._search.settings import ColonySize
from antlearn._stacking.evaluator import SearchedStackingEvaluator
from antlearn._stacking.problem import StackingProblem
from antlearn._targets.classification.task import Classification
from antlearn._targets.regression.task import Regression

COLONY_SIZE = ColonySize(n_ants=30, max_iter=10)
METHOD = ""
CALIBRATE = False

#: The fraction of `max_time` that training the whole pool may take. The ants get the rest.
_TRAINING_TIME_FRACTION = 0.5
#: A regressor's heuristic is its R^2, but at least this, so that ants can still try one that is no
#: better than predicting the mean.
_MIN_R2 = 0.01
_HEURISTICS: dict[str, Callable[..., float]] = {
    Classification.name: partial(precision_score, average="weighted", zero_division=0),
    Regression.name: lambda *args, **options: max(r2_score(*args, **options), _MIN_R2),
}


def choose(
    evaluator: SearchedStackingEvaluator, search: Search, max_estimators: int | None
) -> Entry:
    settings, problem = search.settings, evaluator.problem
    colony = ClassifierColony(
        len(problem.members),
        final_estimators=list(problem.meta_learners),
        heuristic=_precisions(problem, search),
        max_estimators=max_estimators,
        n_ants=settings.n_ants,
        evaporation=settings.evaporation,
        seed=settings.seed,
    )
    context = evaluator.context(method=problem.folds.method)
    recorded = RecordedColony(colony, Recorder(search, context))
    run_search(search, [recorded])
    return recorded.best_entry(search) or search.failures.raise_first()


def _precisions(problem: StackingProblem, search: Search) -> list[float]:
    """Train the pool, and return each member's precision, or R^2 in regression.

    It comes from out-of-fold predictions: on the training rows it would be 1 for IB1 and KStar.
    """
    target, scores = problem.meta_rows.target, [0.0] * len(problem.members)
    with search.budget.up_to(_TRAINING_TIME_FRACTION), suppress(OutOfTime):
        problem.cache.train_all(range(len(scores)))
    for item in problem.cache.usable():
        said = target.task.outputs(np.asarray(problem.cache[item]))["predict"]
        scores[item] = _HEURISTICS[target.task.name](target.y, said, sample_weight=target.weights)
    return scores
