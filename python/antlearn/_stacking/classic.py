"""ACO-Stacking (Chen and Wong 2011), with the settings of its Table 1."""

from contextlib import suppress

import numpy as np
from sklearn.metrics import precision_score, r2_score

from antlearn._candidate import Candidate
from antlearn._colony import ClassifierColony
from antlearn._search.driver import OutOfTime, Search
from antlearn._search.history import Site
from antlearn._search.settings import Effort
from antlearn.evaluators import StackingEvaluator

EFFORT = Effort(n_ants=30, max_iter=10)
CALIBRATE = False


def choose(
    evaluator: StackingEvaluator, search: Search, max_estimators: int | None
) -> tuple[Candidate, float]:
    settings = search.settings
    colony = ClassifierColony(
        len(evaluator._members),
        final_estimators=list(evaluator._metas),
        heuristic=_pretest(evaluator, search),
        max_estimators=max_estimators,
        n_ants=settings.n_ants,
        evaporation=settings.evaporation,
        seed=settings.seed,
    )
    search.walk({Site(evaluator): colony})
    if colony.best is None:
        search.fail()
    return colony.best, colony.best_score


def _pretest(evaluator: StackingEvaluator, search: Search) -> list[float]:
    """Each member's precision, or R^2 in regression.

    It comes from out-of-fold predictions: on the training rows it would be 1 for IB1 and KStar.
    """
    target = evaluator._level.target
    merits = [0.0] * len(evaluator._members)
    with search.within(0.5), suppress(OutOfTime):
        for _ in evaluator._store.train(range(len(merits))):
            pass
    for item in evaluator._store.sound():
        opinions = np.asarray(evaluator._store[item])
        if target.classes is None:
            merits[item] = max(r2_score(target.y, opinions, sample_weight=target.weights), 0.01)
        else:
            merits[item] = precision_score(
                target.codes,
                np.argmax(opinions, axis=1),
                average="weighted",
                sample_weight=target.weights,
                zero_division=0,
            )
    return merits
