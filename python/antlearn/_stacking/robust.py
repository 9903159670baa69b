"""The robust strategy: search for a small stack, and train a member only when an ant picks it.

By default stacks are compared by the Brier score or the squared error.
"""

import math

import numpy as np

from antlearn._colony.candidate import Candidate, Evaluation
from antlearn._colony.colonies import GuidedColony
from antlearn._data.types import Floats
from antlearn._search.history import Entry
from antlearn._search.loop import RecordedColony, run_search
from antlearn._search.recorder import Recorder
from antlearn._search.search import Search
from antlearn._stacking import robust_constants as constants
from antlearn._stacking.evaluator import SearchedStackingEvaluator
from antlearn._stacking.problem import StackingProblem

COLONY_SIZE = constants.COLONY_SIZE
CALIBRATE = True


def choose(
    evaluator: SearchedStackingEvaluator, search: Search, max_estimators: int | None
) -> Entry:
    settings, problem = search.settings, evaluator.problem
    meta_learners, n_members = list(problem.meta_learners), len(problem.members)

    # The first ants take one member each, so that a short search still compares several.
    evenly_spaced = np.linspace(0, n_members - 1, settings.n_ants).round().astype(int)
    first_members = np.unique(evenly_spaced).tolist()
    colony = GuidedColony(
        n_members,
        param_space={"final_estimator": meta_learners},
        max_features=max_estimators or constants.DEFAULT_MAX_ESTIMATORS,
        start=[Candidate((item,), {"final_estimator": meta_learners[0]}) for item in first_members],
        n_ants=settings.n_ants,
        evaporation=settings.evaporation,
        seed=settings.seed,
    )

    def update_visibility() -> None:
        if colony.best is not None:
            colony.hint(_visibility(problem, colony.best.items))

    recorder = Recorder(search, evaluator.context(_fitness))
    recorded = RecordedColony(colony, recorder, update_visibility)
    run_search(search, [recorded])
    return recorded.best_entry(search) or search.failures.raise_first()


def _fitness(candidate: Candidate, result: Evaluation) -> float:
    # The loss is the distance from a perfect score. That is taken to be 0 for a negative score,
    # such as a negated error, and 1 for any other, such as accuracy.
    loss = abs((0.0 if result.score < 0 else 1.0) - result.score)
    return result.score - constants.MEMBER_PENALTY * len(candidate.items) * loss


def _visibility(problem: StackingProblem, stack: tuple[int, ...]) -> Floats:
    """How strongly ants should be drawn to each member, given the best stack so far.

    Members are ranked by the squared error of the stack's plain average once they join it. That
    favours accurate members whose errors fall on other rows than the stack's.
    """
    errors = {item: problem.residuals(item) for item in problem.cache.usable()}
    stack_errors = sum(errors[item] for item in stack)
    visibility = np.zeros(len(problem.members))
    losses = {
        item: np.square(stack_errors + each).sum()
        for item, each in errors.items()
        if item not in stack
    }
    for rank, item in enumerate(sorted(losses, key=losses.__getitem__)):
        visibility[item] = math.exp(-rank / constants.VISIBILITY_DECAY)
    visibility[problem.cache.untrained()] = constants.UNTRAINED_VISIBILITY
    return visibility
