"""The robust strategy: members race, and ants build small stacks from those that finish.

By default stacks are compared by the log loss or the squared error.
"""

import math
from contextlib import suppress
from functools import partial

import numpy as np

from antlearn._search.budget import OutOfTime
from antlearn._search.candidate import Candidate, Evaluation
from antlearn._search.colonies import SubsetColony, subset_bounds
from antlearn._search.context import LossEvaluation
from antlearn._search.history import Entry
from antlearn._search.loop import RecordedColony, run_search
from antlearn._search.recorder import Recorder
from antlearn._search.search import Search
from antlearn._search.space import Space
from antlearn._stacking import constants
from antlearn._stacking.blends import Blend
from antlearn._stacking.evaluator import SearchedStackingEvaluator
from antlearn._stacking.problem import StackingProblem
from antlearn._stacking.race import MemberRace
from antlearn._stacking.shortlist import ErrorProducts, member_price

COLONY_SIZE = constants.COLONY_SIZE
METHOD = constants.METHOD
CALIBRATE = True


def choose(
    evaluator: SearchedStackingEvaluator, search: Search, max_estimators: int | None
) -> Entry:
    settings, problem = search.settings, evaluator.problem
    n_members = len(problem.members)
    most = min(max_estimators or constants.DEFAULT_MAX_ESTIMATORS, n_members)
    race = MemberRace(problem, settings.n_ants)
    with search.budget.up_to(constants.FIRST_ROUND_TIME), suppress(OutOfTime):
        race.start()
    colony = SubsetColony(
        subset_bounds([1] * n_members, [], 1, most),
        range(1, most + 1),
        np.isin(np.arange(n_members), problem.cache.usable()).astype(float),
        Space({"final_estimator": list(problem.meta_learners)}),
        n_ants=settings.n_ants,
        evaporation=settings.evaporation,
        seed=settings.seed,
    )

    def prepare_iteration() -> None:
        if colony.iteration:
            with suppress(OutOfTime):
                race.go_on(colony.trails)
        _guide(colony, problem, most)

    recorder = Recorder(search, evaluator.context(partial(fitness, problem), METHOD))
    recorded = RecordedColony(colony, recorder, prepare_iteration)
    run_search(search, [recorded])
    return recorded.best_entry(search) or search.failures.raise_first()


def fitness(problem: StackingProblem, candidate: Candidate, result: Evaluation) -> float:
    """The score of a stack on some rows, less what its members and their weights must earn."""
    meta_rows = problem.meta_rows
    rows, count = meta_rows.consulted, len(candidate.items)
    penalty = member_price(len(rows)) * count
    if isinstance(meta := problem.meta_learner(candidate), Blend):
        products = ErrorProducts(np.array([problem.residuals(i)[rows] for i in candidate.items]))
        weights = products.weights(range(count)) if meta.weighted else np.full(count, 1 / count)
        penalty += products.penalty(weights)
    if isinstance(result, LossEvaluation):
        return -result.loss * (1 + penalty) / len(rows)
    # Where the perfect score is unknown, it is 0 for a negative score, and 1 for any other.
    perfect = meta_rows.metric.perfect
    perfect = float(result.score >= 0) if math.isnan(perfect) else perfect
    return result.score - penalty * abs(perfect - result.score)


def _guide(colony: SubsetColony, problem: StackingProblem, most: int) -> None:
    """Propose the stacks that the usual methods would pick, and give the ants their visibility."""
    finished, metas = problem.cache.usable(), list(problem.meta_learners)[::-1]
    # A member that failed is proposed too, so that the history shows its error.
    failed = [Candidate((item,), {"final_estimator": metas[0]}) for item in problem.cache.failed()]
    if not finished:
        colony.propose(failed)
        return
    products = ErrorProducts(np.array([problem.residuals(item) for item in finished]))
    stacks = [*products.best_of_each_size(most), *products.starts(most)]
    stacks += [(at,) for at in products.best_alone()]
    starts = [tuple(finished[at] for at in stack) for stack in dict.fromkeys(stacks)]
    colony.propose(
        [*(Candidate(s, {"final_estimator": m}) for s in starts for m in metas), *failed]
    )
    for subset in colony.partial_subsets():
        held = [finished.index(item) for item in subset.items if item in finished]
        colony.set_visibility(subset, [finished[at] for at in products.best_additions(held)])
