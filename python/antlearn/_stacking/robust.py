"""Small stacks, chosen on a proper scoring rule from members that are trained on demand."""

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
    metas, n_members = list(problem.metas), len(problem.members)

    # The first ants take one member each, so that a short search still compares several.
    first = np.unique(np.linspace(0, n_members - 1, settings.n_ants).round().astype(int)).tolist()
    colony = GuidedColony(
        n_members,
        param_space={"final_estimator": metas},
        max_features=max_estimators or constants.DEFAULT_MAX_ESTIMATORS,
        start=[Candidate((item,), {"final_estimator": metas[0]}) for item in first],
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
    # A negative score is a negated error, and any other is taken to be 1 at best.
    loss = abs((0.0 if result.score < 0 else 1.0) - result.score)
    return result.score - constants.MEMBER_PENALTY * len(candidate.items) * loss


def _visibility(problem: StackingProblem, stack: tuple[int, ...]) -> Floats:
    """How much each member would add to a stack: most, if it is good and errs on other rows."""
    errors = {item: problem.residuals(item) for item in problem.cache.usable()}
    held = sum(errors[item] for item in stack)
    gains = np.zeros(len(problem.members))
    losses = {
        item: np.square(held + each).sum() for item, each in errors.items() if item not in stack
    }
    for rank, item in enumerate(sorted(losses, key=losses.__getitem__)):
        gains[item] = math.exp(-rank / constants.VISIBILITY_DECAY)
    gains[problem.cache.untried()] = constants.UNTRAINED_VISIBILITY
    return gains
