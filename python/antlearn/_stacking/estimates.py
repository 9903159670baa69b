"""What a stack will score on new rows."""

import math

import numpy as np

from antlearn._data.splits import follows_time
from antlearn._scoring.held_out import HeldOut
from antlearn._scoring.metric import Metric
from antlearn._search.candidate import Candidate, Evaluation
from antlearn._stacking import constants
from antlearn._stacking.blends import Blend
from antlearn._stacking.problem import StackingProblem
from antlearn._stacking.robust import fitness
from antlearn._stacking.shortlist import ErrorProducts
from antlearn._types import Indices


def held_out_stacks(
    problem: StackingProblem, chosen: Candidate, metric: Metric, most: int
) -> tuple[HeldOut, HeldOut]:
    """Choose anew without each fold, and predict that fold: by a stack, and by a single member.

    The ants saw all folds, so none of their stacks can be used. The choice here is by their
    fitness, among the stacks that they start from, with the meta-learner that they chose.
    """
    meta_rows, meta = problem.meta_rows, problem.meta_learner(chosen)

    stacks, singles = list[Evaluation](), list[Evaluation]()
    for fold, (_, test) in enumerate(meta_rows.splits):
        own = problem.without(fold)
        ranked = _ranked(own, _products(own, test), chosen, most)
        single = next(each for each in ranked if len(each.items) == 1)
        for results, best in ((stacks, ranked[0]), (singles, single)):
            inputs = np.asarray(own.meta_inputs(best.items))
            results.append(meta_rows.predict_fold(meta, inputs, fold, metric))
    return _record(problem, stacks), _record(problem, singles)


def _products(problem: StackingProblem, test: Indices) -> ErrorProducts:
    """Those of the rows that may be consulted.

    The test rows trained the members that predict those, and took part in the race. So a member
    that is lucky on them looks better than it is, and gets a handicap that grows with its luck.
    """
    errors = np.array([problem.residuals(item) for item in problem.cache.usable()])
    consulted = errors[:, problem.meta_rows.consulted]
    if follows_time(problem.splits):
        return ErrorProducts(consulted)
    others, whole = (np.square(each).sum(axis=2).mean(axis=1) for each in (consulted, errors))
    share = constants.RACE_OPTIMISM_FACTOR * problem.target.task.shared_optimism
    optimism = share * (others - whole) * consulted.shape[1]
    return ErrorProducts(consulted, optimism - optimism.min())


def _ranked(
    problem: StackingProblem, products: ErrorProducts, chosen: Candidate, most: int
) -> list[Candidate]:
    usable, meta, meta_rows = (
        problem.cache.usable(),
        problem.meta_learner(chosen),
        problem.meta_rows,
    )
    # A blend costs little to score. Another meta-learner needs a fit for each fold.
    n_singles = constants.SINGLES_TO_RESCORE if isinstance(meta, Blend) else 1
    stacks = products.best_of_each_size(most) + [(at,) for at in products.best_alone()[:n_singles]]

    def fitness_of(candidate: Candidate) -> float:
        result = meta_rows.cross_validate(meta, np.asarray(problem.meta_inputs(candidate.items)))
        found = fitness(problem, candidate, result)
        return found if math.isfinite(found) else -math.inf

    items = [tuple(usable[at] for at in stack) for stack in dict.fromkeys(stacks)]
    return sorted((Candidate(each, chosen.params) for each in items), key=fitness_of, reverse=True)


def _record(problem: StackingProblem, results: list[Evaluation]) -> HeldOut:
    results = results if all(math.isfinite(each.score) for each in results) else []
    folds = [fold for each in results for fold in each.predictions or ()]
    scores = [each.score for each in results]
    are_periods, log2_more_rows = follows_time(problem.splits), problem.folds.log2_more_rows()
    return HeldOut(problem.target, folds, scores, are_periods, log2_more_rows=log2_more_rows)
