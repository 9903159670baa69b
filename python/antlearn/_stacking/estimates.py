"""What a stack will score on new rows."""

import math

import numpy as np

from antlearn._colony.candidate import Candidate, Evaluation
from antlearn._evaluation.metrics import Metric
from antlearn._search.held_out import HeldOut
from antlearn._splitting.splits import follows_time
from antlearn._stacking import robust_constants as constants
from antlearn._stacking.blends import Blend
from antlearn._stacking.meta_level import MetaLevel
from antlearn._stacking.problem import StackingProblem
from antlearn._stacking.robust import fitness
from antlearn._stacking.shortlist import ErrorProducts


def held_out_stacks(
    problem: StackingProblem, chosen: Candidate, metric: Metric, most: int
) -> tuple[HeldOut, HeldOut]:
    """Choose anew without each fold, and predict that fold: by a stack, and by a single member.

    The ants saw all folds, so none of their stacks can be used. The choice here is by their
    fitness, among the stacks that they start from, with the meta-learner that they chose.
    """
    level, meta = problem.meta_level, problem.meta_learner(chosen)

    def predict(ranked: list[Candidate], fold: int) -> Evaluation:
        return level.predict_fold(
            meta, np.asarray(problem.meta_inputs(ranked[0].items)), fold, metric
        )

    stacks, singles = [], []
    for fold in range(len(level.splits)):
        ranked = _ranked(problem, level.without(fold), chosen, most)
        stacks.append(predict(ranked, fold))
        singles.append(predict([each for each in ranked if len(each.items) == 1], fold))
    return _record(problem, stacks), _record(problem, singles)


def _ranked(
    problem: StackingProblem, level: MetaLevel, chosen: Candidate, most: int
) -> list[Candidate]:
    usable, meta = problem.cache.usable(), problem.meta_learner(chosen)
    products = ErrorProducts(np.array([problem.residuals(i)[level.consulted] for i in usable]))
    # A blend costs little to score. Another meta-learner needs a fit for each fold.
    n_singles = constants.SINGLES_TO_RESCORE if isinstance(meta, Blend) else 1
    stacks = products.best_of_each_size(most) + [(at,) for at in products.best_alone()[:n_singles]]

    def fitness_of(candidate: Candidate) -> float:
        result = level.cross_validate(meta, np.asarray(problem.meta_inputs(candidate.items)))
        found = fitness(problem, level, candidate, result)
        return found if math.isfinite(found) else -math.inf

    items = [tuple(usable[at] for at in stack) for stack in dict.fromkeys(stacks)]
    return sorted((Candidate(each, chosen.params) for each in items), key=fitness_of, reverse=True)


def _record(problem: StackingProblem, results: list[Evaluation]) -> HeldOut:
    results = results if all(math.isfinite(each.score) for each in results) else []
    folds = [fold for each in results for fold in each.predictions or ()]
    scores = [each.score for each in results]
    return HeldOut(problem.target, folds, scores, follows_time(problem.splits))
